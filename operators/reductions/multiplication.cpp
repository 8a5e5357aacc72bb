// Products of many factors. Every order has as many roundings, so one order's relative error holds
// for all. They differ only in what overflows and underflows.

#include "operators/reductions/multiplication.h"

#include <opfuzz/operators/building_blocks.h>

#include <cmath>

namespace opfuzz {
namespace {

Value by_halves(Value x) {
  if (x.shape(-1) == 0) return pad(x, -1, 0, 1, 1);
  for (int64_t length = x.shape(-1); length > 1; length = x.shape(-1)) {
    const int64_t half = (length + 1) / 2;
    x = slice(x, -1, {0, half, 1}) * pad(x, -1, -half, length % 2, 1);
  }
  return x;
}

/// Each element, times all before it.
Value by_doubling(Value x) {
  for (int64_t reach = 1; reach < x.shape(-1); reach *= 2) x = x * pad(x, -1, reach, -reach, 1);
  return x;
}

Value in_any_order(Value (*multiply)(Value), const Value& x) {
  // A lone factor goes through arithmetic too, and so is no exact copy.
  const Value y = x.shape(-1) == 1 ? x * 1 : multiply(x);
  if (x.type() == NumberType::integer || x.shape(-1) <= 2) return y;
  const Value size = abs(x);
  // Of all partial products, that of the large factors is the largest, and so on.
  const Value largest = multiply(select(size < HUGE_VAL, maximum(size, 1), 1));
  const Value smallest = multiply(select(size > 0, minimum(size, 1), 1));
  const Numerics& numerics = x.numerics();
  const Format& format = format_of(numerics.compute_dtype(x.result_dtype() == DType::f64));
  const double lost = numerics.flush_subnormals.empty() ? format.step : format.min_normal;
  // What an underflow loses is scaled by the later factors. An infinite one may meet a zero.
  const Value underflown =
      select(abs(y) < HUGE_VAL, within(y, largest * (lost * static_cast<long double>(x.shape(-1)))),
             unspecified(y));
  // Comparisons, since a long product can leave the oracle's own range too.
  const Value other = select(largest < format.max,
                             select(smallest < format.min_normal, underflown, y), unspecified(y));
  return any_of(y, select(multiply(select(is_nan(x), 0, 1)), other, y));
}

/// A long row of random factors gives only zero or infinity, and one of integers only zero. So most
/// factors become nearly 1 in magnitude, or odd.
void tame_factors(Choices& choices, Elements& values, int64_t length) {
  if (choices.percent(length <= 16 ? 50 : 3)) return;
  const int64_t kept = choices.pick({0, 2, 8});
  const double reach = std::fmin(0.5, 4 / std::sqrt(static_cast<double>(length) + 1));
  Choices bulk(choices.bits(4));
  for (int64_t i = 0; i < values.size(); ++i) {
    if (bulk.below(length) < kept) continue;
    if (is_float(values.dtype())) {
      const double size = 1 + reach * (bulk.fraction() - 0.5);
      values.set(i, bulk.sign() * size);
    } else {
      values.set_bits(i, values.bits(i) | 1U);
    }
  }
}

/// For an operator whose first attribute names the axes.
void draw_factors(Choices& choices, Call& call) {
  Operand& x = call.inputs[0];
  tame_factors(choices, x.values, x.shape.permuted(call.attributes[0].ints).product());
}

}  // namespace

Value row_products(const Value& x) { return in_any_order(by_halves, x); }

}  // namespace opfuzz

OPFUZZ_OPERATOR(reduce_prod, "x[dims...] -> y", (Ints, axes, axes()), (Flag, keepdims, flag())) {
  op.summary = "The product of no elements is 1";
  op.types = kNumbers;
  op.formula([](const Value& x, const auto& attrs) {
    const unsigned reduced = require_distinct_axes(attrs.axes, x.rank());
    Dims others;
    Dims rows;
    Shape shape = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis)
      (((reduced >> axis) & 1U) != 0 ? rows : others).push_back(axis);
    for (const int64_t axis : rows) shape[axis] = 1;
    const Value factors =
        reshape(transpose(x, others + rows), {shape.product(), x.shape().permuted(rows).product()});
    return reshape(row_products(factors), attrs.keepdims ? shape : shape.permuted(others));
  });
  op.adjust_values = draw_factors;
}

OPFUZZ_OPERATOR(cumprod, "x[dims...] -> y", (Int, axis, axis()), (Flag, exclusive, flag()),
                (Flag, reverse, flag())) {
  op.summary = "Running products, which exclusive starts from 1 and reverse from the far end";
  op.types = kNumbers;
  op.formula([](const Value& x, const auto& attrs) {
    const int64_t extent = x.shape(attrs.axis);
    if (extent == 0) return x;
    const SliceRange order =
        attrs.reverse ? SliceRange{extent - 1, extent, -1} : SliceRange{0, extent, 1};
    const int64_t shift = attrs.exclusive ? 1 : 0;
    const Value factors = pad(slice(move_axis(x, attrs.axis, -1), -1, order), -1, shift, -shift, 1);
    return move_axis(slice(in_any_order(by_doubling, factors), -1, order), -1, attrs.axis);
  });
  op.adjust_values = draw_factors;
}
