#pragma once

// From a formula's last step to the stored values that pass.

#include "oracles/intervals/conversions.h"
#include "oracles/intervals/sums.h"

namespace opfuzz::oracle {

/// How one output is stored and compared.
template <class V>
struct Store {
  const Arithmetic& arithmetic;
  Detours detours;
  bool checks_zero_sign;
  /// What an integer output holds.
  Interval<V> integers =
      is_float(arithmetic.output) ? Interval<V>{} : interval_of<V>(range_of(arithmetic.output));
};

/// Stored values from `lo` to `hi`, and the specials that `flags` adds (see kMayBeNan).
template <class V>
struct Accepted {
  V lo;
  V hi;
  V flags;

  OPFUZZ_INLINE auto overflows_down() const { return flags >= kMayOverflowDown; }
  OPFUZZ_INLINE auto overflows_up() const {
    return flags - flag<V>(overflows_down()) * kMayOverflowDown >= kMayOverflowUp;
  }
  OPFUZZ_INLINE auto may_be_nan() const {
    return is_nan(lo) || multiple_below(flags, splat<V>(2)) != flags;
  }
  /// The sign of zero is checked where one zero alone is accepted.
  OPFUZZ_INLINE auto is_signed_zero() const {
    return lo == 0 && hi == 0 && has_sign(lo) == has_sign(hi);
  }

  OPFUZZ_INLINE auto in_range(V actual, bool checks_zero_sign) const {
    const auto inside = actual >= lo && actual <= hi;
    if (!checks_zero_sign) return inside;
    return inside && !(is_signed_zero() && has_sign(lo) != has_sign(actual));
  }
  OPFUZZ_INLINE auto admits(V actual, bool checks_zero_sign) const {
    return in_range(actual, checks_zero_sign) || (is_nan(actual) && may_be_nan()) ||
           (actual == kInfinity<V> && overflows_up()) ||
           (actual == -kInfinity<V> && overflows_down());
  }

  /// One value, or no NaN and at most a quarter of the scale or twice the smallest normal wide.
  OPFUZZ_INLINE auto is_bounded(V scale, DType dtype) const {
    const V least_width = splat<V>(is_float(dtype) ? 2 * format_of(dtype).min_normal : 0);
    const V size = greater(magnitude(scale), lesser(magnitude(lo), magnitude(hi)));
    const V width = hi - lo;
    const auto one_infinity = (lo == kInfinity<V> && flags == kMayOverflowUp) ||
                              (hi == -kInfinity<V> && flags == kMayOverflowDown);
    const auto narrow = width < kInfinity<V> && width <= greater(size / 4, least_width);
    return is_nan(lo) || one_infinity || (flags == 0 && (lo == hi || narrow));
  }
};

template <class V>
OPFUZZ_INLINE Interval<V> within_tolerance(Interval<V> expected, const Numerics& numerics,
                                           DType dtype) {
  const double steps = is_float(dtype) ? 0 : numerics.qtol.value_or(0);
  const auto slack = [&](V end) {
    const V size = magnitude(end);
    return size < kInfinity<V>
               ? size * numerics.rtol.value_or(0) + numerics.atol.value_or(0) + steps
               : V{};
  };
  return {expected.lo - slack(expected.lo), expected.hi + slack(expected.hi), V{}};
}

template <class V>
OPFUZZ_INLINE Accepted<V> accepted(Interval<V> x, const Store<V>& store) {
  const Arithmetic& arithmetic = store.arithmetic;
  const Numerics& numerics = arithmetic.numerics;
  const DType dtype = arithmetic.output;
  if (is_float(dtype)) {
    const double below = arithmetic.flush_on_store(dtype);
    x = rounded_to_format(flushed(x, below), format_of(dtype), arithmetic, store.detours);
  } else {
    // Lowering has made the values whole, and rounding errors have widened only their interval.
    const V one = splat<V>(1);
    const Interval<V> whole{multiple_above(x.lo, one), multiple_below(x.hi, one), x.nan};
    x = choose(may_not_fit(whole, store.integers), anything<V>(), whole);
  }
  if (numerics.has_fixed_tolerance()) {
    x = choose(x.nan != 0, x, within_tolerance(x, numerics, dtype));
  }
  if (numerics.nan_unspecified) {
    // The kernel's own overflow or flush can make the NaN that it then loses.
    x = choose(Accepted<V>{x.lo, x.hi, x.nan}.may_be_nan(), anything<V>(), x);
  }
  if (numerics.infinity_unspecified) {
    x = choose(holds_infinity(x) || x.nan >= kMayOverflowUp, anything<V>(), x);
  }
  return {x.lo, x.hi, x.nan};
}

}  // namespace opfuzz::oracle
