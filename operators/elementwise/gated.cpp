#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(swiglu, "gate[dims...], up[dims...] -> y") {
  op.summary = "silu(gate) * up";
  op.formula([](const Value& gate, const Value& up) {
    const Value share = sigmoid(gate);
    const Value fused = product(limit(gate), share, up);
    if (!gate.numerics().stored_intermediates) return fused;
    return any_of(fused, intermediate(limit(gate) * intermediate(share)) * up);
  });
}

OPFUZZ_OPERATOR(geglu, "gate[dims...], up[dims...] -> y",
                (Text, approximate, text({"none", "tanh"}))) {
  op.summary = "gelu(gate) * up";
  op.formula([](const Value& gate, const Value& up, const auto& attrs) {
    const Value share = gelu_gate(gate, attrs.approximate == "tanh");
    const Value gelu =
        declared("gelu", any_of(limit(gate) * share, 0.5 * (limit(gate) * (2 * share))), gate);
    return with_scale(any_of(intermediate(gelu) * up, product(limit(gate), share, up)),
                      gate * up / 2);
  });
}
