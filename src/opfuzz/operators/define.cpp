#include <fmt/format.h>
#include <opfuzz/core/bulk.h>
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

void OperatorDraft::use_reference(Tolerance within, Reference reference) {
  tolerance = within;
  record = [op_name = name, reference = std::move(reference)](Formula& formula) {
    const Signature& shapes = find_operator(op_name).signature;
    const Call& call = *formula.call;
    const Binding binding(shapes, call);
    std::vector<Elements> numbers;
    std::vector<Tensor<double>> tensors;
    const auto add = [&](const Shape& shape) {
      numbers.emplace_back(DType::f64, checked_size(shape)).fill_bits(0);
      tensors.emplace_back(reinterpret_cast<double*>(numbers.back().data()), shape);
    };
    bool has_values = true;
    for (const Operand& input : call.inputs) {
      add(input.shape);
      has_values &= input.values.size() == input.size();
      decode_all(input.dtype, input.values.data(), has_values ? input.size() : 0,
                 tensors.back().data());
      if (!input.present) tensors.back() = {};
    }
    for (size_t i = 0; i < shapes.outputs.size(); ++i) {
      if (!shapes.outputs[i].text.has_pattern)
        throw Error(op_name +
                    " has a plain reference, so its signature must give its outputs' shapes");
      add(binding.output_shape(i));
    }
    if (has_values) reference(call, tensors);
    for (size_t slot = call.inputs.size(); slot < tensors.size(); ++slot) {
      add_output(formula, Value::known(formula, tensors[slot].shape(), std::move(numbers[slot])));
    }
  };
}

void OperatorDraft::add_output(Formula& formula, const Value& result) {
  formula.outputs.push_back(
      {result.node_in(formula, result.shape()), result.scale_node(), result.shape()});
}

std::vector<Value> OperatorDraft::inputs_from(Formula& formula, size_t first) {
  std::vector<Value> values;
  for (size_t i = first; i < formula.call->inputs.size(); ++i)
    values.push_back(Value::input(formula, i));
  return values;
}

}  // namespace opfuzz
