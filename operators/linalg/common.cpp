#include "operators/linalg/common.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

bool is_mirrored(const Call& call) { return call.attributes[1].ints[0] != 0; }

}  // namespace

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

void strengthen_diagonals(Call& call) {
  Operand& a = call.inputs[0];
  const int64_t order = a.shape[-1];
  long double largest = 0;
  for (int64_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::fabs(a.values.value(i)));
  // By the semicircle law, the eigenvalues of a random symmetric matrix lie within this.
  const long double radius = 2 * largest * std::sqrt(static_cast<long double>(order));
  for (int64_t row = 0; row < a.size() / order; ++row) {
    const int64_t position = row * order + row % order;
    a.values.set(position, a.values.value(position) + radius + largest);
  }
}

void mirror_matrices(Call& call) {
  Operand& a = call.inputs[0];
  const int64_t order = a.shape[-1];
  for (int64_t position = 0; position < a.size(); ++position) {
    const int64_t past_diagonal = position % order - position / order % order;
    if (past_diagonal > 0)
      a.values.set_bits(position, a.values.bits(position + past_diagonal * (order - 1)));
  }
}

bool reads_upper_triangle(const Call& call) { return call.attributes[0].ints[0] != 0; }

void fill_symmetric_matrices(Choices& choices, Call& call, int reach,
                             const std::function<DrawnMatrix(Choices&, int64_t order)>& draw) {
  Operand& a = call.inputs[0];
  give_each_element_memory(a);
  fill_matrices(choices, a, [&](Choices& bulk, int64_t) {
    const int scale = draw_scale(bulk, reach);
    return scaled(draw(bulk, a.shape[-1]), scale);
  });
  if (!is_mirrored(call)) poison_triangle(a, !reads_upper_triangle(call));
}

std::optional<Matrix> symmetric_input(const Inspection& it) {
  const Matrix a = it.input(0);
  const bool upper = reads_upper_triangle(it.call);
  Matrix whole = matrix_of(a.rows, a.columns, [&](int64_t row, int64_t column) {
    return (row < column) == upper ? a(row, column) : a(column, row);
  });
  if (is_mirrored(it.call) && whole.values != a.values) return std::nullopt;
  return whole;
}

}  // namespace opfuzz
