#include <opfuzz/model/layout.h>

#include <algorithm>
#include <cmath>

#include "core/bulk.h"
#include "generators/matrices.h"

namespace opfuzz {

int draw_condition(Choices& choices, DType dtype, int64_t order) {
  // What is left of the type's precision after the roundings of an elimination, and their growth.
  const auto spent = static_cast<int>(std::bit_width(static_cast<uint64_t>(order + 8))) + 7;
  const int most = std::max(format_of(dtype).precision - spent, 1);
  switch (choices.weighted({50, 42, 8})) {
    case 0: return static_cast<int>(choices.between(0, 3));
    case 1: return static_cast<int>(choices.between(0, most));
    default: return most;
  }
}

int draw_scale(Choices& choices, int reach) {
  switch (choices.weighted({55, 20, 15, 10})) {
    case 0: return 0;
    case 1: return static_cast<int>(choices.between(-std::min(reach, 8), std::min(reach, 8)));
    case 2: return static_cast<int>(choices.between(-reach, reach));
    default: return choices.percent(50) ? reach : -reach;
  }
}

DrawnMatrix scaled(DrawnMatrix a, int exponent) {
  const double factor = std::ldexp(1.0, exponent);
  for (double& value : a.values) value *= factor;
  return a;
}

int reach_of_squares(DType dtype) {
  const Format& format = format_of(dtype);
  return std::max(-std::ilogb(format.min_normal) / 2 - format.precision, 0);
}

void fill_matrices(Choices& choices, Operand& operand,
                   const std::function<DrawnMatrix(Choices&, int64_t item)>& draw) {
  if (operand.size() == 0) return;
  const int64_t size = operand.shape[-2] * operand.shape[-1];
  Choices bulk(choices.bits(4));
  for (int64_t item = 0; item < operand.size() / size; ++item)
    encode_all(operand.dtype, draw(bulk, item).values.data(), size, operand.values.at(item * size));
}

void give_each_element_memory(Operand& operand) {
  const int rank = operand.shape.rank();
  if (has_repeats(operand.shape.range(rank - 2, rank), operand.strides.range(rank - 2, rank)))
    operand.strides = dense_strides(operand.shape);
}

void poison_triangle(Operand& operand, bool upper) {
  const int64_t order = operand.shape[-1];
  const uint64_t nan = encode(operand.dtype, NAN);
  for (int64_t position = 0; position < operand.size(); ++position) {
    const int64_t row = position / order % order;
    const int64_t column = position % order;
    if (upper ? row < column : row > column) operand.values.set_bits(position, nan);
  }
}

}  // namespace opfuzz
