#pragma once

// The error of a sum, in any order.

#include "oracles/intervals/conversions.h"

namespace opfuzz::oracle {

/// What the `nan` lane of a formula's final sum holds. A sum that may overflow in some order keeps
/// its finite range apart from the infinities, so that the range is still checked.
inline constexpr double kMayBeNan = 1;
inline constexpr double kMayOverflowUp = 2;
inline constexpr double kMayOverflowDown = 4;

template <class V>
struct Totals {
  V lo{};
  V hi{};
  V positive{};  ///< NaN if a term is.
  V negative{};
  V nan{};
  V count{};                           ///< Of terms that may not be zero.
  V granule = splat<V>(kInfinity<V>);  ///< A power of two that divides every term, or zero.
  V largest{};

  /// A term that changes nothing.
  static constexpr Scalar<V> kIdentity = 0;

  /// Leaves `count`, `granule` and `largest` to the caller.
  OPFUZZ_INLINE void add_value(Interval<V> term) {
    lo += term.lo;
    hi += term.hi;
    positive += greater(V{}, term.hi);
    negative += greater(V{}, -term.lo);
    nan = greater(nan, term.nan);
  }

  OPFUZZ_INLINE void add(Interval<V> term) {
    add_value(term);
    const V size = greater(term.hi, -term.lo);
    count += flag<V>(size > 0);
    granule = lesser(term.lo == term.hi ? granule_of(term.lo) : V{}, granule);
    largest = greater(size, largest);
  }

  OPFUZZ_INLINE Totals across_lanes() const {
    return {total(lo),     total(hi),    total(positive), total(negative),
            greatest(nan), total(count), least(granule),  greatest(largest)};
  }
};

/// The largest of a row, or with `Sign` -1 the smallest.
template <class V, int Sign>
struct Extreme {
  Interval<V> signed_best = point(splat<V>(-kInfinity<V>));

  static constexpr Scalar<V> kIdentity = -Sign * kInfinity<V>;

  OPFUZZ_INLINE void add(Interval<V> term) {
    signed_best = maximum(signed_best, Sign > 0 ? term : negate(term));
  }
  OPFUZZ_INLINE Extreme across_lanes() const {
    const auto nan_wins = [](V a, V b) { return is_nan(a) ? a : greater(a, b); };
    return {{fold(signed_best.lo, nan_wins), fold(signed_best.hi, nan_wins),
             greatest(signed_best.nan)}};
  }
  /// Any subnormal of the row may have tied with the best, if those `below` this flush.
  Interval<V> best(Scalar<V> below) const {
    Interval<V> x = signed_best;
    x.lo = x.lo <= 0 && x.hi > -below && below > 0 ? lesser(splat<V>(-below), x.lo) : x.lo;
    return Sign > 0 ? x : negate(x);
  }
};

/// Whether every multiple of `granule` up to `size` is held as it is.
template <class V>
OPFUZZ_INLINE auto holds_exactly(const Rounding& rounding, V size, V granule) {
  const Format& format = rounding.format;
  return size * format.unit_roundoff() < granule && size <= format.max &&
         granule >= std::max(format.step, rounding.flush_below);
}

/// The most that underflow can take from one step on multiples of `granule`.
template <class V>
OPFUZZ_INLINE V underflow_step(const Rounding& rounding, V granule) {
  const Scalar<V> step = rounding.format.step;
  const V lost = granule < step ? splat<V>(step * rounding.step_share()) : V{};
  return granule < rounding.flush_below ? greater(splat<V>(rounding.flush_below), lost) : lost;
}

/// Exact, unless the sum may wrap.
template <class V>
OPFUZZ_INLINE Interval<V> summed_integers(const Totals<V>& totals) {
  const Interval<V> sum{totals.lo + V{}, totals.hi + V{}, V{}};
  return choose(greater(totals.positive, totals.negative) < 0x1p63, sum, interval_of<V>({}));
}

/// Of a sum that saturates at the ends of `type`, at each step or only at the last. It loses most
/// where all of one sign's terms come first.
template <class V>
OPFUZZ_INLINE Interval<V> saturated_sum(const Totals<V>& totals, Interval<V> type,
                                        bool is_reference) {
  const auto clamped = [&](V end) { return lesser(type.hi, greater(type.lo, end)) + V{}; };
  const auto fits = totals.positive <= type.hi && -totals.negative >= type.lo;
  const Interval<V> plain{clamped(totals.lo), clamped(totals.hi), V{}};
  const Interval<V> ends{clamped(clamped(totals.positive) - totals.negative),
                         clamped(totals.positive + clamped(-totals.negative)), V{}};
  return is_reference ? plain : choose(fits, plain, ends);
}

/// A sum, divided by its count: converting that, taking its reciprocal, and multiplying.
template <class V>
OPFUZZ_INLINE Interval<V> with_error_of_dividing(Interval<V> mean, Scalar<V> count,
                                                 const Arithmetic& arithmetic) {
  const Rounding& compute = arithmetic.compute;
  const Rounding& accumulate = arithmetic.accumulate;
  const double step = std::max(compute.format.step, accumulate.format.step) * compute.step_share();
  // In a narrow type, the reciprocal of a large count is subnormal.
  const Scalar<V> relative =
      SumRule::kRoundingsOfMean * std::max(compute.relative, accumulate.relative) + count * step +
      arithmetic.division_error;
  const StepError<V> error{splat<V>(relative + relative * relative), splat<V>(step),
                           rounding_error<V>(compute).reach};
  return flushed(widened(mean, error), accumulate.flush_below);
}

/// The interval of a sum, a mean or a contraction. `is_root` asks for overflow to be flagged.
/// For a contraction, `largest` must bound every product.
template <class V>
OPFUZZ_INLINE Interval<V> summed(const Totals<V>& totals, const FlatNode& node, const SumRule& rule,
                                 const Arithmetic& arithmetic, bool is_root) {
  const Rounding& accumulate = arithmetic.accumulate;
  const Rounding& compute = arithmetic.compute;
  const bool is_mean = node.step == Step::mean;
  const V divisor = splat<V>(is_mean ? static_cast<Scalar<V>>(node.length) : 1);
  const Interval<V> exact =
      after_addition(totals.lo, totals.hi, totals.nan,
                     totals.positive == kInfinity<V> && totals.negative == kInfinity<V>);
  if (arithmetic.exact) return {exact.lo / divisor, exact.hi / divisor, exact.nan};

  // Adding zero is exact, so only the other terms count. A running mean rounds at zero terms too,
  // and its terms may underflow when they are scaled first.
  const V size = totals.positive + totals.negative;
  const bool is_running = arithmetic.is_running_mean(node.step);
  const V steps = is_running ? divisor : totals.count;
  const V growth = rule.error(steps);
  V underflow = underflow_step(accumulate, is_running ? V{} : totals.granule);
  auto is_exact = holds_exactly(accumulate, size, totals.granule);
  if (is_running) {
    underflow = greater(underflow, underflow_step(compute, V{})) * divisor;
    is_exact = size == 0;
  } else if (node.step == Step::contract) {
    underflow += underflow_step(compute, totals.granule);
    is_exact = size == 0 || (is_exact && holds_exactly(compute, totals.largest, totals.granule));
  }
  // A running mean whose updates underflow stays where it was, which may be at its largest term.
  const StepError<V> error{
      is_exact ? V{} : growth, is_exact ? V{} : steps * underflow,
      accumulate.directed ? splat<V>(kHuge<V>) : (is_running ? divisor : splat<V>(1))};
  const V slack = size_of_error(lesser(size, splat<V>(kHuge<V>)), error);
  const V highest = -lowered(-totals.positive, error);
  const V lowest = lowered(-totals.negative, error);
  Interval<V> result{greater(lowest, exact.lo - slack), lesser(highest, exact.hi + slack),
                     exact.nan};

  // The difference that a running mean takes can overflow where neither sign's terms do.
  const V max = splat<V>(accumulate.format.max);
  // NOLINTNEXTLINE(misc-redundant-expression): a mask that is false in every lane.
  auto excess = is_running ? highest - lowest > max : max < max;
  if (node.step == Step::contract) excess = totals.largest > compute.format.max;
  const auto up = highest > max || (excess && totals.positive > 0);
  const auto down = lowest < -max || (excess && totals.negative > 0);
  if (accumulate.directed) {
    // An overflow may stop at the largest value, and the other sign's terms then move that.
    const V stop = splat<V>(std::min(accumulate.format.max, compute.format.max)) * (1 - growth);
    // A running mean may then be anywhere among its terms.
    const V floor = is_running ? lowest * divisor : stop + lowest;
    const V ceiling = is_running ? highest * divisor : highest - stop;
    result.lo = up && exact.lo < kInfinity<V> ? lesser(floor, result.lo) : result.lo;
    result.hi = down && exact.hi > -kInfinity<V> ? greater(ceiling, result.hi) : result.hi;
  }
  result = {result.lo / divisor, result.hi / divisor, up && down ? splat<V>(1) : result.nan};
  if (is_mean && !is_running)
    result = with_error_of_dividing(result, first_lane(divisor), arithmetic);
  // An infinite term cannot be turned into the other infinity, only into NaN.
  const auto may_be_up = up && exact.hi > -kInfinity<V>;
  const auto may_be_down = down && exact.lo < kInfinity<V>;
  if (is_root) {
    result.nan += flag<V>(may_be_up) * kMayOverflowUp + flag<V>(may_be_down) * kMayOverflowDown;
    return result;
  }
  return {may_be_down ? splat<V>(-kInfinity<V>) : result.lo,
          may_be_up ? splat<V>(kInfinity<V>) : result.hi, result.nan};
}

}  // namespace opfuzz::oracle
