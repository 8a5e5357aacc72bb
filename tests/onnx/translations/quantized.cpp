#include "../translation.h"

namespace opfuzz::test {
namespace {

void complete_quantization(NodeCase& node) {
  node.attributes.emplace("axis", node.inputs[0].shape.rank() > 1 ? "1" : "0");
  require_plain(node, "block_size", "0");
  const DType levels = (node.op == "quantize" ? node.outputs : node.inputs)[0].dtype;
  if (is_float(levels)) throw Error("the levels are floats");
  // The result says this.
  node.attributes.erase("output_dtype");
  drop_unit_axes_of_parameters(node);
}

[[maybe_unused]] const bool kAdded =
    add_translations({{"QuantizeLinear", {.op = "quantize", .edit = complete_quantization}},
                      {"DequantizeLinear", {.op = "dequantize", .edit = complete_quantization}},
                      {"QLinearMatMul", {.edit = drop_unit_axes_of_parameters}}});

}  // namespace
}  // namespace opfuzz::test
