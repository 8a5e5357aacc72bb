#pragma once

// The exact ranges of elementary functions over intervals.

#include <algorithm>
#include <numbers>

#include "oracles/evaluation/elementary.h"
#include "oracles/intervals/interval.h"

namespace opfuzz::oracle {

/// Outside its domain a function is NaN.
template <class Real>
struct FunctionDomain {
  Real start = -kInfinity<Real>;
  Real at_start = 0;  ///< The function's value there.
  Real end = kInfinity<Real>;
  Real at_end = 0;
};

template <class Real>
FunctionDomain<Real> domain_of(Function function) {
  using enum Function;
  constexpr Real kPi = std::numbers::pi_v<Real>;
  if (function == sqrt || function == rsqrt) return {0, -Real{0}};
  if (function == log || function == log2 || function == log10) return {0, -kInfinity<Real>};
  if (function == log1p) return {-1, -kInfinity<Real>};
  if (function == asin) return {-1, -kPi / 2, 1, kPi / 2};
  if (function == acos) return {-1, kPi, 1, 0};
  if (function == atanh) return {-1, -kInfinity<Real>, 1, kInfinity<Real>};
  if (function == acosh) return {1, 0};
  return {};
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
  const auto limit = argument_limit<Scalar<V>>(function);
  if (!kIsVector<V> || limit == kInfinity<V>) return;
  if (function != Function::exp && function != Function::expm1) {
    for (int64_t i = 0; i < count; ++i) {
      if (std::fabs(arguments[i]) > limit && std::isfinite(arguments[i]))
        results[i] = library_value(function, std::copysign(limit, arguments[i]));
    }
    return;
  }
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
  if (function == Function::tan) {
    // Across a pole, an interval shorter than a quarter turn goes from positive to negative.
    const auto may_hold_pole = x.hi - x.lo > 1.5 || (at_lo > 0 && at_hi < 0);
    const V nan = holds_infinity(x) ? splat<V>(1) : x.nan;
    return choose(may_hold_pole, Interval<V>{splat<V>(-kInfinity<V>), splat<V>(kInfinity<V>), nan},
                  Interval<V>{at_lo, at_hi, x.nan});
  }
  if (function == Function::cosh)
    return {holds_zero(x) ? not_past_binade(splat<V>(1)) : lesser(at_lo, at_hi),
            greater(at_lo, at_hi), x.nan};
  const FunctionDomain<Scalar<V>> domain = domain_of<Scalar<V>>(function);
  V nan = x.nan;
  if (domain.start > -kInfinity<V>) {
    const auto starts_outside = x.lo < domain.start && x.hi >= domain.start;
    const auto ends_outside = x.hi > domain.end && x.lo <= domain.end;
    nan = starts_outside || ends_outside ? splat<V>(1) : nan;
    if (function == Function::rsqrt) {
      const V infinity = splat<V>(kInfinity<V>);
      const auto both_zeros = straddles_zero(x) || starts_outside;
      return {both_zeros ? -infinity : at_hi, both_zeros ? infinity : at_lo, nan};
    }
    at_lo = starts_outside ? splat<V>(domain.at_start) : at_lo;
    at_hi = ends_outside ? splat<V>(domain.at_end) : at_hi;
  }
  if (function == Function::acos || function == Function::erfc) return {at_hi, at_lo, nan};
  return {at_lo, at_hi, nan};
}

/// The hull of a function of two arguments over the corners of their box.
template <class Real, class Rule>
Interval<Real> at_corners(Interval<Real> a, Interval<Real> b, const Rule& rule) {
  Interval<Real> range = point<Real>(rule(a.lo, b.lo));
  if (a.lo < a.hi || b.lo < b.hi || straddles_zero(a) || straddles_zero(b)) {
    for (const Real corner : {rule(a.lo, b.hi), rule(a.hi, b.lo), rule(a.hi, b.hi)})
      range = hull(range, point(corner));
  }
  range.nan = greater(range.nan, greater(a.nan, b.nan));
  return range;
}

template <class Real>
Interval<Real> angle_range(Interval<Real> y, Interval<Real> x) {
  constexpr Real kPi = std::numbers::pi_v<Real>;
  // The angle jumps across the negative x axis, and takes many values beside the origin.
  const bool meets_origin = holds_zero(y) && holds_zero(x) && (y.lo < y.hi || x.lo < x.hi);
  if (meets_origin || (straddles_zero(y) && !is_nan(x.lo) && has_sign(x.lo))) {
    // A library may tell zeros by their bits, and then divide two subnormals that flush.
    const bool may_divide_zeros = meets_origin && y.lo < y.hi && x.lo < x.hi;
    return {-kPi, kPi, may_divide_zeros ? 1 : greater(y.nan, x.nan)};
  }
  return at_corners(y, x,
                    [](Real up, Real across) { return not_past_binade(std::atan2(up, across)); });
}

template <class Real>
Interval<Real> remainder_range(Interval<Real> a, Interval<Real> b) {
  const Interval<Real> corners = at_corners(a, b, [](Real x, Real y) { return std::fmod(x, y); });
  if ((a.lo == a.hi && b.lo == b.hi) || is_nan(a.lo) || is_nan(b.lo)) return corners;
  // It is linear while the whole quotient stays the same, and otherwise between 0 and the divisor.
  const Interval<Real> quotients =
      at_corners(a, b, [](Real x, Real y) { return std::round((x - std::fmod(x, y)) / y); });
  const bool may_be_undefined = holds_zero(b) || holds_infinity(a);
  if (!may_be_undefined && quotients.lo == quotients.hi && std::fabs(quotients.lo) < 0x1p40)
    return corners;
  const Real size = absolute(b).hi;
  return {std::clamp<Real>(a.lo, -size, -Real{0}), std::clamp<Real>(a.hi, 0, size),
          may_be_undefined ? 1 : corners.nan};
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
