#pragma once

// Conversions that must happen, at a `cast` and at the store. Those that only may are in
// error_model.h.

#include "oracles/integers/integer_ranges.h"
#include "oracles/intervals/error_model.h"

namespace opfuzz::oracle {

/// Rounds the two ends, which is exact since rounding is monotonic. A whole ULP of slack would pass
/// a conversion that truncates.
template <class V>
OPFUZZ_INLINE Interval<V> rounded_to_format(Interval<V> x, const Format& format,
                                            const Arithmetic& arithmetic, Detours detours) {
  if (arithmetic.compute.directed && !arithmetic.exact) {
    x = {rounded_down(x.lo, format), -rounded_down(-x.hi, format), x.nan};
  } else {
    const auto may_round_to = [&](const Format& between) {
      x = {lesser(nearest(x.lo, between), x.lo), greater(nearest(x.hi, between), x.hi), x.nan};
    };
    if (detours.through_f32) may_round_to(format_of(DType::f32));
    if (detours.through_compute) may_round_to(arithmetic.compute.format);
    x = map_ends(x, [&](V end) { return nearest(end, format); });
  }
  if (format.has_infinity) return x;
  const V max = splat<V>(format.max);
  const Interval<V> finite{greater(-max, x.lo), lesser(max, x.hi),
                           holds_infinity(x) ? splat<V>(1) : x.nan};
  return choose(finite.lo > finite.hi, point(splat<V>(kNan<V>)), finite);
}

template <class V>
OPFUZZ_INLINE V truncated(V value) {
  return with_sign(multiple_below(magnitude(value), splat<V>(1)), value);
}

template <class V>
OPFUZZ_INLINE Interval<V> interval_of(IntegerRange range) {
  return {splat<V>(static_cast<Scalar<V>>(range.lo)), splat<V>(static_cast<Scalar<V>>(range.hi)),
          V{}};
}

/// Whether a set of whole numbers may hold NaN, or one that an integer type does not. C leaves
/// that conversion undefined, and processors differ.
template <class V>
OPFUZZ_INLINE auto may_not_fit(Interval<V> whole, Interval<V> type) {
  return !(whole.lo >= type.lo && whole.hi <= type.hi && whole.nan == 0);
}

/// A real, truncated to the integer type whose values `type` holds.
template <class V>
OPFUZZ_INLINE Interval<V> converted_to_integer(Interval<V> x, Interval<V> type, bool saturates) {
  // Adding zero clears the sign of a zero, which integers do not have.
  x = map_ends(x, [](V end) { return truncated(end) + V{}; });
  if (saturates) x = map_ends(x, [&](V end) { return lesser(type.hi, greater(type.lo, end)); });
  return choose(may_not_fit(x, type), type, x);
}

}  // namespace opfuzz::oracle
