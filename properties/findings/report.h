#pragma once

#include "properties/findings/finding.h"
#include "properties/findings/results.h"
#include "properties/findings/sweep_summary.h"

namespace opfuzz {

/// How far a run had come at one moment.
struct Milestone {
  double seconds = 0;
  int64_t cases = 0;
  int64_t findings = 0;
};

struct Report {
  std::string plugin;
  uint64_t seed = 0;
  double seconds = 0;
  std::vector<TargetSummary> targets;
  std::vector<SweepSummary> sweeps;
  std::vector<Finding> findings;  ///< Those that no arithmetic explains come first.
  std::vector<std::string> errors;
  std::vector<std::string> notes;
  std::vector<Finding> expected{};  ///< Shown, but they do not fail the run.
  Shard shard{};
  std::string settings{};  ///< What the shards of one run must agree on.
  std::vector<Milestone> timeline{};

  Tally total() const;
  Conclusion conclusion_of(const TargetSummary& target) const {
    return conclude(target, shard.count > 1);
  }
  /// For what may have been left undone on any target.
  void add_shortfall(std::string_view text);
  /// Why targets are inconclusive, or were not finished. Those with one reason share a message.
  std::vector<std::string> target_errors() const;
  /// The errors, and then those.
  std::vector<std::string> all_errors() const;
  /// The notes, and then why targets were skipped.
  std::vector<std::string> all_notes() const;
  /// 1 for findings. Otherwise 2 for an error or an inconclusive target. Otherwise 0.
  int exit_status() const;
};

/// Adds one part of a run. Parts that searched one target may have found the same things.
void absorb(Report& into, Report from);

/// Puts the findings in order, and brings each target's counts of them up to date.
void count_findings(Report& report);

}  // namespace opfuzz
