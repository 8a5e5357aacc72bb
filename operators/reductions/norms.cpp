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
