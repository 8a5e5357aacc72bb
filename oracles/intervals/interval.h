#pragma once

// Exact arithmetic on sets of extended reals. Rounding is added apart, in error_model.h.

#include "oracles/evaluation/lanes.h"

namespace opfuzz::oracle {

/// Every value from `lo` to `hi`, infinities included, and NaN too if `nan` is not zero.
/// If both ends are NaN, the set holds NaN alone.
template <class V>
struct Interval {
  V lo;
  V hi;
  V nan;
};

template <class V>
OPFUZZ_INLINE Interval<V> point(V value) {
  return {value, value, V{}};
}

template <class V>
OPFUZZ_INLINE Interval<V> anything() {
  return {splat<V>(-kInfinity<V>), splat<V>(kInfinity<V>), splat<V>(1)};
}

template <class V, class Mask>
OPFUZZ_INLINE Interval<V> choose(Mask condition, Interval<V> a, Interval<V> b) {
  return {condition ? a.lo : b.lo, condition ? a.hi : b.hi, condition ? a.nan : b.nan};
}

/// These two pass over NaN.
template <class V>
OPFUZZ_INLINE V lower_end(V a, V b) {
  return is_nan(b) ? a : lesser(a, b);
}
template <class V>
OPFUZZ_INLINE V upper_end(V a, V b) {
  return is_nan(b) ? a : greater(a, b);
}

template <class V>
OPFUZZ_INLINE Interval<V> hull(Interval<V> a, Interval<V> b) {
  return {lower_end(a.lo, b.lo), upper_end(a.hi, b.hi),
          is_nan(a.lo) || is_nan(b.lo) ? splat<V>(1) : greater(a.nan, b.nan)};
}

template <class V>
OPFUZZ_INLINE auto holds_zero(Interval<V> x) {
  return x.lo <= 0 && x.hi >= 0;
}

template <class V>
OPFUZZ_INLINE auto holds_infinity(Interval<V> x) {
  return x.lo == -kInfinity<V> || x.hi == kInfinity<V>;
}

/// True where the set has members of both signs, counting the sign of zero.
template <class V>
OPFUZZ_INLINE auto straddles_zero(Interval<V> x) {
  return holds_zero(x) && has_sign(x.lo) && !has_sign(x.hi);
}

template <class V>
OPFUZZ_INLINE Interval<V> negate(Interval<V> x) {
  return {-x.hi, -x.lo, x.nan};
}

template <class V>
OPFUZZ_INLINE Interval<V> absolute(Interval<V> x) {
  const V lo = magnitude(x.lo);
  const V hi = magnitude(x.hi);
  return {holds_zero(x) ? V{} : lesser(lo, hi), greater(lo, hi), x.nan};
}

/// Mends ends that became NaN because infinities of both signs met.
template <class V, class Mask>
OPFUZZ_INLINE Interval<V> after_addition(V lo, V hi, V nan, Mask infinities_meet) {
  return {is_nan(lo) ? hi : lo, is_nan(hi) ? lo : hi, infinities_meet ? splat<V>(1) : nan};
}

template <class V>
OPFUZZ_INLINE Interval<V> add(Interval<V> a, Interval<V> b) {
  return after_addition(a.lo + b.lo, a.hi + b.hi, greater(a.nan, b.nan),
                        is_nan(a.lo + b.hi) || is_nan(a.hi + b.lo));
}

/// Moves an end outward where its own addition lost a small term, which a kernel that rounds up or
/// down does not.
template <class V>
OPFUZZ_INLINE Interval<V> add_outward(Interval<V> a, Interval<V> b) {
  const auto nudge_down = [](V x, V y) {
    const V sum = x + y;
    const V from_y = sum - x;
    const V lost = (x - (sum - from_y)) + (y - from_y);
    return lost < 0 ? magnitude(sum) * std::numeric_limits<Scalar<V>>::epsilon() : V{};
  };
  const Interval<V> sum = add(a, b);
  return {sum.lo - nudge_down(a.lo, b.lo), -(-sum.hi - nudge_down(-a.hi, -b.hi)), sum.nan};
}

template <class V>
OPFUZZ_INLINE Interval<V> multiply(Interval<V> a, Interval<V> b) {
  const V p = a.lo * b.lo;
  const V q = a.lo * b.hi;
  const V r = a.hi * b.lo;
  const V s = a.hi * b.hi;
  const V lo = lower_end(lower_end(p, q), lower_end(r, s));
  const V hi = upper_end(upper_end(p, q), upper_end(r, s));
  // Zero times the whole line is NaN at all four corners, and zero between them.
  const auto zero_inside = is_nan(lo) && (a.hi - a.lo) + (b.hi - b.lo) == kInfinity<V>;
  // Zeros of both signs compare equal, so the ends above may have kept only one of them.
  const auto both_zeros =
      zero_inside || (lo == 0 && hi == 0 && (straddles_zero(a) || straddles_zero(b)));
  const auto invalid = (holds_zero(a) && holds_infinity(b)) || (holds_zero(b) && holds_infinity(a));
  return {both_zeros ? -V{} : lo, both_zeros ? V{} : hi,
          invalid ? splat<V>(1) : greater(a.nan, b.nan)};
}

template <class V>
OPFUZZ_INLINE Interval<V> square(Interval<V> x) {
  const Interval<V> size = absolute(x);
  return {size.lo * size.lo, size.hi * size.hi, x.nan};
}

template <class V>
OPFUZZ_INLINE Interval<V> reciprocal(Interval<V> x) {
  // An end at zero takes the sign of the other end.
  const V lo = x.lo == 0 && x.hi > 0 ? V{} : x.lo;
  const V hi = x.hi == 0 && x.lo < 0 ? -V{} : x.hi;
  const auto both_signs = straddles_zero(x);
  return {both_signs ? splat<V>(-kInfinity<V>) : 1 / hi,
          both_signs ? splat<V>(kInfinity<V>) : 1 / lo, x.nan};
}

/// NaN wins.
template <class V>
OPFUZZ_INLINE Interval<V> maximum(Interval<V> a, Interval<V> b) {
  return {is_nan(a.lo) ? a.lo : greater(a.lo, b.lo), is_nan(a.hi) ? a.hi : greater(a.hi, b.hi),
          greater(a.nan, b.nan)};
}

template <class V>
OPFUZZ_INLINE Interval<V> less(Interval<V> a, Interval<V> b) {
  return {flag<V>(a.hi < b.lo && a.nan + b.nan == 0), flag<V>(a.lo < b.hi), V{}};
}

template <class V>
OPFUZZ_INLINE Interval<V> select(Interval<V> condition, Interval<V> a, Interval<V> b) {
  const auto surely_false = condition.lo == 0 && condition.hi == 0 && condition.nan == 0;
  return choose(surely_false, b, choose(holds_zero(condition), hull(a, b), a));
}

/// An end at zero stands for both zeros.
template <class V>
OPFUZZ_INLINE Interval<V> with_both_zeros(Interval<V> x) {
  return {x.lo == 0 ? -V{} : x.lo, x.hi == 0 ? V{} : x.hi, x.nan};
}

/// An infinity stands for a huge number too.
template <class V>
OPFUZZ_INLINE Interval<V> with_limit(Interval<V> x, Scalar<V> huge) {
  return {lesser(splat<V>(huge), x.lo), greater(splat<V>(-huge), x.hi), x.nan};
}

/// For a function that never decreases.
template <class V, class Function>
OPFUZZ_INLINE Interval<V> map_ends(Interval<V> x, const Function& function) {
  return {function(x.lo), function(x.hi), x.nan};
}

}  // namespace opfuzz::oracle
