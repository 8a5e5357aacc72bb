// A weak enough profile accepts almost any bug. So each key must also show its own signs, on cases
// that tell it from its neighbours.

#include <algorithm>
#include <cmath>

#include "properties/diagnosis/diagnosis.h"

namespace opfuzz {
namespace {

/// A flush can leave a wide interval, as it does for sqrt, from 0 to the exact root. A result that
/// is the very end of it was not admitted by luck.
bool is_an_end(Oracle& oracle, size_t output, int64_t position, const Elements& actual) {
  if (oracle.is_checked()) return false;
  const Acceptance range = oracle.acceptance(output, position);
  const long double value = actual.value(position);
  return std::isfinite(value) && (value == range.low || value == range.high);
}

/// Whether a kernel may well take up this arithmetic only on its path for long sums.
bool may_be_for_long_sums(const std::string& key) {
  return key == "accumulate" || key == "matmul_inputs" || key == "means" || key == "cancellation";
}

}  // namespace

const Symptoms& Diagnosis::short_sums() {
  // With terms of one sign, errors toward zero all point the same way.
  if (!short_sums_) short_sums_ = survey(3, kShortSum, ValueClass::one_sign);
  return *short_sums_;
}

const Symptoms& Diagnosis::long_sums() {
  constexpr int64_t kLongSum = 1000;
  // Terms that cancel would make any sum look inaccurate.
  if (!long_sums_) long_sums_ = survey(kLongSum, INT64_MAX, ValueClass::one_sign);
  return *long_sums_;
}

bool Diagnosis::leaves_bounded(const Numerics& numerics, bool needs_looser,
                               const Presentation& seen) {
  constexpr size_t kSampled = 8;
  int64_t bounded = 0;
  int64_t sampled = 0;
  for (const FailedRun& failed_run : failed_runs_) {
    if (!failed_run.is_small) continue;
    const auto& [c, execution] = failed_run.evidence;
    const Failure failure = checker_.judge(*declared_.op, assumed_, c, execution).failure.value();
    const Call& call = c.calls[failure.call];
    const Elements& actual = execution.outputs[failure.call][failure.output];
    Oracle oracle(*declared_.op, call, declared_.numerics);
    Oracle relaxed(*declared_.op, call, numerics);
    const std::vector<int64_t> rejected =
        oracle.is_checked() ? std::vector{failure.position}
                            : oracle.judge(failure.output, actual, kSampled).rejected;
    for (const int64_t position : rejected) {
      if (!std::isnan(oracle.reference(failure.output, position))) {
        ++sampled;
        bounded += relaxed.is_bounded(failure.output, position) ||
                           (!needs_looser && is_an_end(relaxed, failure.output, position, actual))
                       ? 1
                       : 0;
      } else if (numerics.nan_unspecified && !needs_looser) {
        return true;
      }
    }
  }
  if (seen.needs_long_sums) return 10 * bounded >= 9 * sampled && bounded > 0;
  // An absolute error bounds nothing in a function's tail, but it is capped.
  const bool narrows = numerics.functions == declared_.numerics.functions && needs_looser;
  // At a tiny shape a narrow type may show mostly as overflow, but at others it must be plain.
  return bounded > 0 &&
         (!narrows || 3 * bounded >= sampled || seen.original.is_often_slightly_off() ||
          other_shapes_->is_often_slightly_off() ||
          (seen.shrunk.is_often_slightly_off() && other_shapes_->has_rejections()));
}

bool Diagnosis::errs_far_beyond_bounds(double factor) {
  return std::ranges::any_of(failed_runs_, [&](const FailedRun& failed_run) {
    const auto& [c, execution] = failed_run.evidence;
    const Failure failure = checker_.judge(*declared_.op, assumed_, c, execution).failure.value();
    if (failure.kind != FailureKind::mismatch) return false;
    const Elements& actual = execution.outputs[failure.call][failure.output];
    Oracle oracle(*declared_.op, c.calls[failure.call], assumed_);
    return std::ranges::any_of(
        oracle.judge(failure.output, actual, 16).rejected, [&](int64_t position) {
          const Acceptance range = oracle.acceptance(failure.output, position);
          const long double reach =
              std::max(range.high - range.low, ulp_of(range.reference, actual.dtype())) / 2;
          const long double error = std::fabs(actual.value(position) - range.reference);
          return std::isfinite(error) && error > factor * reach;
        });
  });
}

bool Diagnosis::shows_signs_of(const std::string& key, const Numerics& numerics,
                               const Presentation& seen) {
  // Most arithmetic stands out most where sums are short. A wrong count or constant leans one way.
  if (seen.needs_long_sums && (!may_be_for_long_sums(key) || seen.shows(&Symptoms::leans)))
    return false;
  if (key == "nan") return loses_every_nan(seen);
  // A split product takes infinity from infinity. So does a compensated sum, known by its accuracy.
  // Both do so in short sums too, where a path for long ones that loses a term does not.
  if (key == "infinity")
    return seen.terms <= kShortSum && (numerics.matmul_format() || long_sums().is_accurate());
  // Its errors follow the magnitudes that it reads, and so dwarf the bounds of a small result.
  // A few roundings of them are no more than a rearranged sum loses, if no function is to blame.
  if (key == "cancellation")
    return (numerics.cancellation <= 4 &&
            std::ranges::none_of(*relaxations_, &Relaxation::is_of_function)) ||
           errs_far_beyond_bounds(4 * numerics.cancellation);
  // Beside other allowances, it only doubles them. A rearranged formula can fit it at one setting
  // of the attributes, and cancel at another.
  if (key == "rounding")
    return leans(seen) ||
           (seen.terms == 0 && numerics.cancellation == 0 && !cancels_beyond(numerics));
  if (key.starts_with("functions."))
    return shows_approximation(numerics.functions.at(key.substr(key.find('.') + 1)), seen);
  if (key == "matmul_inputs" && numerics.matmul_inputs == MatmulInputs::f16 &&
      declared_.dtype == DType::f32 && !shows_narrow_range(numerics))
    return false;
  const bool narrows = key == "compute" || key == "accumulate" ||
                       (key == "matmul_inputs" && !numerics.splits_products());
  return !narrows || declared_.dtype != DType::f32 || fails_without_scores(seen.evidence.c);
}

bool Diagnosis::shows_narrow_range(Numerics numerics) {
  numerics.matmul_inputs = MatmulInputs::tf32;
  numerics.any_rounding = true;
  return !all_pass(numerics);
}

bool Diagnosis::leans(const Presentation& seen) {
  return seen.shows(&Symptoms::leans) || (other_shapes_ && other_shapes_->leans()) ||
         (seen.terms > 0 && short_sums().leans());
}

bool Diagnosis::shows_approximation(const Accuracy& accuracy, const Presentation& seen) const {
  // Each of several calls may be within the cap, but so must the result be.
  const double cap = std::ldexp(1, kWorstErrorExponent);
  if (seen.shrunk.typical_excess() > cap || seen.original.typical_excess() > cap) return false;
  if (seen.terms == 0) return true;
  // In a row of one term, a function's error cancels, or else shows on ordinary values too.
  const bool shows =
      seen.shows(&Symptoms::has_rejections) || (other_shapes_ && other_shapes_->has_rejections());
  if (seen.terms == 1 && !shows) return false;
  // A coarse approximation is coarse on ordinary rows too, as a branch that is seldom taken is not.
  const bool is_coarse = accuracy.ulp > 256 || accuracy.abs > 1e-5;
  const bool is_narrow =
      format_of(declared_.result_dtype).precision < format_of(DType::f32).precision;
  return !is_coarse || (is_narrow ? shows : seen.shrunk.rejected_share() > 0.125);
}

bool Diagnosis::is_convincing(const Numerics& numerics, const Presentation& seen,
                              bool needs_looser) {
  // The keys that earlier failures have shown need no further signs.
  const std::vector<NumericsLine> added = changed_lines(numerics, under(fit_));
  const auto has_signs = [&](const NumericsLine& line) {
    return shows_signs_of(line.key, numerics, seen);
  };
  const auto adds = [&](const char* key) {
    return std::ranges::count(added, key, &NumericsLine::key);
  };
  // Several allowances at once add up to any small error.
  const int64_t wide_keys = std::ssize(added) - adds("flush_subnormals") - adds("nan") -
                            adds("signed_zero") - adds("infinity");
  if (wide_keys > (adds("cancellation") > 0 ? 1 : 3) || !std::ranges::all_of(added, has_signs))
    return false;
  // These two are for results that they leave unbounded. But in a long sum or a narrow type, a few
  // roundings of all the magnitudes come to a whole term.
  const bool may_hide_a_term =
      seen.needs_long_sums ||
      format_of(numerics.accumulate_dtype(declared_.has(DType::f64))).precision <
          format_of(DType::f32).precision;
  if ((adds("cancellation") > 0 && !may_hide_a_term) || (added.size() == 1 && adds("infinity") > 0))
    return true;
  // Directed rounding may fail only where a sum overflows, but it shows in what passes.
  const std::vector<NumericsLine> lines = changed_lines(numerics, assumed_);
  if (lines.size() == 1 && lines[0].key == "rounding" && leans(seen)) return true;
  return leaves_bounded(numerics, needs_looser, seen);
}

}  // namespace opfuzz
