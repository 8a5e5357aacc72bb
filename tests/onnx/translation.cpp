#include "translation.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>
#include <opfuzz/properties/comparison.h>

#include <nlohmann/json.hpp>

namespace opfuzz::test {
namespace {

std::map<std::string, Translation>& registry() {
  static std::map<std::string, Translation> translations;
  return translations;
}

/// Its `op` is empty if opfuzz lacks the operator.
Translation translation_of(const std::string& op_type) {
  Translation translation = registry().contains(op_type) ? registry().at(op_type) : Translation{};
  for (const std::string& name : operator_names()) {
    std::string joined = name;
    std::erase(joined, '_');
    if (translation.op.empty() && joined == folded(op_type)) translation.op = name;
  }
  return translation;
}

const Attributes kCommonDefaults{{"keepdims", "1"},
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
                                 {"ceil_mode", "0"},
                                 {"count_include_pad", "0"}};

}  // namespace

bool add_translations(const std::map<std::string, Translation>& translations) {
  for (const auto& entry : translations) {
    if (!registry().insert(entry).second)
      throw std::logic_error(entry.first + " is translated twice");
  }
  return true;
}

bool is_shared(const std::string& op_type) { return !translation_of(op_type).op.empty(); }

Call translated(NodeCase& node) {
  const Translation translation = translation_of(node.op_type);
  node.op = translation.op;
  if (!translation.inputs.empty()) {
    for (size_t i = 1; i < node.inputs.size(); ++i) {
      if (node.inputs[i].present)
        node.attributes[translation.inputs.at(i - 1)] = toml_of(node.inputs[i]);
    }
    node.inputs.resize(1);
  }
  node.attributes.insert(translation.defaults.begin(), translation.defaults.end());
  if (translation.edit) translation.edit(node);

  const Operator& op = find_operator(node.op);
  for (const std::string& name : op.signature.attribute_names()) {
    if (kCommonDefaults.contains(name)) node.attributes.emplace(name, kCommonDefaults.at(name));
  }
  std::string toml;
  for (const auto& [name, value] : node.attributes) toml += fmt::format("{} = {}\n", name, value);
  const DType result = op.result_types.empty() ? op.signature.primary_dtype({.inputs = node.inputs})
                                               : node.outputs[0].dtype;
  return make_call(op.name, node.inputs, toml, result);
}

std::string toml_of(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::string toml_of(const Operand& operand) {
  std::vector<std::string> texts(operand.size());
  for (int64_t i = 0; i < operand.size(); ++i)
    texts[i] = is_float(operand.dtype)
                   ? fmt::format("{}", static_cast<double>(operand.values.value(i)))
                   : element_text(operand.dtype, operand.values.bits(i));
  return operand.shape.empty() ? texts[0] : fmt::format("[{}]", fmt::join(texts, ", "));
}

Dims dims_in(const std::string& toml) {
  return {nlohmann::json::parse(toml).get<std::vector<int64_t>>()};
}

std::string take_attribute(NodeCase& node, const std::string& name, const std::string& absent) {
  const auto entry = node.attributes.extract(name);
  return entry ? entry.mapped() : absent;
}

void require_plain(NodeCase& node, const std::string& name, const std::string& plain) {
  if (take_attribute(node, name, plain) != plain) throw Error("opfuzz has no " + name);
}

void drop_unit_axes_of_parameters(NodeCase& node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::string_view name = find_operator(node.op).signature.input(i).text.name;
    Operand& input = node.inputs[i];
    if (input.size() == 1 && (name.ends_with("scale") || name.ends_with("zero_point")))
      input = dense_operand({}, input.values);
  }
}

}  // namespace opfuzz::test
