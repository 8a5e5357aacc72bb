#include <opfuzz/operators/linalg_common.h>

namespace opfuzz {

void take_matrices(OperatorDraft& op, int64_t largest_extent) {
  op.types = {DType::f64, DType::f32};
  for (Dimension& dimension : op.signature.dimensions) {
    if (dimension.name == "m" || dimension.name == "n") dimension.max = largest_extent;
  }
}

Value checked_per_matrix(const Value& a, const Shape& axes) {
  return checked(a, a.shape().range(0, a.rank() - 2) + axes);
}

void fill_any_matrices(Choices& choices, Call& call) {
  Operand& a = call.inputs[0];
  fill_matrices(choices, a, [&](Choices& bulk, int64_t) {
    const int scale = draw_scale(bulk, reach_of_squares(a.dtype));
    return scaled(draw_any_matrix(bulk, a.shape[-2], a.shape[-1]), scale);
  });
}

void fill_invertible_matrices(Choices& choices, Call& call, int reach) {
  Operand& a = call.inputs[0];
  give_each_element_memory(a);
  fill_matrices(choices, a, [&](Choices& bulk, int64_t) {
    const int scale = draw_scale(bulk, reach);
    const int condition = draw_condition(bulk, a.dtype, a.shape[-1]);
    return scaled(draw_invertible_matrix(bulk, a.shape[-1], condition), scale);
  });
}

void poison_unused_triangle(Call& call) {
  const bool upper = call.attributes[0].ints[0] != 0;
  const bool mirrored = call.attributes[1].ints[0] != 0;
  if (!mirrored) poison_triangle(call.inputs[0], !upper);
}

}  // namespace opfuzz
