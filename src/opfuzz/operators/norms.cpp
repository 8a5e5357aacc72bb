#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

AttributeSpec epsilons() {
  return attribute::real({1e-5F, 1e-6F, 1e-3F, 1e-5F, 1e-12F, 1}, 1e-4F, 0.1F);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(layer_norm, "x[outer..., inner...], scale[inner...], bias[inner...] -> y",
                (Int, axis, position()), (Real, epsilon, epsilons())) {
  op.summary = "Over axis and all later axes";
  op.dimension("inner").min_rank = 1;
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    const Dims axes = axes_from(x, attrs.axis);
    // The allowances are for kernels that fold the row into x * a + b.
    const Value centred = allow(x - mean(x, axes), {.roundings = 1});
    const Value y =
        rms_normalized(centred, scale, axes, attrs.epsilon) + allow(bias, {.roundings = 1});
    return with_scale(y, maximum(abs(scale), abs(bias)));
  });
}

OPFUZZ_OPERATOR(rms_norm, "x[outer..., inner...], scale[inner...] -> y", (Int, axis, position()),
                (Real, epsilon, epsilons())) {
  op.summary = "Over axis and all later axes";
  op.dimension("inner").min_rank = 1;
  op.formula([](const Value& x, const Value& scale, const auto& attrs) {
    return rms_normalized(x, scale, axes_from(x, attrs.axis), attrs.epsilon);
  });
}
