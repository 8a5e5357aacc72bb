// The factors by which activations scale their argument.

#include <opfuzz/operators/building_blocks.h>

#include <numbers>

namespace opfuzz {
namespace {

constexpr long double kCubic = 0.044715L;
constexpr long double kRootOfTwoOverPi =
    std::numbers::sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double>;

Value tanh_of_cubic(const Value& x) {
  // The allowance is for the other ways to arrange the cubic and to fold its constants.
  return tanh(kRootOfTwoOverPi * allow(x + kCubic * (square(x) * x), {.roundings = 2}));
}

Value gate_slope(const Value& x, bool uses_tanh) {
  // Kernels may square x / sqrt(2), whose constant is rounded too.
  if (!uses_tanh)
    return kRootOfTwoOverPi / 2 * exp(-0.5 * intermediate(allow(square(x), {.roundings = 4})));
  const Value t = tanh_of_cubic(x);
  return kRootOfTwoOverPi / 2 * (1 - t * t) * (1 + 3 * kCubic * x * x);
}

}  // namespace

Value sigmoid(const Value& x) {
  // The second form differs from the first by one rounding, and by exp's error near zero.
  const Value y =
      declared("sigmoid", allow(1 / (1 + exp(-x)), {.roundings = 1, .is_result = true}), x);
  return with_derivative(y, x, [](const Value& stored) { return stored * (1 - stored); });
}

Value gelu_gate(const Value& x, bool uses_tanh) {
  const Value odd = uses_tanh ? tanh_of_cubic(x) : erf(x / std::numbers::sqrt2_v<long double>);
  return with_derivative(0.5 * (1 + odd), x, [=] { return gate_slope(x, uses_tanh); });
}

Value slope_by_sign(const Value& x, const Value& below, const Value& above) {
  const Value at_zero = any_of(select(x < 0, above, below), above);
  return select(x < 0, below, select(x > 0, above, select(is_nan(x), unspecified(x), at_zero)));
}

Value silu_slope(const Value& x) {
  const Value share = intermediate(sigmoid(x));
  return declared("silu", share * (1 + x * (1 - share)), x);
}

Value gelu_slope(const Value& x, bool uses_tanh) {
  return declared("gelu", gelu_gate(x, uses_tanh) + x * gate_slope(x, uses_tanh), x);
}

}  // namespace opfuzz
