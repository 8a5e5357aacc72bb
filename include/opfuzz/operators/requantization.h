#pragma once

// From an integer total to a quantized result, under the kernel's `requantize` scheme.
// docs/quantization.md derives the bounds.

#include <opfuzz/core/value.h>

#include <vector>

namespace opfuzz {

/// An input that is a scale, or a tensor that the operator has worked out. Throws InvalidCase
/// unless each element is from 2^-40 to 2^40.
struct Scale {
  /// `shape` has the input's elements, and broadcasts to the totals.
  Scale(const Value& input, const Shape& shape);
  Scale(const Value& input) : Scale(input, input.shape()) {}
  Scale() = default;
  static Scale constant(double value) {
    Scale scale;
    scale.values = {value};
    return scale;
  }

  bool has_powers_of_two() const;
  /// Of a scale for the whole tensor.
  double only_value() const { return values.empty() ? 1 : values[0]; }

  Shape shape;
  std::vector<double> values;  ///< Empty while the case is being generated.
};

struct Totals {
  Value exact;         ///< Integers. A sum must be cast to i64, or it counts as one of floats.
  double largest = 0;  ///< No partial sum is larger in magnitude.
  /// If present: a kernel that works in floats may err by a rounding of this much, as where it adds
  /// a bias that it has scaled on its own.
  Value cancelled{};
};

/// totals * factors / divisors, rounded, plus `zero_point`. It is not yet saturated. A total that
/// 32 bits do not hold may give any result.
Value requantized(const Totals& totals, const std::vector<Scale>& factors,
                  const std::vector<Scale>& divisors, const Value& zero_point);

/// Rounds real `steps` as the scheme does, and adds `zero_point`. With `is_exact`, every kernel has
/// the very same steps, and so a tie must go the scheme's way. A kernel's steps may otherwise be
/// off by `slack`, beyond their own interval.
Value rounded_steps(const Value& steps, const Value& zero_point, bool is_exact,
                    const Value& slack = 0);

/// The unit roundoff of the kernel's float arithmetic.
double compute_roundoff(const Value& x);
bool is_fixed_point(const Value& x);
/// What a multiplier may be off by under `multiplier_fraction_bits`, or 0.
double short_multiplier_error(const Value& x);

/// Saturates to the result's type, and applies the fused clamp.
Value saturated(const Value& levels, double min, double max);

}  // namespace opfuzz
