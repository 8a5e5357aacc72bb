#pragma once

// What a correct kernel's arithmetic can do to an exact result. Declared precision is a floor:
// each rounding, flush and overflow may or may not happen, so every rule keeps its operand.
// Every rule is also monotonic: a narrower operand never gives a wider result.

#include <utility>

#include "oracles/evaluation/arithmetic.h"
#include "oracles/intervals/interval.h"

namespace opfuzz::oracle {

/// An error of `relative` times the value plus `absolute`, that never changes the value's sign.
template <class V>
struct StepError {
  V relative;
  V absolute;
  /// The absolute part is at most this multiple of the value. What is far below the smallest
  /// subnormal becomes zero, and so cannot swamp a later product.
  V reach;
};

template <class V>
OPFUZZ_INLINE StepError<V> rounding_error(const Rounding& rounding, Scalar<V> count = 1) {
  const Scalar<V> step = rounding.format.step;
  return {splat<V>(count * rounding.relative), splat<V>(count * step * rounding.step_share()),
          splat<V>(rounding.directed ? kHuge<V> : count)};
}

template <class V>
OPFUZZ_INLINE StepError<V> ulp_error(const Rounding& rounding, V ulps) {
  constexpr double kFarBelowOneStep = 1024;
  ulps = greater(ulps, splat<V>(rounding.step_share()));
  return {ulps * rounding.ulp, ulps * static_cast<Scalar<V>>(rounding.format.step),
          splat<V>(rounding.directed ? kHuge<V> : kFarBelowOneStep)};
}

template <class V>
OPFUZZ_INLINE V size_of_error(V size, const StepError<V>& error) {
  return size * error.relative + lesser(size * error.reach, error.absolute);
}

template <class V>
OPFUZZ_INLINE V lowered(V end, const StepError<V>& error) {
  const V size = lesser(magnitude(end), splat<V>(kHuge<V>));
  const V change = size_of_error(size, error);
  return end - (end >= 0 ? lesser(change, size) : change);
}

template <class V>
OPFUZZ_INLINE Interval<V> widened(Interval<V> x, const StepError<V>& error) {
  return {lowered(x.lo, error), -lowered(-x.hi, error), x.nan};
}

/// A flushed value may become a zero of either sign.
template <class V>
OPFUZZ_INLINE Interval<V> flushed(Interval<V> x, Scalar<V> below) {
  if (below == 0) return x;
  const auto may_flush = below > x.lo && x.hi > -below && (x.lo != 0 || x.hi != 0);
  return {may_flush ? lesser(x.lo, -V{}) : x.lo, may_flush ? greater(x.hi, V{}) : x.hi, x.nan};
}

/// A comparison that flushes sees subnormals as equal, and may then hand on either as it was.
template <class V>
OPFUZZ_INLINE Interval<V> flushing_maximum(Interval<V> a, Interval<V> b, Scalar<V> below) {
  Interval<V> result = maximum(a, b);
  if (below == 0) return result;
  const auto may_tie = result.lo <= 0;
  for (const Interval<V>& x : {a, b}) {
    const V kept = lesser(greater(x.lo, splat<V>(-below)), result.lo);
    result.lo = may_tie && x.hi > -below ? kept : result.lo;
  }
  return result;
}

/// `result` after the overflow that `exact` can cause.
template <class V>
OPFUZZ_INLINE Interval<V> overflowed(Interval<V> result, Interval<V> exact,
                                     const Rounding& rounding) {
  const V max = splat<V>(rounding.format.max);
  if (rounding.directed) {
    result.lo = result.lo > max && result.lo < kInfinity<V> ? max : result.lo;
    result.hi = -max > result.hi && result.hi > -kInfinity<V> ? -max : result.hi;
  }
  return {exact.lo < -max ? splat<V>(-kInfinity<V>) : result.lo,
          exact.hi > max ? splat<V>(kInfinity<V>) : result.hi, result.nan};
}

/// An intermediate with an error that already counts its rounding.
template <class V>
OPFUZZ_INLINE Interval<V> in_range(Interval<V> x, const Rounding& rounding) {
  return flushed(overflowed(x, x, rounding), rounding.flush_below);
}

/// An intermediate. A relative error, unlike true rounding, also covers other orders of steps.
template <class V>
OPFUZZ_INLINE Interval<V> rounded(Interval<V> x, const Rounding& rounding) {
  return flushed(overflowed(widened(x, rounding_error<V>(rounding)), x, rounding),
                 rounding.flush_below);
}

/// The distance between neighbours of the format at this value.
template <class V>
OPFUZZ_INLINE V ulp_at(V value, const Format& format) {
  const V power = lesser(binade(value), splat<V>(kHuge<V>));
  return greater(power, splat<V>(format.min_normal)) * (2 * format.unit_roundoff());
}

template <class V>
OPFUZZ_INLINE V nearest(V value, const Format& format) {
  const V result = nearest_multiple(value, ulp_at(value, format));
  return magnitude(result) > format.max ? with_sign(splat<V>(kInfinity<V>), value) : result;
}

template <class V>
OPFUZZ_INLINE V rounded_down(V value, const Format& format) {
  const V result = multiple_below(value, ulp_at(value, format));
  const V capped = result > format.max && result < kInfinity<V> ? splat<V>(format.max) : result;
  return result < -format.max ? splat<V>(-kInfinity<V>) : capped;
}

/// A conversion, which leaves alone what the type holds. That keeps exact sums recognisable.
template <class V>
OPFUZZ_INLINE Interval<V> converted(Interval<V> x, const Rounding& rounding) {
  const auto held = x.lo == x.hi && nearest(x.lo, rounding.format) == x.lo;
  return choose(held, flushed(x, rounding.flush_below), rounded(x, rounding));
}

/// A contraction's operand, truncated or rounded with ties either way. A computed one may be cut
/// before some factor is applied, as a tile's weights are, so it gets a relative error too.
template <class V>
OPFUZZ_INLINE Interval<V> matmul_operand(Interval<V> x, const Format& format) {
  const auto lower = [&](V end) {
    const V ulp = ulp_at(end, format);
    const V below = rounded_down(end, format);
    const V neighbour = multiple_below(end, ulp);
    const V cut = end >= 0 || end - neighbour <= ulp / 2 || end < -format.max ? below : end;
    const V halves = end >= 0 ? splat<V>(2) : splat<V>(1);
    const StepError<V> error{halves * format.unit_roundoff(), halves * (format.step / 2),
                             splat<V>(1)};
    return x.lo < x.hi ? lesser(lowered(end, error), cut) : cut;
  };
  return {lower(x.lo), -lower(-x.hi), x.nan};
}

/// An operand that is split into a high and a low part of this format, by truncating or rounding.
/// With e for a ULP of the format, the two parts miss e^2 of the operand. The product of the two
/// low parts, which is left out, is e^2 of the whole, and half of that is charged to each side.
template <class V>
OPFUZZ_INLINE Interval<V> split_operand(Interval<V> x, const Format& format,
                                        Scalar<V> flush_below) {
  const Scalar<V> ulp = 2 * format.unit_roundoff();
  const Scalar<V> step = greater<Scalar<V>>(format.step, flush_below);
  const Interval<V> parts =
      widened(x, StepError<V>{splat<V>(1.5 * ulp * ulp), splat<V>(step), splat<V>(1)});
  // A subnormal's low part may be a whole step, so e of a step may be left out, of either sign.
  const Interval<V> used{parts.lo - ulp * step, parts.hi + ulp * step, parts.nan};
  // What the format holds has no low part.
  const auto held = x.lo == x.hi && nearest(x.lo, format) == x.lo;
  return choose(held, x, used);
}

/// An elementary function's result `y` for the argument `x`, before any overflow or flush.
/// The last step of a formula is measured in true ULP, which can be half the relative bound.
template <class V>
OPFUZZ_INLINE Interval<V> approximated(Interval<V> y, Interval<V> x, const Accuracy& accuracy,
                                       const Rounding& rounding, bool is_last) {
  V ulps = splat<V>(accuracy.ulp);
  if (accuracy.local_ulp > accuracy.ulp)
    ulps = x.hi >= accuracy.local_range[0] && x.lo <= accuracy.local_range[1]
               ? splat<V>(accuracy.local_ulp)
               : ulps;
  if (accuracy.ulp_per_x != 0) {
    // Past this the result is zero or infinite, and a huge count would unbound it for nothing.
    constexpr double kLargestArgument = 1024;
    ulps += lesser(absolute(x).hi, splat<V>(kLargestArgument)) * accuracy.ulp_per_x;
  }
  StepError<V> error = ulp_error(rounding, ulps);
  if (is_last) {
    const V size = lesser(magnitude(y.lo), splat<V>(kHuge<V>));
    const auto is_normal = size >= rounding.format.min_normal;
    // A subnormal's ULP is the absolute part, which leaves only the oracle's own error.
    const V own_error = ulps * (rounding.ulp - 2 * rounding.format.unit_roundoff());
    const V relative = is_normal ? error.relative * (binade(size) / size) : own_error;
    // The screen's own error can part two ends that the verdict finds equal.
    const auto is_point = y.lo == y.hi || y.hi - y.lo < size * (kIsVector<V> ? 0x1p-38 : 0);
    error.relative = is_point ? relative : error.relative;
    error.absolute = is_point && is_normal ? V{} : error.absolute;
  }
  y = widened(y, error);
  if (accuracy.abs == 0) return y;
  const auto applies = x.hi >= accuracy.abs_range[0] && x.lo <= accuracy.abs_range[1];
  const V slack = applies ? splat<V>(accuracy.abs) : V{};
  return {y.lo - slack, y.hi + slack, y.nan};
}

/// The relative error of an allowance's steps, to first order.
inline double allowed_share(const Allowance& allowance, const Accuracy& accuracy,
                            const Rounding& compute) {
  return static_cast<double>(allowance.roundings) * compute.relative +
         static_cast<double>(allowance.calls) *
             (ulp_error(compute, accuracy.ulp).relative + accuracy.abs);
}

/// An allowance as an error that keeps the sign, and an absolute slack that does not. `accuracy` is
/// that of its function.
template <class V>
OPFUZZ_INLINE std::pair<StepError<V>, V> allowed_error(const Allowance& allowance,
                                                       const Accuracy& accuracy,
                                                       const Rounding& compute,
                                                       V times = splat<V>(1)) {
  const StepError<V> call = ulp_error(compute, splat<V>(accuracy.ulp));
  StepError<V> error = rounding_error<V>(compute, static_cast<Scalar<V>>(allowance.roundings));
  error = {times * static_cast<Scalar<V>>(allowed_share(allowance, accuracy, compute)),
           error.absolute * times, error.reach * times};
  error.relative += error.relative * error.relative;
  if (!allowance.is_result) return {error, V{}};
  return {{error.relative, error.absolute + call.absolute, call.reach}, splat<V>(accuracy.abs)};
}

}  // namespace opfuzz::oracle
