#include "model/validation.h"

#include <fmt/format.h>
#include <opfuzz/core/value_movement.h>
#include <opfuzz/model/binding.h>
#include <opfuzz/model/layout.h>

#include <algorithm>

namespace opfuzz {
namespace {

void validate_memory(const Operand& operand, bool is_input) {
  require(operand.strides.rank() == operand.shape.rank(), "it needs a stride for each axis");
  const int64_t element = size_of(operand.dtype);
  long double reach = 0;
  for (int axis = 0; axis < operand.shape.rank(); ++axis) {
    const auto stride = static_cast<long double>(operand.strides[axis]);
    reach += (stride < 0 ? -stride : stride) * std::max<int64_t>(1, operand.shape[axis] - 1);
  }
  require(reach * element <= kMaxSpanBytes, "its strides reach past 2^40 bytes");
  require(is_nested(operand.shape, operand.strides), "its strides make elements overlap");
  require(is_input || operand.size() == 0 || !has_repeats(operand.shape, operand.strides),
          "an output cannot have a stride of zero");
  for (const int64_t bytes : {operand.placement.distance, operand.placement.byte_offset}) {
    require(bytes >= 0 && bytes <= kMaxShiftBytes && bytes % element == 0,
            "its distance and byte_offset must be whole elements, from 0 to 2^20 bytes");
  }
  require(
      !is_packed(operand.dtype) || fits(is_block(operand.dtype) ? Layouts::rows : Layouts::dense,
                                        operand.shape, operand.strides),
      "its strides come between packed values");
  if (!is_input) return;
  require(operand.values.dtype() == operand.dtype && operand.values.size() == operand.size(),
          "the number of its values differs from its shape");
  for (int64_t i = 0; operand.dtype == DType::boolean && i < operand.size(); ++i) {
    require(operand.values.bits(i) <= 1, "a bool must be 0 or 1");
  }
  for (int64_t i = 0; info(operand.dtype).bits < 8 && i < operand.size(); ++i) {
    require(encode(operand.dtype, operand.values.value(i)) == operand.values.bits(i),
            "a value does not fit 4 bits");
  }
}

void validate_operands(const Operator& op, const Call& call, bool are_inputs) {
  const std::vector<Operand>& operands = are_inputs ? call.inputs : call.outputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    const OperandText& text = (are_inputs ? op.signature.input(i) : op.signature.output(i)).text;
    try {
      require(operand.present || (are_inputs && text.optional), "it is not optional");
      if (!operand.present) continue;
      require(operand.dtype == text.fixed_type.value_or(operand.dtype), "it has the wrong type");
      require(operand.shape.rank() <= kMaxRank, "its rank is above 6");
      require(!are_inputs || !op.signature.is_saved(call, i) ||
                  (operand.alias < 0 &&
                   (operand.size() == 0 || !has_repeats(operand.shape, operand.strides))),
              "a saved output shares memory with nothing");
      require(operand.alias >= -1 &&
                  operand.alias < static_cast<int>(are_inputs ? i : call.inputs.size()),
              "it can only share memory with an earlier input");
      validate_memory(operand, are_inputs);
    } catch (const InvalidCase& error) {
      const size_t slot = are_inputs ? i : call.inputs.size() + i;
      throw InvalidCase(
          fmt::format("{}: {}", op.signature.describe_slot(call, slot), error.what()));
    }
  }
}

void validate_shared_memory(const Call& call) {
  bool shares = false;
  for (const auto* operands : {&call.inputs, &call.outputs}) {
    for (const Operand& operand : *operands) {
      shares |= operand.alias >= 0 || has_repeats(operand.shape, operand.strides);
    }
  }
  if (!shares) return;
  Call settled = call;
  settle_shared_memory(settled);
  require(settled == call, "elements that share memory differ in value, shape or layout");
  for (size_t i = 1; i < call.outputs.size(); ++i) {
    require(call.outputs[i].alias < 0, "only the first output can be in place");
  }
}

void validate_results_of_forward(const Operator& op, const Call& call, const Formula& formula) {
  require(formula.own_inputs + formula.later_inputs.size() == call.inputs.size(),
          "the call needs each output of the forward pass, and its gradient");
  for (size_t i = formula.own_inputs; i < call.inputs.size(); ++i) {
    const Shape& wanted = formula.later_inputs[i - formula.own_inputs];
    if (call.inputs[i].shape == wanted) continue;
    throw InvalidCase(fmt::format("{} has shape {}, but the forward pass gives {}",
                                  op.signature.describe_slot(call, i),
                                  to_string(call.inputs[i].shape), to_string(wanted)));
  }
}

void validate_call(const Operator& op, const Call& call) {
  validate_inputs(op, call);
  validate_operands(op, call, true);
  // A case may have been made for a kernel that follows any of the operator's conventions.
  Numerics numerics;
  for (const std::string& convention : op.conventions) {
    if (!op.gives_shapes_of(call, numerics)) numerics.conventions = {convention};
  }
  Formula formula;
  op.build(formula, call, numerics);
  if (formula.outputs.size() != call.outputs.size()) {
    throw InvalidCase(
        fmt::format("the call needs {}", counted(std::ssize(formula.outputs), "output")));
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (formula.outputs[i].shape == call.outputs[i].shape) continue;
    throw InvalidCase(fmt::format("output '{}' has shape {}, but the operator gives {}",
                                  op.signature.output_name(i), to_string(call.outputs[i].shape),
                                  to_string(formula.outputs[i].shape)));
  }
  validate_results_of_forward(op, call, formula);
  validate_operands(op, call, false);
  validate_shared_memory(call);
}

}  // namespace

void validate_inputs(const Operator& op, const Call& call) {
  const Signature& signature = op.signature;
  const size_t listed = signature.inputs.size();
  const size_t most = listed + (Signature::kMaxRepetitions - 1) *
                                   static_cast<size_t>(std::ranges::count_if(
                                       signature.inputs,
                                       [](const OperandSpec& spec) { return spec.text.variadic; }));
  if (call.inputs.size() < listed || call.inputs.size() > most) {
    throw InvalidCase(fmt::format("{} cannot take {}: its signature is '{}'", op.name,
                                  counted(std::ssize(call.inputs), "input"), signature.text));
  }
  for (const Operand& input : call.inputs) {
    require(input.shape.rank() <= kMaxRank, "an input's rank is above 6");
    checked_size(input.shape);
  }
  signature.validate_attributes(call);
  const Binding matched(signature, call);
}

void validate(const Case& c) {
  const Operator& op = find_operator(c.op);
  require(!c.calls.empty() && c.calls.size() <= kMaxCalls, "a case needs 1 to 64 calls");
  require(c.runs >= 1 && c.runs <= kMaxRuns, "a case needs 1 to 10000 runs");
  int64_t elements = 0;
  for (const Call& call : c.calls) {
    validate_call(op, call);
    elements += call.input_elements() + call.output_elements();
  }
  require(elements <= kMaxCaseElements, "the case has more than 2^30 elements");
}

}  // namespace opfuzz
