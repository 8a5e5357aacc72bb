// The choice of a profile that accepts every failed run, and that the kernel's symptoms bear out.

#include <algorithm>
#include <cmath>

#include "properties/diagnosis/diagnosis.h"

namespace opfuzz {

using Reach = Relaxation::Reach;

namespace {

/// A flush can leave a wide interval, as it does for sqrt, from 0 to the exact root. A result that
/// is the very end of it was not admitted by luck.
bool is_an_end(Oracle& oracle, size_t output, int64_t position, const Elements& actual) {
  if (oracle.is_checked()) return false;
  const Acceptance range = oracle.acceptance(output, position);
  const long double value = actual.value(position);
  return std::isfinite(value) && (value == range.low || value == range.high);
}

}  // namespace

Diagnosis::Degrees Diagnosis::tightened(Degrees degrees) {
  // The least preferred are given up first.
  for (size_t i = degrees.size(); i-- > 0;) {
    size_t enough = degrees[i];
    for (size_t low = 0; low < enough;) {
      degrees[i] = low == 0 ? 0 : (low + enough) / 2;
      (all_pass(degrees) ? enough : low) = degrees[i];
      if (enough != degrees[i]) ++low;
    }
    degrees[i] = enough;
  }
  return degrees;
}

bool Diagnosis::leaves_bounded(const Numerics& numerics, bool needs_looser) {
  constexpr size_t kSampled = 8;
  int64_t bounded = 0;
  int64_t sampled = 0;
  for (const FailedRun& failed_run : failed_runs_) {
    if (!failed_run.is_small) continue;
    const auto& [c, execution] = failed_run.evidence;
    const Failure failure =
        checker_.judge(*declared_.op, declared_.numerics, c, execution).failure.value();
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
  // An absolute error bounds nothing in a function's tail, but it is capped.
  const bool narrows = numerics.functions == declared_.numerics.functions && needs_looser;
  // At a tiny shape a narrow type may show mostly as overflow, but at others it must be plain.
  return bounded > 0 &&
         (!narrows || 3 * bounded >= sampled || other_shapes_->is_often_slightly_off());
}

std::vector<Diagnosis::Degrees> Diagnosis::starting_points(Reach reach) const {
  const std::vector<Relaxation>& all = *relaxations_;
  std::vector<Degrees> starts;
  const auto add_singles = [&](const auto& is_wanted) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].reach <= reach && is_wanted(all[i]))
        starts.emplace_back(all.size(), 0)[i] = all[i].degrees.size();
    }
  };
  const auto is_function = [](const Relaxation& r) { return r.degrees.size() > 1; };
  const auto is_type = [](const Relaxation& r) {
    return r.key == "accumulate" || r.key == "compute";
  };
  // Keys go singly before combined, and a function's accuracy comes last since it fits so much.
  // But an f32 kernel that kept the whole range on hostile values is not computing in f16.
  const bool is_wide = format_of(declared_.result_dtype).contains(format_of(DType::f32));
  add_singles([](const Relaxation& r) { return r.reach == Reach::special_values; });
  // Rounding twice is a special case of rounding to either neighbour.
  add_singles([&](const Relaxation& r) { return r.reach == Reach::last_bits && is_type(r); });
  add_singles([&](const Relaxation& r) {
    return r.reach != Reach::special_values && !is_function(r) && !is_type(r);
  });
  if (is_wide && reach == Reach::precision)
    add_singles([](const Relaxation& r) { return r.is_relative_error; });
  add_singles(is_type);
  for (Degrees degrees : weakest(reach)) {
    for (size_t i = 0; i < all.size(); ++i) degrees[i] = is_function(all[i]) ? 0 : degrees[i];
    starts.push_back(std::move(degrees));
  }
  add_singles(is_function);
  for (const Reach widest : {Reach::last_bits, reach}) {
    for (const Degrees& degrees : weakest(widest)) starts.push_back(degrees);
  }
  return starts;
}

std::optional<Diagnosis::Degrees> Diagnosis::with_wide_sums(Degrees degrees) const {
  const std::optional<DType> narrow = under(degrees).accumulate;
  if (narrow == declared_.numerics.accumulate) return std::nullopt;
  for (size_t i = 0; i < degrees.size(); ++i) {
    const Relaxation& relaxation = (*relaxations_)[i];
    if (relaxation.key == "accumulate") degrees[i] = 0;
    if (relaxation.key == "compute" && relaxation.narrow_type == narrow) degrees[i] = 1;
  }
  return degrees;
}

bool Diagnosis::needs_long_sums(const Presentation& seen) {
  constexpr int64_t kShortSum = 255;
  if (seen.terms <= kShortSum || !seen.shrunk.has_rejections()) return false;
  if (!short_sums_) short_sums_ = survey(0, kShortSum);
  return !short_sums_->has_rejections();
}

std::optional<Diagnosis::Degrees> Diagnosis::find_fit(const Presentation& seen) {
  constexpr int64_t kLongSum = 1000;
  const auto either = [&](const auto& shows) {
    return std::invoke(shows, seen.shrunk) || std::invoke(shows, seen.original);
  };
  const bool needs_looser = !all_pass(weakest(Reach::special_values)[0]);
  if (needs_looser) {
    if (!other_shapes_) other_shapes_ = survey(0);
    if (either(&Symptoms::has_wrong_factor) || other_shapes_->has_wrong_factor())
      return std::nullopt;
  }
  const auto is_convincing = [&](const Numerics& numerics) {
    // Each of several calls may be within the cap, but so must the result be.
    const auto is_far_off = [](const Symptoms& symptoms) {
      return symptoms.typical_excess() > std::ldexp(1, kWorstErrorExponent);
    };
    if (numerics.functions != declared_.numerics.functions && either(is_far_off)) return false;
    // The error of a step or a function stands out most where sums are short.
    const bool blames_steps = numerics.functions != declared_.numerics.functions ||
                              (numerics.compute != declared_.numerics.compute &&
                               numerics.compute != declared_.result_dtype);
    if (blames_steps && needs_long_sums(seen)) return false;
    // Directed rounding may fail only where a sum overflows, but it shows in what passes.
    const std::vector<NumericsLine> lines = changed_lines(numerics, declared_.numerics);
    if (lines.size() == 1 && lines[0].key == "rounding" && either(&Symptoms::leans)) return true;
    return leaves_bounded(numerics, needs_looser);
  };
  const Reach reach =
      is_imprecise_ || either(&Symptoms::is_imprecise) ? Reach::precision : Reach::last_bits;
  for (const Degrees& start : starting_points(reach)) {
    if (!all_pass(start)) continue;
    Degrees degrees = tightened(start);
    // On short rows a narrow accumulator and narrow steps look alike, but not on long ones.
    if (const std::optional<Degrees> other = with_wide_sums(degrees); other && all_pass(*other)) {
      if (!long_sums_) long_sums_ = survey(kLongSum);
      if (long_sums_->is_accurate() && is_convincing(under(*other))) return tightened(*other);
    }
    if (is_convincing(under(degrees))) return degrees;
  }
  return std::nullopt;
}

}  // namespace opfuzz
