#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

/// A gated operator on the two halves of each row.
Value of_halves(std::string_view gated, const Value& x, std::vector<Attribute> attributes) {
  const int64_t half = x.shape(-1) / 2;
  const std::array halves{slice(x, -1, {0, half, 1}), slice(x, -1, {half, half, 1})};
  return built_in_operator(gated).apply(halves, std::move(attributes), x.result_dtype())[0];
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(add_rms_norm, "x[rows..., n], residual[rows..., n], scale[n] -> y, sum",
                (Real, epsilon, real({1e-5F, 1e-6F, 1e-3F, 1e-12F, 1}, 1e-4F, 0.1F))) {
  op.summary = "sum = x + residual, and y is its rms_norm along the last axis";
  op.conventions = {RmsParts::kRoundedNorm};
  op.formula([](const Value& x, const Value& residual, const Value& scale, const auto& attrs) {
    const Value total = kept_exact(x + residual);
    // A kernel may normalise the sum as it computed it, or as it stored it.
    const Value kept = any_of(total, cast(x.result_dtype(), total));
    return std::array{rms_normalized(kept, scale, {-1}, attrs.epsilon), total};
  });
}

OPFUZZ_OPERATOR(silu_and_mul, "x[rows..., 2*n] -> y[rows..., n]") {
  op.summary = "swiglu of the first half of each row with the second";
  op.formula([](const Value& x) { return of_halves("swiglu", x, {}); });
}

OPFUZZ_OPERATOR(gelu_and_mul, "x[rows..., 2*n] -> y[rows..., n]",
                (Text, approximate, text({"none", "tanh"}))) {
  op.summary = "geglu of the first half of each row with the second";
  op.formula([](const Value& x, const auto& attrs) {
    return of_halves("geglu", x, {{.text = std::string(attrs.approximate)}});
  });
}
