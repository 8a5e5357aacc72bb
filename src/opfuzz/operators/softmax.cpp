#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(softmax, "x[dims...] -> y", (Int, axis, axis())) {
  op.summary = "exp(x - max) / sum, along one axis";
  op.formula([](const Value& x, const auto& attrs) {
    const SoftmaxParts parts(x, {attrs.axis});
    // A tiled kernel rescales each term once more, from its tile's maximum to the row's.
    return allow(parts.terms, {.roundings = 1, .calls = 1}) / parts.total;
  });
}
