#include "generators/call_parts.h"

#include <opfuzz/core/encoding.h>

namespace opfuzz {

void copy_shared_values(const Target& target, Call& call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const int source = target.input_limit(i).same_as;
    if (source >= 0 && call.inputs[source].size() == call.inputs[i].size())
      call.inputs[i].values = call.inputs[source].values;
  }
}

void apply_binding(const Target& target, const Binding& binding, Call& call) {
  const Signature& signature = target.op->signature;
  // A backward pass has further inputs, whose shapes come from its formula.
  const size_t least = binding.forms.size() + signature.inputs.size() - signature.patterned;
  if (call.inputs.size() < least ||
      signature.own_inputs(call.inputs.size()) != binding.forms.size())
    call.inputs.resize(least);
  for (size_t i = 0; i < binding.forms.size(); ++i) {
    Operand& input = call.inputs[i];
    input.present = binding.forms[i].present;
    input.dtype = target.input_dtype(i);
    input.needs_gradient = target.input_limit(i).gradient;
    if (input.present) {
      input.shape = stored_shape(input.dtype, binding.input_shape(i));
    } else {
      input = {.present = false};
    }
  }
  call.attributes.resize(signature.attributes.size());
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    Dims& ints = call.attributes[i].ints;
    if (spec.kind == AttributeKind::dimension)
      ints = binding.extents[signature.find_dimension(spec.name)];
    if (spec.transposes >= 0) ints = {binding.forms[spec.transposes].transposed ? 1 : 0};
    if (spec.kind != AttributeKind::position) continue;
    const int before = binding.extents[signature.inputs[0].terms[0].dimensions[0]].rank();
    ints = {!ints.empty() && ints[0] < 0 ? before - call.inputs[0].shape.rank() : before};
  }
}

void settle_values(const Target& target, Call& call) {
  settle_shared_memory(call);
  if (target.op->derive) target.op->derive(call, target.numerics);
}

}  // namespace opfuzz
