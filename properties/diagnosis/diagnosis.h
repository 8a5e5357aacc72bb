#pragma once

#include <opfuzz/generators/values.h>
#include <opfuzz/model/numerics_keys.h>

#include "core/time_cap.h"
#include "properties/diagnosis/relaxations.h"
#include "properties/diagnosis/symptoms.h"
#include "properties/judging/checker.h"

namespace opfuzz {

/// A case, and what the kernel made of it.
struct Evidence {
  Case c;
  Execution execution;
};

/// Finds the smallest change of profile under which one target's wrong values are right.
///
/// Explanations come too easily: a narrow accumulator "explains" a dropped term on most data. So
/// one must survive redrawn values, exact sums among them, must leave elements bounded, and must
/// match the kernel's symptoms.
class Diagnosis {
 public:
  Diagnosis(const Target& declared, Checker& checker, TimeCap& time)
      : declared_(declared), checker_(checker), time_(time) {}

  /// Whether the weakest arithmetic that could ever be put forward accepts it.
  bool is_plausible(const Case& c, const Execution& execution);

  struct Result {
    bool is_explained = false;
    /// An ordinary case of the same shape that no arithmetic explains.
    std::optional<Case> counterexample;
  };
  /// If it succeeds, `relaxed` accepts `shrunk`, and all that were explained before. If it fails or
  /// throws, nothing has changed.
  Result explain(const Evidence& original, const Evidence& shrunk);

  /// For a failure of any kind: whether the kernel passes the case once its outputs have the shapes
  /// of another convention.
  bool explain_by_convention(const Case& c);
  /// For wrong values: whether they are right under another way to requantize, or to quantize the
  /// activations. That must hold on other values and other shapes too.
  bool explain_by_scheme(const Evidence& original, const Evidence& shrunk);
  /// For an RMS error that is too large. Only roundings that lean one way excuse that.
  bool explain_inaccuracy(const Evidence& evidence);

  /// Has only the keys that explained cases need. Any other quirk must show in a case of its own.
  Numerics relaxed() const { return under(in_use_); }
  /// The part of `relaxed` that this evidence needs.
  std::vector<NumericsLine> explanation_of(const Evidence& evidence);
  /// Whether it needs more than a key for subnormals, NaN or zeros.
  bool needs_wider_bounds(const Evidence& evidence);
  /// Whether it needs wider bounds, though the kernel is as precise as its types on ordinary
  /// values.
  bool rests_on_last_bits(const Evidence& evidence);

 private:
  /// For each relaxation, 0 or the number of its degree.
  using Degrees = std::vector<size_t>;
  struct FailedRun {
    Evidence evidence;
    bool is_small;
    bool is_reported;
  };
  /// Of the failure that is being explained, at its two shapes.
  struct Presentation {
    Symptoms shrunk;
    Symptoms original;
    const Evidence& evidence;  ///< The shrunk case.
    int64_t terms = 0;         ///< Of its longest sum.
    bool needs_long_sums = false;

    bool shows(bool (Symptoms::*symptom)() const) const {
      return (shrunk.*symptom)() || (original.*symptom)();
    }
  };

  Result fit_to(const Evidence& original, const Evidence& shrunk);
  /// Takes up a profile that accepts every failed run.
  void adopt(Degrees fit);
  /// Whether a convention or a scheme that has been found is all that it needs.
  bool needs_only_assumed(const Evidence& evidence);

  // In diagnosis_schemes.cpp.
  std::vector<Numerics> other_schemes() const;
  bool holds_on_other_values(const Target& candidate, const Case& c);
  int64_t count_failures(const Target& candidate);
  Numerics under(const Degrees& degrees) const;
  bool passes(const Degrees& degrees, const Evidence& evidence);
  bool all_pass(const Numerics& numerics);
  bool all_pass(const Degrees& degrees) { return all_pass(under(degrees)); }
  std::vector<Degrees> weakest(Relaxation::Reach reach) const;
  Degrees needed_by(const Evidence& evidence);

  // Gathering evidence, in diagnosis_evidence.cpp. `redraw` may find a counterexample.
  std::optional<Case> redraw(const Case& c, bool is_small, Symptoms& symptoms);
  /// A run that fails even under `numerics`, on rows that leave rounding no room.
  std::optional<Evidence> try_tight_rows(const Case& c, const Numerics& numerics);
  bool has_short_failures();
  /// Whether some case, with any attributes, fails under `numerics` and passes with `cancellation`.
  bool cancels_beyond(const Numerics& numerics);
  /// Whether the failing element is off by one factor however the inputs are scaled, as a wrong
  /// count leaves it and no rounding does.
  bool has_steady_error(const Evidence& evidence);
  /// Sets `needs_long_sums`. Returns false if only they fail, and by an error that no rounding
  /// gives.
  bool weigh_long_sums(Presentation& seen);
  /// Whether these add anything to the fit but the handling of special values.
  bool widens_further(const Degrees& degrees) const;
  bool fails_without_scores(const Case& c);
  /// Whether some run needs the range of f16 operands, which have the precision of tf32.
  bool shows_narrow_range(Numerics numerics);
  bool loses_every_nan(const Presentation& seen);
  int64_t longest_sum(const Call& call) const;
  /// At shapes whose longest sum has from `terms` to `most_terms`.
  Symptoms survey(int64_t terms, int64_t most_terms = INT64_MAX,
                  ValueClass values = ValueClass::moderate);

  // Choosing among profiles, in diagnosis_fit.cpp.
  std::optional<Degrees> find_fit(const Presentation& seen);
  std::vector<Degrees> starting_points(Relaxation::Reach reach, bool leans) const;
  /// The same, with `compute` in place of `accumulate`, if it has that.
  std::optional<Degrees> with_wide_sums(Degrees degrees) const;
  Degrees tightened(Degrees degrees);

  // Whether the kernel's symptoms bear a profile out, in diagnosis_signs.cpp.
  bool is_convincing(const Numerics& numerics, const Presentation& seen, bool needs_looser);
  bool shows_signs_of(const std::string& key, const Numerics& numerics, const Presentation& seen);
  bool errs_far_beyond_bounds(double factor);
  const Symptoms& long_sums();
  const Symptoms& short_sums();
  bool leans(const Presentation& seen);
  bool shows_approximation(const Accuracy& accuracy, const Presentation& seen) const;
  bool leaves_bounded(const Numerics& numerics, bool needs_looser, const Presentation& seen);

  const Target& declared_;
  Checker& checker_;
  TimeCap& time_;
  std::optional<std::vector<Relaxation>> relaxations_;
  std::vector<FailedRun> failed_runs_;  ///< All fail under the declared profile.
  std::optional<Symptoms> other_shapes_;
  std::optional<Symptoms> long_sums_;
  std::optional<Symptoms> short_sums_;
  Numerics assumed_{
      declared_.numerics};            ///< With the conventions and schemes that have been found.
  std::vector<Evidence> of_schemes_;  ///< What those schemes explain.
  bool is_imprecise_ = false;         ///< An earlier failure has shown that some type is narrow.
  Degrees fit_;                       ///< Accepts every failed run.
  Degrees in_use_;

  static constexpr int64_t kShortSum = 255;
};

/// "f16 subnormals flush to zero and intermediates round to f16"
std::string explanation_in_words(const std::vector<NumericsLine>& lines);

}  // namespace opfuzz
