// Draws a call's attributes, within the kernel's limits.

#include <opfuzz/generators/attributes.h>

#include "generators/case.h"

namespace opfuzz {

void CaseGenerator::draw_attributes(Choices& choices, const Plan& plan, const Binding& binding,
                                    Call& call) const {
  const Signature& signature = target_.op->signature;
  std::vector<Attribute> derived;
  if (target_.derives()) {
    derived = call.attributes;
    target_.derive_attributes(binding, derived);
  }
  const auto draw = [&](size_t i) {
    const AttributeSpec& spec = signature.attributes[i];
    const AttributeLimit& limit = target_.limits.attributes[i];
    Attribute& value = call.attributes[i];
    if (is_bound(spec.kind)) {
      const DType result = target_.output_dtype(0);
      value = open_bound(spec.kind, result);
      if (!target_.limits.clamp) return;
      value.real =
          draw_bound(choices, spec.kind, result,
                     spec.kind == AttributeKind::upper_bound ? call.attributes[i - 1].real : 0);
      conform(choices, spec, limit, call.inputs[0], value);
    } else if (!limit.equals.empty()) {
      value = derived[i];
    } else if (spec.draw) {
      value.ints = Dims::filled(signature.attribute_length(i, call), spec.plain);
      spec.draw(choices, call, value);
      if (spec.kind == AttributeKind::permutation && plan.permutation)
        value.ints = *plan.permutation;
      conform(choices, spec, limit, call.inputs[0], value);
    } else if (spec.kind == AttributeKind::position) {
      const int64_t before = binding.extents[signature.inputs[0].terms[0].dimensions[0]].rank();
      const int64_t from_end = before - call.inputs[0].shape.rank();
      const bool is_negative =
          !limit.entries.admits(before) || (choices.percent(50) && limit.entries.admits(from_end));
      value.ints = {is_negative ? from_end : before};
    }
  };
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    if (signature.attributes[i].draw) call.attributes[i] = {};
  }
  const int axes = signature.find_attribute(AttributeKind::axes);
  if (axes >= 0) draw(axes);
  for (int i = 0; i < std::ssize(call.attributes); ++i) {
    if (i != axes) draw(i);
  }
}

}  // namespace opfuzz
