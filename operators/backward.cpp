// Makes `OP_backward` from OP.

#include <opfuzz/operators/define.h>
#include <opfuzz/oracles/oracle.h>

#include <utility>

#include "model/gradients/reverse_mode.h"

namespace opfuzz {
namespace {

/// Hides the saved outputs and their gradients from what was written for the forward operator.
void as_forward_call(const Signature& backward, Call& call, const std::function<void()>& use) {
  std::vector<Operand>& inputs = call.inputs;
  const auto own = inputs.begin() + static_cast<int64_t>(backward.own_inputs(inputs.size()));
  std::vector<Operand> later(std::make_move_iterator(own), std::make_move_iterator(inputs.end()));
  std::vector<Operand> saved;
  for (size_t i = 0; i < later.size(); ++i) {
    if (backward.is_saved(call, inputs.size() - later.size() + i))
      saved.push_back(dense_operand(later[i].dtype, later[i].shape));
  }
  inputs.erase(own, inputs.end());
  std::swap(call.outputs, saved);
  use();
  std::swap(call.outputs, saved);
  std::ranges::move(later, std::back_inserter(inputs));
}

void record_backward(const Operator& forward, const Signature& signature, Formula& formula) {
  const Call& call = *formula.call;
  const DType dtype = signature.primary_dtype(call);
  formula.own_inputs = signature.own_inputs(call.inputs.size());
  formula.keeps_gradients = true;
  const DType result_dtype = std::exchange(formula.result_dtype, dtype);
  forward.record(formula);
  std::vector<ForwardOutput> outputs;
  for (const Formula::Output& output : formula.outputs)
    formula.later_inputs.push_back(output.shape);
  for (const Formula::Output& output : std::exchange(formula.outputs, {})) {
    const OperandText& text = forward.signature.output(outputs.size()).text;
    outputs.push_back({output.node, text.dtype(dtype, dtype, dtype), {}});
    if (!text.has_gradient()) continue;
    // The call's own operand may not have its shape yet.
    const size_t position = formula.own_inputs + formula.later_inputs.size();
    const Node incoming{
        .step = Step::input,
        .type = NumberType::real,
        .dtype = position < call.inputs.size() ? call.inputs[position].dtype : dtype,
        .index = static_cast<int>(position),
        .size = output.shape.product(),
        .shape = output.shape};
    outputs.back().incoming = {formula, formula.add(incoming), output.shape};
    formula.later_inputs.push_back(output.shape);
  }
  std::vector<size_t> inputs;
  for (size_t i = 0; i < formula.own_inputs; ++i) {
    if (signature.input(i).text.has_gradient()) inputs.push_back(i);
  }
  for (const Value& gradient : differentiate(formula, outputs, inputs))
    add_output(formula, gradient);
  formula.result_dtype = result_dtype;
  formula.prune();
}

void derive_saved_outputs(const Operator& forward, const Signature& signature, Call& call,
                          const Numerics& numerics) {
  std::vector<Elements> saved;
  as_forward_call(signature, call, [&] {
    Oracle oracle(forward, call, numerics);
    for (size_t i = 0; i < call.outputs.size(); ++i) saved.push_back(oracle.expected(i));
  });
  size_t position = signature.own_inputs(call.inputs.size());
  for (Elements& values : saved) call.inputs[position++].values = std::move(values);
}

DTypeSet usual_floats(DTypeSet types) {
  DTypeSet floats;
  for (const DType dtype : types) {
    if (kFloats.contains(dtype)) floats.insert(dtype);
  }
  return floats;
}

}  // namespace

Operator backward_of(const Operator& forward) {
  Operator op(forward.name + std::string(kBackwardSuffix), forward.signature.text);
  op.forward = &forward;
  op.signature = forward.signature.backward();
  op.summary = "The gradients of " + forward.name;
  op.types = usual_floats(forward.types);
  op.weight_types = usual_floats(forward.weight_types);
  op.hints = forward.hints;
  op.hints.resize(op.signature.inputs.size());
  op.conventions = forward.conventions;
  op.adjust_shapes = forward.adjust_shapes;
  const auto signature = std::make_shared<const Signature>(op.signature);
  op.record = [&forward, signature](Formula& formula) {
    record_backward(forward, *signature, formula);
  };
  op.derive = [&forward, signature](Call& call, const Numerics& numerics) {
    derive_saved_outputs(forward, *signature, call, numerics);
  };
  if (forward.adjust_values) {
    op.adjust_values = [&forward, signature](Choices& choices, Call& call) {
      as_forward_call(*signature, call, [&] { forward.adjust_values(choices, call); });
    };
  }
  if (forward.adjust_plain_values) {
    op.adjust_plain_values = [&forward, signature](Call& call) {
      as_forward_call(*signature, call, [&] { forward.adjust_plain_values(call); });
    };
  }
  return op;
}

}  // namespace opfuzz
