#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

namespace opfuzz {
namespace {

Value applied(std::string_view name, const Value& x, std::vector<Attribute> attributes = {}) {
  return built_in_operator(name).apply({&x, 1}, std::move(attributes), x.result_dtype())[0];
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(prelu, "x[dims...], slope[~dims...] -> y") {
  op.summary = "slope * x below zero";
  op.formula([](const Value& x, const Value& slope) {
    // The second form is PyTorch's definition. It differs only where the slope is not finite.
    const Value y = any_of(select(x < 0, slope * x, x), select(x < 0, slope * x, x + slope * 0));
    return with_gradient(y, {x, slope}, [=](const Value& g, const Value&) {
      // Likewise, oneDNN multiplies by masks in place of branches.
      return std::vector{g * slope_by_sign(x, slope, any_of(1.0, 1 + slope * 0)),
                         select(x < 0, intermediate(g * x), any_of(0.0, 0.0 * (g * x)))};
    });
  });
}

OPFUZZ_OPERATOR(selu, "x[dims...] -> y", (Real, alpha, real({1.67326319F, 1, 2}, 0.1F, 3)),
                (Real, gamma, real({1.05070102F, 1, 3}, 0.1F, 3))) {
  op.summary = "gamma * elu(x, alpha)";
  op.formula([](const Value& x, const auto& attrs) {
    const Value elu = applied("elu", x, {{.real = attrs.alpha}});
    // ONNX writes it as alpha * e^x - alpha.
    const Value expanded = select(x > 0, x, attrs.alpha * exp(x) - attrs.alpha);
    const Value y = attrs.gamma * intermediate(any_of(elu, expanded));
    return with_scale(declared("selu", y, x), attrs.gamma * scale_of(elu));
  });
}

OPFUZZ_OPERATOR(hardsigmoid, "x[dims...] -> y",
                (Real, alpha, real({0.5F, 0.2F, 1.0F / 6}, 0.05F, 2)),
                (Real, beta, real({0.5F, 0.6F, 0}, 0, 1))) {
  op.summary = "clip(alpha * x + beta, 0, 1)";
  op.formula([](const Value& x, const auto& attrs) {
    // The allowance is for relu6(x + 3) / 6, which rounds the sum and then scales it.
    return with_scale(clamp(allow(attrs.alpha * x + attrs.beta, {.roundings = 2}), 0, 1),
                      attrs.beta);
  });
}

OPFUZZ_OPERATOR(softsign, "x[dims...] -> y") {
  op.summary = "x / (1 + |x|)";
  op.formula([](const Value& x) {
    const Value y = x / intermediate(1 + abs(x));
    // At an infinity the formula gives NaN, and the limit is 1 or -1.
    return any_of(y, select(abs(x) < HUGE_VAL, y, clamp(x, -1, 1)));
  });
}

OPFUZZ_OPERATOR(log_sigmoid, "x[dims...] -> y") {
  op.summary = "-softplus(-x)";
  op.formula([](const Value& x) { return declared("log_sigmoid", -applied("softplus", -x), x); });
}

OPFUZZ_OPERATOR(mish, "x[dims...] -> y") {
  op.summary = "x * tanh(softplus(x))";
  op.formula([](const Value& x) {
    return declared("mish", limit(x) * intermediate(tanh(intermediate(applied("softplus", x)))), x);
  });
}
