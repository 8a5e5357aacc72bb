#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(swiglu, "gate[dims...], up[dims...] -> y") {
  op.summary = "silu(gate) * up";
  op.formula([](const Value& gate, const Value& up) { return product(limit(gate), sigmoid(gate), up); });
}
