#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

AttributeSpec epsilons() {
  return attribute::real({1e-5F, 1e-6F, 1e-3F, 1e-5F, 1e-12F, 1}, 1e-4F, 0.1F);
}

void take_rows(OperatorDraft& op) {
  op.dimension("inner").min_rank = 1;
  op.conventions = {RmsParts::kRoundedNorm};
}

/// `standardized`, on x as [batch, channels..., places]. `channels` is the shape that the scale and
/// the bias then have.
Value normalized_planes(const Value& x, const Value& scale, const Value& bias,
                        const Shape& channels, const Dims& axes, double epsilon) {
  const Value planes =
      reshape(x, Shape{x.shape(0)} + channels.with(-1, x.shape().range(2, x.rank()).product()));
  return reshape(
      standardized(planes, reshape(scale, channels), reshape(bias, channels), axes, epsilon),
      x.shape());
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(layer_norm, "x[outer..., inner...], scale[inner...], bias[inner...] -> y",
                (Int, axis, position()), (Real, epsilon, epsilons())) {
  op.summary = "Over axis and all later axes";
  take_rows(op);
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    return standardized(x, scale, bias, axes_from(x, attrs.axis), attrs.epsilon);
  });
}

OPFUZZ_OPERATOR(rms_norm, "x[outer..., inner...], scale[inner...] -> y", (Int, axis, position()),
                (Real, epsilon, epsilons())) {
  op.summary = "Over axis and all later axes";
  take_rows(op);
  op.formula([](const Value& x, const Value& scale, const auto& attrs) {
    return rms_normalized(x, scale, axes_from(x, attrs.axis), attrs.epsilon);
  });
}

OPFUZZ_OPERATOR(layer_norm_stats,
                "x[outer..., inner...], scale[inner...], bias[inner...] -> y, mean[outer...]: "
                "statistic, rstd[outer...]: statistic",
                (Int, axis, position()), (Real, epsilon, epsilons())) {
  op.summary = "layer_norm, and what it saves for its backward pass";
  take_rows(op);
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    const Dims axes = axes_from(x, attrs.axis);
    const auto [y, centre, inverse] = standard_norm_parts(x, scale, bias, axes, attrs.epsilon);
    return std::array{y, squeeze(centre, axes), squeeze(inverse, axes)};
  });
}

OPFUZZ_OPERATOR(rms_norm_stats,
                "x[outer..., inner...], scale[inner...] -> y, rstd[outer...]: statistic",
                (Int, axis, position()), (Real, epsilon, epsilons())) {
  op.summary = "rms_norm, and what it saves for its backward pass";
  take_rows(op);
  op.formula([](const Value& x, const Value& scale, const auto& attrs) {
    const Dims axes = axes_from(x, attrs.axis);
    const Normalized parts = rms_norm_parts(x, scale, axes, attrs.epsilon);
    return std::array{parts.result, squeeze(parts.inverse, axes)};
  });
}

OPFUZZ_OPERATOR(group_norm,
                "x[n, num_groups*c, space...], scale[num_groups*c], bias[num_groups*c] -> y",
                (Int, num_groups, dimension()), (Real, epsilon, epsilons())) {
  op.summary = "Over each group of channels of each item";
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    const Shape channels{attrs.num_groups, x.shape(1) / attrs.num_groups, 1};
    return normalized_planes(x, scale, bias, channels, {2, 3}, attrs.epsilon);
  });
}

OPFUZZ_OPERATOR(instance_norm, "x[n, c, space...], scale[c], bias[c] -> y",
                (Real, epsilon, epsilons())) {
  op.summary = "Over each channel of each item";
  op.dimension("space").min_rank = 1;
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    if (!x.formula().keeps_gradients || !x.numerics().stored_intermediates)
      return normalized_planes(x, scale, bias, {x.shape(1), 1}, {2}, attrs.epsilon);
    // PyTorch repeats the scale and the bias for each item, and so stores each item's gradient.
    const Shape items = x.shape().range(0, 2);
    const auto repeated = [&](const Value& each) {
      return intermediate(broadcast_to(each, items));
    };
    const Value planes = reshape(x, Shape{1, items.product()} + x.shape().range(2, x.rank()));
    return reshape(normalized_planes(planes, repeated(scale), repeated(bias), {items.product(), 1},
                                     {2}, attrs.epsilon),
                   x.shape());
  });
}

OPFUZZ_OPERATOR(batch_norm_training, "x[n, c, space...], scale[c], bias[c] -> y",
                (Real, epsilon, epsilons())) {
  op.summary = "Over each channel of the whole batch";
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    return normalized_planes(x, scale, bias, {x.shape(1), 1}, {0, 2}, attrs.epsilon);
  });
}

OPFUZZ_OPERATOR(batch_norm, "x[n, c, space...], scale[c], bias[c], mean[c], variance[c] -> y",
                (Real, epsilon, epsilons())) {
  op.summary = "(x - mean) / sqrt(variance + epsilon) * scale + bias, for each channel";
  op.hint("variance") = {.low = 0};
  op.formula(
      [](const Value& x, Value scale, Value bias, Value mean, Value variance, const auto& attrs) {
        for (Value* channels : {&scale, &bias, &mean, &variance})
          *channels = reshape(*channels, Shape{x.shape(1)} + Shape::filled(x.rank() - 2, 1));
        const Value spread = variance + attrs.epsilon;
        const Value inverse = intermediate(any_of(rsqrt(spread), 1 / sqrt(spread)));
        const Value plain = intermediate(product(intermediate(x - mean), inverse, scale)) + bias;
        // Most kernels fold each channel into x * a + b.
        const Value shift = product(mean, inverse, scale);
        const Value folded = x * (inverse * scale) + (bias - shift);
        const Value y = with_scale(any_of(plain, folded), maximum(abs(shift), abs(bias)));
        if (x.size() > 0) return y;
        // With no terms, a kernel may or may not multiply its sums by the channel's factors.
        return with_gradient(y, {scale, mean, variance}, [=](const Value&, const Value&) {
          return std::vector(3, any_of(0.0, 0.0 * shift * inverse * inverse));
        });
      });
}

OPFUZZ_OPERATOR(l2_normalize, "x[dims...] -> y", (Int, axis, axis()),
                (Real, epsilon, real({1e-12F, 1e-6F, 1e-12F, 1}, 1e-4F, 0.1F))) {
  op.summary = "x / max(its length along axis, epsilon)";
  op.formula([](const Value& x, const auto& attrs) {
    const Value squares = sum(square(x), {attrs.axis});
    const Value clipped = maximum(squares, attrs.epsilon * attrs.epsilon);
    const Value length = any_of(sqrt(clipped), maximum(intermediate(sqrt(squares)), attrs.epsilon));
    const Value inverse = any_of(1 / intermediate(length), rsqrt(clipped));
    return with_gradient(x * inverse, {x}, [=](const Value& g, const Value& y) {
      const Value excess = intermediate(sqrt(squares)) - attrs.epsilon;
      const Value along = y * sum(g * y, {attrs.axis}) * slope_by_sign(excess, 0.0, 1.0);
      // A kernel may leave that term out for a short row, or multiply it by zero.
      return std::vector{inverse * (g - any_of(along, select(excess > 0, along, 0.0)))};
    });
  });
}
