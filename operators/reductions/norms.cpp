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
  op.conventions = {RmsParts::kRoundedNorm};
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    return standardized(x, scale, bias, axes_from(x, attrs.axis), attrs.epsilon);
  });
}

OPFUZZ_OPERATOR(rms_norm, "x[outer..., inner...], scale[inner...] -> y", (Int, axis, position()),
                (Real, epsilon, epsilons())) {
  op.summary = "Over axis and all later axes";
  op.dimension("inner").min_rank = 1;
  op.conventions = {RmsParts::kRoundedNorm};
  op.formula([](const Value& x, const Value& scale, const auto& attrs) {
    return rms_normalized(x, scale, axes_from(x, attrs.axis), attrs.epsilon);
  });
}
