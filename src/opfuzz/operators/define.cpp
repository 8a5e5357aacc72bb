#include <fmt/format.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {

Dimension& OperatorDraft::dimension(std::string_view dimension_name) {
  const int found = signature.find_dimension(dimension_name);
  if (found < 0) throw Error(fmt::format("{} has no dimension '{}'", name, dimension_name));
  return signature.dimensions[found];
}

ValueHint& OperatorDraft::hint(std::string_view input_name) {
  for (size_t i = 0; i < hints.size(); ++i) {
    if (signature.inputs[i].text.name == input_name) return hints[i];
  }
  throw Error(fmt::format("{} has no input '{}'", name, input_name));
}

void OperatorDraft::add_attribute(const char* attribute_name, AttributeSpec spec) {
  spec.name = attribute_name;
  if (spec.kind == AttributeKind::dimension) dimension(attribute_name).min = 1;
  const std::vector<Term>& terms = signature.inputs[0].terms;
  if (spec.kind == AttributeKind::axis && terms.size() == 1 && signature.is_pack(terms[0])) {
    signature.dimensions[terms[0].dimensions[0]].min_rank = 1;
  }
  signature.attributes.push_back(std::move(spec));
}

void OperatorDraft::add_output(Formula& formula, const Value& result) {
  formula.outputs.push_back({result.node_in(formula, result.shape()), result.scale_node(), result.shape()});
}

std::vector<Value> OperatorDraft::inputs_from(Formula& formula, size_t first) {
  std::vector<Value> values;
  for (size_t i = first; i < formula.call->inputs.size(); ++i) values.push_back(Value::input(formula, i));
  return values;
}

}  // namespace opfuzz
