#pragma once

// A cheap inner bound: the reference, and a radius that lies inside the element's interval.
// Overflow, underflow and further forms only ever widen an interval, so they are left out.

#include "oracles/evaluation/plan.h"
#include "oracles/intervals/error_model.h"

namespace opfuzz::oracle {

/// What is known of all of a node's estimates before any is computed.
struct Spread {
  /// The relative error. Most steps only add to this, which costs nothing per element.
  double share = 0;
  bool has_radius = false;  ///< Whether each element has an absolute error of its own too.
  bool is_positive = false;

  bool is_scale_free = false;  ///< Zero, infinity or NaN, which no relative error moves.

  bool is_exact() const { return share == 0 && !has_radius; }
};

/// One relative error after another, on the side where they shrink a value.
inline double compound(double a, double b) {
  b = lesser(b, 1.0);
  return a + b - a * b;
}

/// An end is a difference of a middle and a radius, and is lost to their own rounding errors where
/// it is far smaller than both. This much of a radius is clear of those errors.
inline constexpr double kSureShareOfRadius = 1 - 0x1p-30;

/// A block of estimates. Each interval holds (middle +- radius) * (1 +- share), NaN included.
/// A radius that is NaN stands for none.
template <class V>
struct Estimates {
  Estimates(const Block<Scalar<V>>& block, const Spread& spread)
      : middles(block.lanes[0]), radii(block.lanes[1]), share(spread.share) {}

  OPFUZZ_INLINE V middle(int64_t i) const { return load<V>(middles + i); }
  OPFUZZ_INLINE V radius(int64_t i) const { return load<V>(radii + i); }
  /// How far the interval surely reaches on each side.
  OPFUZZ_INLINE V reach(int64_t i) const {
    const V size = lesser(magnitude(middle(i)), splat<V>(kHuge<V>));
    return radii == nullptr ? size * share
                            : size * share + radius(i) * ((1 - share) * kSureShareOfRadius);
  }
  OPFUZZ_INLINE Interval<V> interval(int64_t i) const {
    const V finite =
        radii == nullptr ? reach(i) : lesser(greater(reach(i), V{}), splat<V>(kHuge<V>));
    return {middle(i) - finite, middle(i) + finite, V{}};
  }

  const Scalar<V>* middles;
  const Scalar<V>* radii;
  Scalar<V> share;
};

/// Sets a lane to `rule(i)`, a vector at a time.
template <class Real, class Rule>
[[gnu::flatten, gnu::noinline]] void fill_lane(Real* to, int64_t count, const Rule rule) {
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; i += kWidth<decltype(rule(0))>) store(to + i, rule(i));
}

/// Less than the change in 1 / x, log x and e^x, and twice that in a root, for a change of `step`.
/// Both are relative, except at the logarithm's result and the exponential's argument.
template <class V>
OPFUZZ_INLINE V sure_change(V step) {
  step = lesser(splat<V>(0.5), step);
  return step * (1 - step);
}

/// Whether all values are zero, or so moderate that the format holds the product of any two.
inline bool are_moderate(const double* values, int64_t count, const Format& format) {
  using Bits = uint64_t __attribute__((vector_size(kVectorBytes)));
  // As integers, NaN is the largest, and subtracting one makes zero so too.
  Bits highest{};
  Bits lowest = ~Bits{};
  const auto add = [&](Doubles value) {
    const auto size = std::bit_cast<Bits>(magnitude(value));
    highest = greater(size, highest);
    lowest = lesser(size - 1, lowest);
  };
  int64_t i = 0;
  for (; i + kWidth<Doubles> <= count; i += kWidth<Doubles>) add(load<Doubles>(values + i));
  if (i < count) add(first_lanes(load<Doubles>(values + i), count - i, Doubles{}));
  return !any_lane(highest > std::bit_cast<uint64_t>(std::sqrt(format.max)) ||
                   lowest < std::bit_cast<uint64_t>(std::sqrt(format.min_normal)));
}

inline bool are_moderate(const long double* values, int64_t count, const Format& format) {
  return std::all_of(
      values, values + count,
      [low = std::sqrt(format.min_normal), high = std::sqrt(format.max)](long double value) {
        return value == 0 || (std::fabs(value) >= low && std::fabs(value) <= high);
      });
}

}  // namespace opfuzz::oracle
