#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(swiglu, "gate[dims...], up[dims...] -> y") {
  op.summary = "silu(gate) * up";
  op.formula([](const Value& gate, const Value& up) {
    const Value share = sigmoid(gate);
    const Value fused = product(limit(gate), share, up);
    const Value y = gate.numerics().stored_intermediates
                        ? any_of(fused, intermediate(limit(gate) * intermediate(share)) * up)
                        : fused;
    return with_gradient(y, {gate, up}, [=](const Value& g, const Value&) {
      return std::vector{g * up * silu_slope(gate), g * gate * share};
    });
  });
}

OPFUZZ_OPERATOR(geglu, "gate[dims...], up[dims...] -> y",
                (Text, approximate, text({"none", "tanh"}))) {
  op.summary = "gelu(gate) * up";
  op.formula([](const Value& gate, const Value& up, const auto& attrs) {
    const bool uses_tanh = attrs.approximate == "tanh";
    const Value share = gelu_gate(gate, uses_tanh);
    const Value gelu =
        declared("gelu", any_of(limit(gate) * share, 0.5 * (limit(gate) * (2 * share))), gate);
    const Value y = any_of(intermediate(gelu) * up, product(limit(gate), share, up));
    return with_gradient(with_scale(y, gate * up / 2), {gate, up},
                         [=](const Value& g, const Value&) {
                           return std::vector{g * up * gelu_slope(gate, uses_tanh),
                                              g * any_of(gate * gelu_gate(gate, uses_tanh), gelu)};
                         });
  });
}
