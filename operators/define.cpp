#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/operators/define.h>

#include <algorithm>
#include <cmath>

#include "core/bulk.h"

namespace opfuzz {
namespace {

/// From here on, a double cannot tell an integer from its neighbour.
constexpr double kInexactIntegers = 0x1p53;

Shape stated_shape(const Binding& binding, size_t output) {
  if (!binding.signature().outputs[output].text.has_pattern)
    throw FormulaError("it has no formula, so its signature must give its outputs' shapes");
  return binding.output_shape(output);
}

bool is_too_wide_for_double(const Elements& values, int64_t position) {
  return values.dtype() == DType::i64 && std::fabs(values.value(position)) >= kInexactIntegers;
}

bool are_held_by_doubles(const Operand& input) {
  for (int64_t i = 0; input.dtype == DType::i64 && i < input.values.size(); ++i) {
    if (is_too_wide_for_double(input.values, i)) return false;
  }
  return true;
}

/// Brings the inputs of a call with an integer output within what a reference on doubles can judge.
void narrow_wide_integers(Choices& /*choices*/, Call& call) {
  if (std::ranges::all_of(call.outputs, is_float, &Operand::dtype)) return;
  for (Operand& input : call.inputs) {
    for (int64_t i = 0; input.dtype == DType::i64 && i < input.values.size(); ++i) {
      if (is_too_wide_for_double(input.values, i))
        input.values.set(i, input.values.value(i) / 0x1p11);
    }
  }
}

/// An integer output may hold anything where its reference is NaN.
void free_inexact_integers(const Call& call, const Tensor<double>& reference) {
  const bool are_inputs_exact = std::ranges::all_of(call.inputs, are_held_by_doubles);
  for (double& value : std::span(reference.data(), reference.size())) {
    if (!are_inputs_exact || std::fabs(value) >= kInexactIntegers) value = NAN;
  }
}

}  // namespace

Value checked(const Value& input, const Shape& shape) {
  Formula& formula = input.formula();
  formula.is_checked = true;
  // A Gram matrix stands for the kernel's steps. It is never evaluated, but tells the search what
  // a case costs, and diagnosis that the operands of products may have been cut.
  Value rows = input.rank() < 2 ? reshape(input, {1, input.size()}) : input;
  if (rows.shape(-2) > rows.shape(-1)) rows = move_axis(rows, -1, -2);
  contract(rows, rows);
  const Node node{.step = Step::unspecified,
                  .type = NumberType::real,
                  .size = checked_size(shape),
                  .shape = shape};
  return {formula, formula.add(node), shape};
}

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

void OperatorDraft::check(std::function<void(Inspection&)> function) {
  inspect = std::move(function);
  if (record) return;
  record = [op_name = name](Formula& formula) {
    const Signature& shapes = find_operator(op_name).signature;
    const Binding binding(shapes, *formula.call);
    for (size_t i = 0; i < shapes.outputs.size(); ++i)
      add_output(formula, checked(Value::input(formula, 0), stated_shape(binding, i)));
  };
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
    formula.reads_values = true;
    bool has_values = true;
    for (const Operand& input : call.inputs) {
      add(value_shape(input.dtype, input.shape));
      has_values &= input.values.size() == input.size();
      const Elements of_blocks = is_block(input.dtype) ? decoded(input.values) : Elements();
      const Elements& values = is_block(input.dtype) ? of_blocks : input.values;
      decode_all(values.dtype(), values.data(), has_values ? values.size() : 0,
                 tensors.back().data());
      if (!input.present) tensors.back() = {};
    }
    for (size_t i = 0; i < shapes.outputs.size(); ++i) add(stated_shape(binding, i));
    if (has_values) reference(call, tensors);
    for (size_t slot = call.inputs.size(); slot < tensors.size(); ++slot) {
      const OperandText& output = shapes.outputs[slot - call.inputs.size()].text;
      if (has_values && !is_float(output.dtype(call.inputs[0].dtype, shapes.weight_dtype(call),
                                               formula.result_dtype)))
        free_inexact_integers(call, tensors[slot]);
      add_output(formula, Value::known(formula, tensors[slot].shape(), std::move(numbers[slot])));
    }
  };
}

void OperatorDraft::finish() {
  if (!tolerance || adjust_values) return;
  // Only where it is needed, since an operator that adjusts its values is never given aliased
  // inputs.
  const auto may_be_i64 = [&](const OperandSpec& input) {
    return input.text.fixed_type ? input.text.fixed_type == DType::i64
                                 : (types | result_types).contains(DType::i64);
  };
  const auto may_be_integer = [&](const OperandSpec& output) {
    return output.text.fixed_type
               ? !is_float(*output.text.fixed_type)
               : (types | result_types | kFloats | kFloat8s) != (kFloats | kFloat8s);
  };
  if (std::ranges::any_of(signature.inputs, may_be_i64) &&
      std::ranges::any_of(signature.outputs, may_be_integer))
    adjust_values = narrow_wide_integers;
}

void add_output(Formula& formula, const Value& result) {
  formula.outputs.push_back(
      {result.node_in(formula, result.shape()), result.scale_node(), result.shape()});
}

}  // namespace opfuzz
