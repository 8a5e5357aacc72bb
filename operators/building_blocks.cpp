#include <opfuzz/core/value_reductions.h>
#include <opfuzz/operators/building_blocks.h>

#include <numbers>

namespace opfuzz {

Value sigmoid(const Value& x) {
  // The second form differs from the first by one rounding, and by exp's error near zero.
  return declared("sigmoid", allow(1 / (1 + exp(-x)), {.roundings = 1, .is_result = true}), x);
}

Value gelu_gate(const Value& x, bool uses_tanh) {
  using std::numbers::sqrt2_v;
  if (!uses_tanh) return 0.5 * (1 + erf(x / sqrt2_v<long double>));
  // The allowance is for the other ways to arrange the cubic and to fold its constants.
  const Value cubic = allow(x + 0.044715L * (square(x) * x), {.roundings = 2});
  return 0.5 * (1 + tanh(sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double> * cubic));
}

SoftmaxParts::SoftmaxParts(const Value& x, const Dims& axes)
    : peak(max(x, axes)),
      shifted(x - peak),
      // Kernels that use exp2 scale the argument by a rounded log2(e).
      terms(exp(allow(shifted, {.roundings = 2}))) {
  const int64_t length = x.shape().permuted(axes).product();
  total = allow(sum(terms, axes), {.roundings = length, .calls = length});
}

RmsParts::RmsParts(const Value& x, const Value& scale, const Dims& axes, double epsilon)
    : mean_square(mean(square(x), axes)) {
  const Value spread = mean_square + epsilon;
  inverse = any_of(rsqrt(spread), 1 / sqrt(spread));
  result = product(x, inverse, scale);
}

Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon) {
  const RmsParts parts(x, scale, axes, epsilon);
  return unless_overflow(parts.result, parts.mean_square);
}

}  // namespace opfuzz
