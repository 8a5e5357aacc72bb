#pragma once

// The exact ranges of elementary functions over intervals.

#include <algorithm>

#include "oracles/evaluation/elementary.h"
#include "oracles/intervals/interval.h"

namespace opfuzz::oracle {

/// Below this, the function is NaN.
template <class V>
Scalar<V> domain_start(Function function) {
  if (function == Function::log1p) return -1;
  const bool needs_positive =
      function == Function::log || function == Function::sqrt || function == Function::rsqrt;
  return needs_positive ? 0 : -kInfinity<V>;
}

/// The ULP doubles at a power of two. A value that double arithmetic has rounded up to one is moved
/// back under it, since the screen must never accept more than the verdict does.
template <class V>
OPFUZZ_INLINE V not_past_binade(V value) {
  if constexpr (std::is_same_v<V, long double>) return value;
  const V less = value * (1 - 0x1p-39);
  // Under the smallest normal number, the error allowed is not smaller.
  const V power = binade(value);
  return power > magnitude(less) && power > format_of(DType::f32).min_normal ? less : value;
}

/// Takes back the infinities and zeros that the vectorised exponentials give for finite arguments.
template <class V>
void keep_finite(Function function, const Scalar<V>* arguments, int64_t count, Scalar<V>* results) {
  if (!kIsVector<V> || (function != Function::exp && function != Function::expm1)) return;
  const Scalar<V> largest = std::exp(kExpLimit<Scalar<V>>);
  const V low = splat<V>(function == Function::exp ? 1 / largest : -1);
  for (int64_t i = 0; i < count; i += kWidth<V>) {
    const V y = load<V>(results + i);
    store(results + i, magnitude(load<V>(arguments + i)) < kInfinity<V>
                           ? greater(low, lesser(splat<V>(largest), y))
                           : y);
  }
}

/// The range over `x`, given the function's values at its two ends.
template <class V>
OPFUZZ_INLINE Interval<V> function_range(Function function, Interval<V> x, V at_lo, V at_hi) {
  if (function != Function::sqrt) {
    at_lo = not_past_binade(at_lo);
    at_hi = not_past_binade(at_hi);
  }
  if (function == Function::sin || function == Function::cos) {
    // Between two points, the curve strays from their chord by at most width^2 / 8.
    const V width = x.hi - x.lo;
    const V bulge = width * width / 8;
    const V one = splat<V>(1);
    const Interval<V> range{greater(-one, lesser(at_lo, at_hi) - bulge),
                            lesser(one, greater(at_lo, at_hi) + bulge), x.nan};
    return choose(x.lo < x.hi && holds_infinity(x), Interval<V>{-one, one, one}, range);
  }
  const Scalar<V> start = domain_start<V>(function);
  if (start == -kInfinity<V>) return {at_lo, at_hi, x.nan};
  const auto leaves_domain = x.lo < start && x.hi >= start;
  const V nan = leaves_domain ? splat<V>(1) : x.nan;
  if (function == Function::rsqrt) {
    const V infinity = splat<V>(kInfinity<V>);
    const auto both_zeros = straddles_zero(x) || leaves_domain;
    return {both_zeros ? -infinity : at_hi, both_zeros ? infinity : at_lo, nan};
  }
  const V at_start = splat<V>(function == Function::sqrt ? -0.0 : -kInfinity<V>);
  return {leaves_domain ? at_start : at_lo, at_hi, nan};
}

template <class Real>
Interval<Real> power_range(Interval<Real> base, Interval<Real> exponent, bool stays_finite) {
  const auto corner = [=](Real x, Real y) {
    Real value = std::pow(x, y);
    // As with exp, the evaluator's own overflow must not pass for the kernel's.
    if (x != 0 && std::isfinite(x) && std::isfinite(y) && !is_nan(value)) {
      const Real size = std::clamp(std::fabs(value), 1 / kHuge<Real>, kHuge<Real>);
      const bool is_far = size != std::fabs(value) && !stays_finite;
      value = std::copysign(is_far ? (size > 1 ? kInfinity<Real> : 0) : size, value);
    }
    return point(not_past_binade(value));
  };
  Interval<Real> range = corner(base.lo, exponent.lo);
  if (base.lo < base.hi || exponent.lo < exponent.hi || straddles_zero(base)) {
    // A negative base is defined only at whole exponents, which corners can miss.
    if (base.lo <= 0 && has_sign(base.lo) && exponent.lo < exponent.hi) return anything<Real>();
    range = hull(hull(range, corner(base.lo, exponent.hi)),
                 hull(corner(base.hi, exponent.lo), corner(base.hi, exponent.hi)));
    // The corners may be zeros and infinities, at which any exponent is defined.
    if (base.lo < 0 && std::isfinite(exponent.lo) && exponent.lo != std::trunc(exponent.lo))
      range.nan = 1;
    if (straddles_zero(base)) {
      range = hull(range, hull(corner(0, exponent.lo), corner(-Real{0}, exponent.lo)));
    }
  }
  // 1 to any power, and anything to the power 0, is 1, even if the other operand is NaN.
  if ((base.lo <= 1 && base.hi >= 1) || holds_zero(exponent)) range = hull(range, corner(1, 0));
  range.nan = greater(range.nan, greater(base.nan, exponent.nan));
  return range;
}

}  // namespace opfuzz::oracle
