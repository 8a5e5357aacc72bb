#pragma once

#include <opfuzz/oracles/numerics_keys.h>
#include <opfuzz/properties/cause.h>
#include <opfuzz/properties/mismatch.h>
#include <opfuzz/properties/reports/results.h>
#include <opfuzz/properties/reports/sweep_summary.h>

#include <filesystem>

namespace opfuzz {

/// How a finding came to light.
struct Discovery {
  std::string source;  ///< "seed 0, case 12", or "a saved case".
  int64_t cases = 0;   ///< Run up to and including the one that failed.
  double seconds = 0;
  std::optional<int64_t> case_index;  ///< Of a seeded case.
  int64_t input_elements = 0;
  std::optional<Mismatch> mismatch;
};

struct Finding {
  std::string op;
  std::string kernel;
  std::string dtype;
  Case c;  ///< Shrunk.
  Failure failure;
  std::optional<Mismatch> mismatch;
  Discovery discovery;
  Traits traits;
  bool is_diagnosed = true;  ///< Or else it is not known whether any arithmetic explains it.
  /// What to declare to make it pass. Empty when no arithmetic explains it.
  std::vector<NumericsLine> explanation;
  std::vector<std::string> remarks;  ///< That it is flaky, say.
  int64_t occurrences = 1;
  double shrink_seconds = 0;
  std::filesystem::path path;   ///< Empty if the case could not be saved.
  std::string file;             ///< The path, relative to its corpus.
  std::string replay;           ///< A command to paste.
  std::string reason{};         ///< Why it is expected, if it is.
  std::string recorded_text{};  ///< What `text` gave, if this was read back from a report.

  /// One line, such as "crash: Segmentation fault".
  std::string headline() const;
  std::string text() const;
};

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

  std::string summary_table() const;
  /// For each target, the classes of shape, layout, attribute and value that never ran.
  std::string coverage_table() const;
  std::string json() const;
  std::string junit() const;
  /// One page that loads nothing else.
  std::string html() const;

  /// Reads what `json` wrote. Throws an Error that names the file, the place and the cause.
  static Report read(const std::filesystem::path& path);
};

}  // namespace opfuzz
