#pragma once

// The one rule for what a run of a target has shown. docs/results.md states it for users.

#include "properties/judging/tally.h"

namespace opfuzz {

enum class TargetResult : uint8_t { ok, findings, skipped, inconclusive };

constexpr std::string_view name_of(TargetResult result) {
  constexpr std::array<std::string_view, 4> kNames{"ok", "findings", "skipped", "inconclusive"};
  return kNames[static_cast<size_t>(result)];
}

struct Conclusion {
  TargetResult result = TargetResult::ok;
  /// Why it is skipped or inconclusive, and what to do. With findings: what was left undone.
  std::string reason{};
};

struct TargetSummary {
  std::string op;
  std::string kernel;
  std::string dtype;
  Tally tally;
  int64_t findings = 0;
  double seconds = 0;
  /// The arithmetic under which the explained findings pass, if there are any.
  std::optional<Numerics> fitted;
  bool is_search = true;  ///< Or else its cases were given, and may be of any size, even empty.
  int64_t expected = 0;   ///< Findings that are not counted in `findings`.
  bool is_ended_by_time = false;
  /// What opfuzz failed at, or left undone. Any of these rules a pass out.
  std::vector<std::string> shortfalls{};

  /// The names of the group's classes that no case has had.
  std::vector<std::string> not_tried(std::string_view group) const;
};

/// One shard of several may have been given none of a short search's cases.
Conclusion conclude(const TargetSummary& target, bool is_shard = false);

/// "97.5%", rounded down so that 100% means all, or "-" of nothing.
std::string percentage(int64_t part, int64_t whole);

}  // namespace opfuzz
