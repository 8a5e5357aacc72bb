#include <opfuzz/core/value_reductions.h>
#include <opfuzz/operators/building_blocks.h>

namespace opfuzz {

Value sigmoid(const Value& x) {
  // The second form differs from the first by one rounding, and by exp's error near zero.
  return declared("sigmoid", allow(1 / (1 + exp(-x)), {.roundings = 1, .is_result = true}));
}

SoftmaxParts::SoftmaxParts(const Value& x, const Dims& axes) : SoftmaxParts(x, axes, max(x, axes)) {}

SoftmaxParts::SoftmaxParts(const Value& x, const Dims& axes, const Value& peak)
    : shifted(x - peak),
      // Kernels that use exp2 scale the argument by a rounded log2(e).
      terms(exp(allow(shifted, {.roundings = 2}))) {
  const int64_t length = x.shape().permuted(axes).product();
  total = allow(sum(terms, axes), {.roundings = length, .calls = length});
}

Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon) {
  const Value mean_square = mean(square(x), axes);
  const Value spread = mean_square + epsilon;
  return unless_overflow(product(x, any_of(rsqrt(spread), 1 / sqrt(spread)), scale), mean_square);
}

}  // namespace opfuzz
