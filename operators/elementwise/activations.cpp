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
  op.formula([](const Value& x, const auto& attrs) { return select(x < 0, attrs.alpha * x, x); });
}

OPFUZZ_OPERATOR(elu, "x[dims...] -> y", (Real, alpha, real({1, 0.5F, 1.67326F}, 0.1F, 3))) {
  op.summary = "alpha * (e^x - 1) below zero";
  op.formula([](const Value& x, const auto& attrs) {
    // The second form is ONNX's own, and it cancels near zero.
    const Value y = select(x < 0, attrs.alpha * any_of(expm1(x), exp(x) - 1), x);
    return with_scale(declared("elu", y, x), select(x < 0, attrs.alpha, 0));
  });
}

OPFUZZ_OPERATOR(sigmoid, "x[dims...] -> y") {
  op.summary = "1 / (1 + e^-x)";
  op.formula([](const Value& x) { return sigmoid(x); });
}

OPFUZZ_OPERATOR(silu, "x[dims...] -> y") {
  op.summary = "x * sigmoid(x)";
  op.formula(
      [](const Value& x) { return declared("silu", limit(x) * intermediate(sigmoid(x)), x); });
}

OPFUZZ_OPERATOR(gelu, "x[dims...] -> y", (Text, approximate, text({"none", "tanh"}))) {
  op.summary = "x times the normal distribution's integral, or its tanh form";
  op.formula([](const Value& x, const auto& attrs) {
    const Value y = limit(x) * gelu_gate(x, attrs.approximate == "tanh");
    // The kernel may halve last, and so overflow on the way.
    return with_scale(declared("gelu", any_of(y, 0.5 * (2 * y)), x), x / 2);
  });
}

OPFUZZ_OPERATOR(softplus, "x[dims...] -> y") {
  op.summary = "log(1 + e^x)";
  op.formula([](const Value& x) {
    const Value stable = maximum(x, 0) + log1p(exp(-abs(x)));
    // Up to a threshold, kernels take log1p(exp(x)) whole, with both functions' errors.
    const Value whole =
        allow(allow(stable, {.calls = 1}), {.function = Function::log1p, .calls = 1});
    return declared("softplus", select(x > 0, whole, stable), x);
  });
}

OPFUZZ_OPERATOR(hardswish, "x[dims...] -> y") {
  op.summary = "x * clip(x / 6 + 1 / 2, 0, 1)";
  op.formula([](const Value& x) {
    const Value sixth_first = limit(x) * clamp(x / 6 + 0.5, 0, 1);
    return with_scale(any_of(sixth_first, product(limit(x), clamp(x + 3, 0, 6), 1.0L / 6)), x / 2);
  });
}
