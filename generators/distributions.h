#pragma once

#include <opfuzz/generators/values.h>

#include "generators/value_writer.h"

namespace opfuzz {

/// f16 ends below this, and every wider type far above.
inline constexpr double kNarrowRange = 1e6;

/// How a formula uses its inputs, as far as the choice of values depends on it.
struct ValueUse {
  /// Values that are only looked at one by one.
  explicit ValueUse(DType dtype);
  ValueUse(const Target& target, const Formula& formula);

  bool only_moves = false;
  bool reduces = false;
  bool adds = false;        ///< Some reduction is a sum, a mean or a contraction.
  bool multiplies = false;  ///< The terms are products of inputs.
  bool exponentiates = false;
  /// Extreme values would leave so many elements unbounded that only smaller calls are full of
  /// them.
  /// A large backward pass, which bounds nothing at ties, in flat rows or outside its domain.
  bool stays_smooth = false;
  bool stays_tame = false;
  bool can_be_exact = false;  ///< The terms are inputs, or products of two, as they are.
  int64_t length = 0;         ///< Of the longest sum.
  double step_error = 0;      ///< Of all allowances, relatively, where every term counts.
  double sum_error = 0;       ///< The longest sum's error, relative to its terms' magnitudes.
  Format compute;
  Format accumulate;
  Format result;

  /// Whether rounding alone leaves the results unbounded, if every term counts.
  bool is_loose() const { return adds && !can_be_exact && sum_error + step_error > 0.05; }
  /// Sums of products are exponentiated, so their absolute error becomes a relative one.
  bool has_scores() const { return multiplies && exponentiates; }
};

/// Both ends are included.
inline Distribution whole_between(double low, double high) {
  return {.low = low, .high = high + 1, .whole = true};
}

ValueClass draw_value_class(Choices& choices, const ValueUse& use, DType dtype);

Distribution draw_distribution(Choices& choices, ValueClass value_class, const ValueUse& use,
                               const ValueWriter& writer, const ValueHint& hint);

}  // namespace opfuzz
