#pragma once

#include <opfuzz/oracles/oracle.h>

#include <atomic>
#include <map>

#include "properties/triage/expectations.h"
#include "properties/workers/worker.h"

namespace opfuzz {

/// What a run has done so far. Another thread may read it, and may ask the run to stop.
struct RunProgress {
  std::atomic<int64_t> tasks = 0;
  std::atomic<int64_t> tasks_done = 0;
  std::atomic<int64_t> cases = 0;
  std::atomic<int64_t> planned_cases = 0;  ///< 0 where that is not known.
  std::atomic<int64_t> findings = 0;
  std::atomic<bool> stop = false;
};

inline constexpr std::string_view kInterrupted = "the run was interrupted";

struct RunOptions {
  uint64_t seed = 0;
  /// For each target. With neither this nor `seconds`, the budget is counted in work, and capped in
  /// time.
  std::optional<int64_t> cases;
  /// For the searching of the whole run.
  std::optional<double> seconds;
  double timeout_seconds = 10;
  /// The cap on the time of shrinking one failure.
  double shrink_seconds = 12;
  int jobs = 1;
  ElementRange elements;
  Shard shard;
  bool shrinks = true;
  /// A target's search ends once it has this many.
  size_t most_findings = 8;
  /// Where findings are saved.
  std::filesystem::path corpus = "opfuzz-corpus";
  /// The corpus whose cases run first, if it is another.
  std::optional<std::filesystem::path> saved_cases;
  std::function<std::string(const Target&, const std::filesystem::path&)> replay_command;
  std::vector<Expectation> expectations{};
  RunProgress* progress = nullptr;
  /// By kernel and type: the errors that an earlier run measured.
  std::optional<std::map<std::pair<std::string, std::string>, MeasuredError>> accuracy_baseline{};

  bool has_default_budget() const { return !cases && !seconds; }
  bool is_stopped() const { return progress != nullptr && progress->stop; }
  void throw_if_stopped() const {
    if (is_stopped()) throw Interrupted();
  }
};

}  // namespace opfuzz
