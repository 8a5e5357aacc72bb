#pragma once

#include "properties/runs/saved_cases.h"
#include "properties/triage/triage.h"

namespace opfuzz {

/// One target's share of a run. However the work on it ends, the report gets its row, its findings,
/// and the reason for anything that was left undone.
class TargetRun {
 public:
  enum class Kind : uint8_t {
    search,
    campaign,  ///< A search that is meant to be ended by Ctrl-C.
    replay,    ///< Only cases that were given.
  };

  TargetRun(const Target& target, Worker& worker, const RunOptions& options, Kind kind);

  /// Returns false if an Error or an interruption has ended the work.
  bool attempt(const std::function<void()>& work);

  /// Runs those of the cases that the target takes, and hands failures to the triage.
  void run_saved(const std::vector<LoadedCase>& cases);
  /// What a search does first: its expected findings and, if it is given one, its corpus.
  void begin_search(const Corpus* corpus);
  /// Runs one case, and shrinks it if it fails. Returns whether it does.
  bool run_and_shrink(const Case& c, std::string source);

  /// For a search that ends because of its failures. That is no pass, even if all were expected.
  void give_up() { has_given_up_ = true; }

  void finish(Report& report);

  Triage triage;
  TargetSummary summary;

 private:
  /// Runs the case, and counts it.
  std::optional<Observation> run(const Case& c, const std::string& name, bool may_be_declined);

  const Target& target_;
  const RunOptions& options_;
  Kind kind_;
  std::vector<std::string> notes_;
  int64_t cases_not_run_ = 0;
  std::string first_not_run_;
  bool has_given_up_ = false;
};

}  // namespace opfuzz
