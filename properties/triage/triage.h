#pragma once

#include "model/files/store.h"
#include "properties/triage/known_bugs.h"
#include "properties/triage/run_options.h"

namespace opfuzz {

/// Turns one target's failures into findings: saved, confirmed, shrunk, explained and grouped.
///
/// If Interrupted or an Error ends the work on a failure, its finding is recorded as far as it has
/// come, and then the exception goes on.
class Triage {
 public:
  enum class Handled : uint8_t {
    reported,
    explained,  ///< `current` has changed, so the same case is worth another look.
    excused,    ///< It is an expected finding.
  };

  Triage(const Target& declared, Worker& worker, const RunOptions& options);

  /// The declared target, with the arithmetic that the explained findings need. A search goes on
  /// under it, so that a known quirk cannot hide a bug.
  const Target& current() const { return current_; }
  Checker& checker() { return checker_; }

  /// Before a search: runs the cases of the expected findings, and lists those that still fail.
  void expect_findings();
  bool has_expected_findings() { return !known_.all().empty(); }

  Handled add_generated(
      const Observation& seen, Discovery discovery,
      const EarlierCases& earlier = [](int) { return std::nullopt; });
  /// For a case of a sweep, which holds many values at once, and so may show several bugs.
  Handled add_swept(Observation seen, const Discovery& discovery);
  /// A saved case is reported as it is. Without `group`, each file is a finding.
  Handled add_saved(const Observation& seen, const std::filesystem::path& path, bool group);

  /// For a kernel that has grown less accurate over many cases, of which `example` is one.
  void add_regression(const Case& example, std::string message);

  /// For one of several parts of a search, since only a triage of the whole has all the evidence.
  void stop_at_first_explanation() { stops_at_explanation_ = true; }
  bool has_stopped_at_explanation() const;

  bool has_unexplained_findings() const;
  /// Whether more searching would only show the same failures again.
  bool has_seen_enough() const;
  /// The time spent on failures that were not excused.
  double seconds() const { return seconds_; }

  /// Adds the findings, errors and notes.
  void finish(Report& report);

 private:
  struct Entry {
    Finding finding;
    std::optional<Evidence> explained;
    bool is_withdrawn = false;  ///< Its explanation may only have hidden a bug.
  };
  /// A failure, as far as the work on it has come.
  struct Reduction {
    Observation observation;
    bool is_shrunk = false;
    bool is_explained = false;
    bool is_diagnosed = false;
    bool met_time_cap = false;
    bool is_cut_short = false;
    std::exception_ptr ending{};  ///< To be thrown once the finding is safe.
  };

  // Confirming, shrinking and explaining, in triage_reduction.cpp.
  void within_time(Reduction& reduction, const std::function<void()>& work);
  void reduce(Reduction& reduction, const EarlierCases& earlier, double usual_seconds);
  void reduce_hang(Reduction& reduction, const EarlierCases& earlier, double usual_seconds);
  void shrink(Reduction& reduction, const Reducer::Condition& must_hold);
  Observation shrink_unexplained(const Observation& start, const Reducer::Condition& must_hold);
  /// Returns a counterexample, as Diagnosis::explain does.
  std::optional<Case> diagnose(Reduction& reduction, const Observation& original);
  void note_likely_causes(Reduction& reduction);
  /// Explains a case that is not to be shrunk.
  Reduction diagnosed(const Observation& seen);
  Reducer::Condition clear_of_other_bugs(const Observation& start);
  /// That, and for a near miss a finite result: a NaN would be another failure.
  Reducer::Condition stays_the_same_failure(const Observation& start);

  // Expected findings, in triage_expected.cpp.
  void learn_expected_findings();
  KnownBugs::Attribution attribute(const Observation& seen, double usual_seconds);
  Handled excuse(Finding& bug);

  bool is_covered(const Observation& seen);
  void withdraw_doubtful_explanations();
  Handled report(const Observation& seen, KnownBugs::Attribution start, Discovery discovery,
                 const EarlierCases& earlier);
  std::vector<NumericsLine> explanation_of(const Reduction& reduction);
  Entry* find_twin(const Reduction& reduction);
  Finding finding_of(const Reduction& reduction, Discovery discovery) const;
  Finding& record(const Reduction& reduction, Discovery discovery);
  Handled conclude(const Reduction& reduction, bool adopts_explanation);
  std::optional<std::filesystem::path> try_saving(
      const std::function<std::filesystem::path()>& save);
  void set_path(Finding& finding, const std::filesystem::path& path) const;
  std::optional<Mismatch> mismatch_of(const Observation& observation) const;

  const Target& declared_;
  Worker& worker_;
  const RunOptions& options_;
  Target current_;
  TimeCap step_cap_;     ///< Of confirming, shrinking or diagnosing, which then do less.
  TimeCap failure_cap_;  ///< Of all the work on a failure, which then ends wherever it is.
  Checker checker_;
  Reducer reducer_;
  Diagnosis diagnosis_;
  KnownBugs known_;
  bool has_learnt_expected_ = false;
  bool lists_known_bugs_ = false;
  bool stops_at_explanation_ = false;
  std::vector<Entry> entries_;
  std::vector<std::string> errors_;
  std::vector<std::string> notes_;
  int64_t wasted_effort_ = 0;
  int64_t excused_hangs_ = 0;
  double seconds_ = 0;
};

}  // namespace opfuzz
