#pragma once

// A cheap inner bound: arithmetic on a value and a radius, under the interval's own errors.

#include <opfuzz/oracles/error_model.h>

namespace opfuzz::oracle {

/// Every number within `radius` of `middle` is inside the interval, and the interval is not much
/// wider than that. Either is NaN where the estimate has given up.
struct Estimate {
  Doubles middle;
  Doubles radius;
};

template <class Mask>
OPFUZZ_INLINE Estimate only_if(Mask condition, Estimate x) {
  return {condition ? x.middle : splat<Doubles>(kNan<Doubles>), x.radius};
}

/// Gives up on what may overflow or flush, since the interval then grows by leaps.
OPFUZZ_INLINE Estimate only_in_range(Estimate x, double flush_below, double max) {
  const Doubles size = magnitude(x.middle);
  x = only_if(size + x.radius <= max, x);
  return flush_below == 0 ? x : only_if(size - x.radius >= flush_below || size + x.radius == 0, x);
}

/// The end nearer to zero gets the smaller error, so that is the one that both ends are sure of.
OPFUZZ_INLINE Estimate with_error(Estimate x, const Error<Doubles>& error) {
  const Doubles size = greater(Doubles{}, magnitude(x.middle) - x.radius);
  return {x.middle, x.radius + lesser(size_of_error(size, error), size)};
}

OPFUZZ_INLINE Estimate multiply(Estimate a, Estimate b) {
  const Doubles radius =
      (magnitude(a.middle) - a.radius) * b.radius + magnitude(b.middle) * a.radius;
  return {a.middle * b.middle, greater(Doubles{}, radius)};
}

/// The product of three before its last rounding. Whichever pair goes first is rounded, and an
/// underflow there is multiplied by the third.
OPFUZZ_INLINE Estimate product(Estimate a, Estimate b, Estimate c, const Rounding& rounding) {
  const Doubles x = magnitude(a.middle);
  const Doubles y = magnitude(b.middle);
  const Doubles z = magnitude(c.middle);
  const Doubles low = lesser(x, y);
  const Doubles high = greater(x, y);
  Error<Doubles> error = rounding_error<Doubles>(rounding);
  error.absolute *= greater(x - a.radius, greater(y - b.radius, greater(z - c.radius, Doubles{})));
  const Estimate result = with_error(multiply(multiply(a, b), c), error);
  const Doubles smallest_pair = low * lesser(high, z);
  const Estimate in_range = only_if(high * greater(low, z) <= rounding.format.max / 2, result);
  if (rounding.flush_below == 0) return in_range;
  return only_if(smallest_pair >= 2 * rounding.flush_below || smallest_pair == 0, in_range);
}

OPFUZZ_INLINE Estimate square(Estimate x) {
  const Doubles size = magnitude(x.middle);
  const Doubles inward = lesser(size, x.radius);
  return {size * size, inward * (2 * size - inward)};
}

OPFUZZ_INLINE Estimate reciprocal(Estimate x) {
  const Doubles middle = 1 / x.middle;
  const Doubles share = x.radius * magnitude(middle);
  return only_if(share <= 0.25, {middle, magnitude(middle) * share * (1 - share)});
}

/// A positive value that has overflowed has an interval that runs on to infinity. Its estimate
/// takes a radius too wide to pass as bounded, unless a reciprocal then makes all of it tiny.
OPFUZZ_INLINE Estimate past_overflow(Estimate x, double max) {
  const auto overflows = x.middle + x.radius > max;
  const Doubles floor = greater(x.middle, splat<Doubles>(max));
  return {overflows ? floor * 1.25 : x.middle, overflows ? floor / 4 : x.radius};
}

/// Gives up where the two forms disagree, since the interval then spans the gap.
OPFUZZ_INLINE Estimate either(Estimate a, Estimate b) {
  const Doubles gap = magnitude(a.middle - b.middle);
  return only_if(gap <= a.radius + b.radius, {a.middle, greater(a.radius, b.radius - gap)});
}

OPFUZZ_INLINE Interval<Doubles> as_interval(Estimate x) {
  return {x.middle - x.radius, x.middle + x.radius, Doubles{}};
}

OPFUZZ_INLINE Estimate as_estimate(Interval<Doubles> x) {
  const Doubles radius = (x.hi - x.lo) / 2;
  return only_if(x.nan == 0, {x.lo + radius, radius});
}

}  // namespace opfuzz::oracle
