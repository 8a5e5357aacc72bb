#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(relu, "x[dims...] -> y") {
  op.summary = "max(x, 0), and NaN stays NaN";
  op.types = kFloats | kSignedIntegers;
  op.formula([](const Value& x) { return maximum(x, 0); });
}

OPFUZZ_OPERATOR(leaky_relu, "x[dims...] -> y",
                (Real, alpha, real({0.5F, 0.01F, 0.2F, 0, 1}, -2, 2))) {
  op.summary = "alpha * x below zero";
  op.formula([](const Value& x, const auto& attrs) {
    return with_derivative(select(x < 0, attrs.alpha * x, x), x,
                           [=] { return slope_by_sign(x, attrs.alpha, 1.0); });
  });
}

OPFUZZ_OPERATOR(elu, "x[dims...] -> y", (Real, alpha, real({1, 0.5F, 1.67326F}, 0.1F, 3))) {
  op.summary = "alpha * (e^x - 1) below zero";
  op.formula([](const Value& x, const auto& attrs) {
    // The second form is ONNX's own, and it cancels near zero.
    const Value y = select(x < 0, attrs.alpha * any_of(expm1(x), exp(x) - 1), x);
    return with_derivative(with_scale(declared("elu", y, x), select(x < 0, attrs.alpha, 0)), x,
                           [=](const Value& stored) {
                             return slope_by_sign(
                                 x, any_of(attrs.alpha * exp(x), stored + attrs.alpha), 1.0);
                           });
  });
}

OPFUZZ_OPERATOR(sigmoid, "x[dims...] -> y") {
  op.summary = "1 / (1 + e^-x)";
  op.formula([](const Value& x) { return sigmoid(x); });
}

OPFUZZ_OPERATOR(silu, "x[dims...] -> y") {
  op.summary = "x * sigmoid(x)";
  op.formula([](const Value& x) {
    return with_derivative(declared("silu", limit(x) * intermediate(sigmoid(x)), x), x,
                           [=] { return silu_slope(x); });
  });
}

OPFUZZ_OPERATOR(gelu, "x[dims...] -> y", (Text, approximate, text({"none", "tanh"}))) {
  op.summary = "x times the normal distribution's integral, or its tanh form";
  op.formula([](const Value& x, const auto& attrs) {
    const bool uses_tanh = attrs.approximate == "tanh";
    const Value y = limit(x) * gelu_gate(x, uses_tanh);
    // The kernel may halve last, and so overflow on the way.
    return with_derivative(with_scale(declared("gelu", any_of(y, 0.5 * (2 * y)), x), x / 2), x,
                           [=] { return gelu_slope(x, uses_tanh); });
  });
}

OPFUZZ_OPERATOR(softplus, "x[dims...] -> y") {
  op.summary = "log(1 + e^x)";
  op.formula([](const Value& x) {
    const Value stable = maximum(x, 0) + log1p(exp(-abs(x)));
    // Up to a threshold, kernels take log1p(exp(x)) whole, with both functions' errors.
    const Value whole =
        allow(allow(stable, {.calls = 1}), {.function = Function::log1p, .calls = 1});
    return with_derivative(declared("softplus", select(x > 0, whole, stable), x), x,
                           [=](const Value& stored) {
                             // JAX takes e^(x - y). Up to its threshold, PyTorch multiplies by e^x
                             // before it divides.
                             const Value rising = exp(minimum(x, 20));
                             return any_of(any_of(sigmoid(x), exp(intermediate(x - stored))),
                                           select(x > 20, sigmoid(x), rising / (1 + rising)));
                           });
  });
}

OPFUZZ_OPERATOR(hardswish, "x[dims...] -> y") {
  op.summary = "x * clip(x / 6 + 1 / 2, 0, 1)";
  op.formula([](const Value& x) {
    const Value sixth_first = limit(x) * clamp(x / 6 + 0.5, 0, 1);
    const Value y = any_of(sixth_first, product(limit(x), clamp(x + 3, 0, 6), 1.0L / 6));
    return with_derivative(with_scale(y, x / 2), x, [=] {
      // A kernel may go by the clipped value, which can round onto a kink.
      const Value gate = any_of(x / 6 + 0.5, (x + 3) / 6);
      return slope_by_sign(gate, 0.0, slope_by_sign(gate - 1, x / 3 + 0.5, 1.0));
    });
  });
}
