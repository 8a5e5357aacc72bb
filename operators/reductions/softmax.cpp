#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

OPFUZZ_OPERATOR(softmax, "x[dims...] -> y", (Int, axis, axis())) {
  op.summary = "exp(x - max) / sum, along one axis";
  op.formula([](const Value& x, const auto& attrs) {
    const SoftmaxParts parts(x, {attrs.axis});
    // A tiled kernel rescales each term once more, from its tile's maximum to the row's. That
    // factor may hold the division, and so be rounded as a subnormal of the result's own size.
    return allow(allow(parts.weights, {.calls = 1}) / parts.total, {.roundings = 1});
  });
}

OPFUZZ_OPERATOR(log_softmax, "x[dims...] -> y", (Int, axis, axis())) {
  op.summary = "x - max - log(sum(exp(x - max))), along one axis";
  op.formula([](const Value& x, const auto& attrs) {
    const SoftmaxParts parts(x, {attrs.axis});
    // The sum's largest term is 1, and its relative error is the logarithm's absolute one.
    const Value plain = parts.shifted - intermediate(log(parts.total));
    // Beside +inf the formula gives NaN, and the limit is -inf.
    return with_scale(any_of(plain, select(parts.peak < HUGE_VAL, plain, parts.shifted)), 1);
  });
}
