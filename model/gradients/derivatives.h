#pragma once

// The derivatives of element-wise steps, in the forms that kernels use, and what passes at kinks.

#include <opfuzz/core/value.h>

namespace opfuzz::gradients {

/// How the forward pass may have stored a value.
struct Storage {
  std::optional<DType> dtype;
  /// It is one of several passes over memory, and then so is each step of its derivative.
  bool is_between_passes = false;
};

/// Of a step on one operand `x`, whose result is `y`.
Value derivative(const Node& node, const Value& x, const Value& y, const Storage& storage);
Value derivative_by_base(const Value& base, const Value& exponent, const Storage& storage);
Value derivative_by_exponent(const Value& base, const Value& exponent, const Value& y,
                             const Storage& storage);

/// Of atan2(y, x), by y and by x.
std::pair<Value, Value> derivatives_of_angle(const Value& y, const Value& x,
                                             const Storage& storage);

/// Any number between two constants, in the shape of `like`. The first is the reference.
Value either(const Value& like, const Value& first, const Value& second);
/// 1 where neither is less than the other.
Value are_tied(const Value& a, const Value& b);
/// Anything passes where the condition holds, which it must do only beside extreme values. Unlike a
/// choice of `unspecified`, it costs the oracle nothing on ordinary ones.
Value free_where(const Value& condition, const Value& gradient);
/// Comparisons decide a piecewise derivative, and kernels differ in how those treat a NaN.
Value unless_nan(const Value& gradient, const Value& x);
/// 1 for the element that gives a row its maximum or minimum. Among ties it is anything up to 1.
Value holds_extreme(const Node& reduction, const Value& x, const Value& extreme);

}  // namespace opfuzz::gradients
