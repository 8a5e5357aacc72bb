#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

namespace opfuzz {
namespace {

AttributeSpec epsilons() {
  return attribute::real({1e-5F, 1e-6F, 1e-3F, 1e-5F, 1e-12F, 1}, 1e-4F, 0.1F);
}

const Format& wide_format(const Value& x) {
  return format_of(x.result_dtype() == DType::f64 ? DType::f64 : DType::f32);
}

/// Zero, give or take what two products with `scale` lose if each is rounded as a subnormal.
Value underflow_of_two_products(const Value& scale) {
  const Value tiny = minimum(abs(scale), wide_format(scale).min_normal);
  return allow(tiny, {.roundings = 2}) - tiny;
}

/// Overflows where the squares may. Merging two partial variances in f32 or f64 multiplies a
/// squared difference by both counts, which comes to at most n^2 times the mean square.
Value merged_squares(const Value& mean_square, int64_t count) {
  const auto n = static_cast<double>(count);
  const double most = wide_format(mean_square).max / std::max(n * n, 1.0);
  return any_of(mean_square, select(mean_square > most, HUGE_VAL, mean_square));
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(layer_norm, "x[outer..., inner...], scale[inner...], bias[inner...] -> y",
                (Int, axis, position()), (Real, epsilon, epsilons())) {
  op.summary = "Over axis and all later axes";
  op.dimension("inner").min_rank = 1;
  op.conventions = {RmsParts::kRoundedNorm};
  op.formula([](const Value& x, const Value& scale, const Value& bias, const auto& attrs) {
    const Dims axes = axes_from(x, attrs.axis);
    // The further roundings are for kernels that fold the row into x * a + b.
    const Value centre = mean(x, axes);
    const Value folded_x = allow(x - allow(centre, {.roundings = 3}), {.roundings = 1});
    const RmsParts parts(folded_x, x - centre, scale, axes, attrs.epsilon);
    const Value y =
        intermediate(parts.result) + any_of(bias, bias + underflow_of_two_products(scale));
    // There a, x * a and b may overflow too. No x is over sqrt(n) deviations from the mean.
    const Value row_factor = (abs(centre) + 1) * parts.inverse + std::sqrt(scale.size());
    const Value folded =
        row_factor * (abs(limit(scale)) + select(abs(bias) < HUGE_VAL, abs(bias), 0));
    return with_scale(unless_overflow(unless_overflow(y, folded),
                                      merged_squares(parts.mean_square, scale.size())),
                      maximum(abs(scale), abs(bias)));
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
