#include "translation.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>
#include <opfuzz/properties/comparison.h>

#include <nlohmann/json.hpp>

namespace opfuzz::test {
namespace {

using Attributes = std::map<std::string, std::string>;

/// The other shared operators differ only in letter case and underscores.
const std::map<std::string, std::string> kOtherNames{{"AveragePool", "avg_pool2d"},
                                                     {"CastLike", "cast"},
                                                     {"Conv", "conv2d"},
                                                     {"DequantizeLinear", "dequantize"},
                                                     {"LayerNormalization", "layer_norm"},
                                                     {"Max", "maximum"},
                                                     {"MaxPool", "max_pool2d"},
                                                     {"Min", "minimum"},
                                                     {"QLinearConv", "qlinear_conv2d"},
                                                     {"QuantizeLinear", "quantize"},
                                                     {"ReduceLogSumExp", "logsumexp"}};

const std::map<std::string, std::vector<std::string>> kInputsAfterTheFirst{
    {"Slice", {"starts", "ends", "axes", "steps"}},
    {"Pad", {"pads", "value"}},
    {"Split", {"split"}},
    {"Expand", {"shape"}},
    {"Tile", {"repeats"}},
    {"Clip", {"min", "max"}},
    {"ReduceSum", {"axes"}},
    {"CumSum", {"axis"}}};

std::string value_of(const Operand& operand) {
  std::vector<std::string> texts(operand.size());
  for (int64_t i = 0; i < operand.size(); ++i)
    texts[i] = element_text(operand.dtype, operand.values.bits(i));
  return operand.shape.empty() ? texts[0] : fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string list(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

Dims dims_in(const std::string& text) {
  return {nlohmann::json::parse(text).get<std::vector<int64_t>>()};
}

void move_inputs_to_attributes(NodeCase& node) {
  const auto names = kInputsAfterTheFirst.find(node.op_type);
  for (size_t i = 1; names != kInputsAfterTheFirst.end() && i < node.inputs.size(); ++i) {
    if (node.inputs[i].present) node.attributes[names->second[i - 1]] = value_of(node.inputs[i]);
  }
  if (names != kInputsAfterTheFirst.end() || node.op_type == "CastLike") node.inputs.resize(1);
}

/// ONNX may give a whole tensor's scale and zero point as lists of one.
void drop_unit_axes_of_parameters(NodeCase& node, const Operator& op) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::string_view name = op.signature.input(i).text.name;
    Operand& input = node.inputs[i];
    if (input.size() == 1 && (name.ends_with("scale") || name.ends_with("zero_point")))
      input = dense_operand({}, input.values);
  }
}

Attributes defaults_for(const NodeCase& node, const std::string& op) {
  const Operand& x = node.inputs[0];
  const int rank = x.shape.rank();
  if (op == "slice") {
    const int count = dims_in(node.attributes.at("starts")).rank();
    return {{"axes", list(all_axes(count))}, {"steps", list(Dims::filled(count, 1))}};
  }
  if (op == "transpose") {
    Dims reversed = all_axes(rank);
    std::ranges::reverse(reversed);
    return {{"perm", list(reversed)}};
  }
  if (op == "split") {
    Dims sizes;
    const auto axis = node.attributes.find("axis");
    const int64_t extent = x.shape[axis == node.attributes.end() ? 0 : std::stoi(axis->second)];
    for (size_t i = 0; i < node.outputs.size(); ++i) sizes.push_back(extent / node.outputs.size());
    return {{"axis", "0"}, {"split", list(sizes)}};
  }
  if (op == "clip") {
    return {{"min", fmt::format("{}", lowest_of(x.dtype))},
            {"max", fmt::format("{}", format_of(x.dtype).max)}};
  }
  if (op == "pad") return {{"mode", "'constant'"}, {"value", "0"}};
  if (op == "depth_to_space") return {{"mode", "'DCR'"}};
  if (op == "leaky_relu") return {{"alpha", fmt::format("{}", double{0.01F})}};
  if (op == "gather" || op == "argmax" || op.ends_with("quantize"))
    return {{"axis", op.ends_with("quantize") && rank > 1 ? "1" : "0"}, {"keepdims", "1"}};
  // These are the same wherever they occur.
  return {{"axes", list(all_axes(rank))},
          {"keepdims", "1"},
          {"axis", "-1"},
          {"alpha", "1"},
          {"beta", "1"},
          {"transA", "0"},
          {"transB", "0"},
          {"exclusive", "0"},
          {"reverse", "0"},
          {"epsilon", fmt::format("{}", double{1e-5F})},
          {"saturate", "1"},
          {"group", "1"},
          {"strides", "[1, 1]"},
          {"dilations", "[1, 1]"},
          {"pads", "[0, 0, 0, 0]"},
          {"ceil_mode", "0"},
          {"count_include_pad", "0"}};
}

/// The pads that give ceil(extent / stride) places.
std::string same_pads(const NodeCase& node, bool extra_comes_last) {
  const Dims kernel = dims_in(node.attributes.at("kernel_shape"));
  const Dims strides = dims_in(node.attributes.at("strides"));
  Dims pads = Dims::filled(4, 0);
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t extent = node.inputs[0].shape[2 + axis];
    const int64_t total = (extent - 1) / strides[axis] * strides[axis] + kernel[axis] - extent;
    pads[axis] = extra_comes_last ? total / 2 : total - total / 2;
    pads[2 + axis] = total - pads[axis];
  }
  return list(pads);
}

}  // namespace

const Operator* operator_for(const std::string& op_type) {
  if (kOtherNames.contains(op_type)) return &find_operator(kOtherNames.at(op_type));
  for (const std::string& name : operator_names()) {
    std::string joined = name;
    std::erase(joined, '_');
    if (joined == folded(op_type)) return &find_operator(name);
  }
  return nullptr;
}

Call call_for(const Operator& op, NodeCase node) {
  move_inputs_to_attributes(node);
  if (op.requantizes()) drop_unit_axes_of_parameters(node, op);
  if (op.name == "pow" && node.inputs[0].dtype != node.inputs[1].dtype)
    throw Error("the exponent has another type than the base");
  Attributes& given = node.attributes;
  Attributes defaults = defaults_for(node, op.name);
  const std::vector<std::string> names = op.signature.attribute_names();
  for (const std::string& name : names) given.insert(defaults.extract(name));
  if (const auto mode = given.extract("auto_pad"))
    given["pads"] = same_pads(node, mode.mapped() == "'SAME_UPPER'");
  // The operands say these, and storage_order concerns an output that opfuzz lacks.
  given.erase("to");
  given.erase("storage_order");
  if (op.name.ends_with("conv2d")) given.erase("kernel_shape");
  const auto is_noop = given.extract("noop_with_empty_axes");
  if (given.contains("axes") && given["axes"] == "[]" && (!is_noop || is_noop.mapped() == "0"))
    given["axes"] = list(all_axes(node.inputs[0].shape.rank()));

  std::string toml;
  for (const auto& [name, value] : given) toml += fmt::format("{} = {}\n", name, value);
  const DType result = op.result_types.empty() ? node.inputs[op.name == "where" ? 1 : 0].dtype
                                               : node.outputs[0].dtype;
  return make_call(op.name, node.inputs, toml, result);
}

}  // namespace opfuzz::test
