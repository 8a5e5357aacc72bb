#include <opfuzz/core/value_reductions.h>
#include <opfuzz/operators/building_blocks.h>

#include <numbers>

namespace opfuzz {

Value intermediate(const Value& x) {
  if (!x.numerics().stored_intermediates) return x;
  const DType dtype =
      is_float(x.result_dtype()) ? x.result_dtype() : x.formula().call->inputs[0].dtype;
  return is_float(dtype) ? with_scale(stored_as(dtype, x), scale_of(x)) : x;
}

Value contract_then_add(const Value& a, const Value& b, const Value& addend) {
  const Value fused = contract(a, b, addend);
  if (!addend.present() || !a.numerics().stored_intermediates) return fused;
  return with_scale(any_of(fused, intermediate(contract(a, b)) + addend), scale_of(fused));
}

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
    : peak(max(x, axes)), shifted(x - peak) {
  // Kernels that use exp2 scale the argument by a rounded log2(e).
  const Value argument = allow(shifted, {.roundings = 2});
  terms = intermediate(exp(argument));
  weights = intermediate(shifted_exp(argument, x));
  // The maximum changes at most once for each term that counts, and never in a row of equals.
  const CountedSum sum = counted_sum(weights, axes);
  rescalings = sum.roundings;
  total = intermediate(allow(sum.total, {.roundings = 1, .calls = 1}, rescalings));
}

RmsParts::RmsParts(const Value& numerator, const Value& x, const Value& scale, const Dims& axes,
                   double epsilon)
    : mean_square(mean(square(x), axes)) {
  const Value spread = mean_square + epsilon;
  inverse = any_of(rsqrt(spread), 1 / sqrt(spread));
  if (x.numerics().follows(kRoundedNorm)) {
    result = cast(x.result_dtype(), numerator * inverse) * scale;
    return;
  }
  result = product(numerator, inverse, scale);
  if (x.numerics().stored_intermediates)
    result = any_of(result, intermediate(numerator * inverse) * scale);
}

Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon) {
  const RmsParts parts(x, scale, axes, epsilon);
  return unless_overflow(parts.result, parts.mean_square);
}

}  // namespace opfuzz
