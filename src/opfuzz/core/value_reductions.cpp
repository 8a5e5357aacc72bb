#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>

namespace opfuzz {
namespace {

struct AxisSplit {
  Dims kept;
  Dims reduced;
};

AxisSplit split_axes(const Dims& axes, int rank) {
  const unsigned listed = require_distinct_axes(axes, rank);
  AxisSplit split;
  for (int axis = 0; axis < rank; ++axis) {
    (((listed >> axis) & 1U) != 0 ? split.reduced : split.kept).push_back(axis);
  }
  return split;
}

Value add_reduction(Formula& formula, Node node, const Shape& shape) {
  node.size = checked_size(shape);
  const int result = formula.add(node);
  if (is_extreme(node.step)) return {formula, result, shape};
  const Node scale{.step = Step::largest_term, .operands = {result, -1, -1}, .size = node.size};
  return {formula, result, shape, formula.add(scale)};
}

Value reduce(Step step, const Value& x, const Dims& axes) {
  Formula& formula = x.formula();
  const auto [kept, reduced] = split_axes(axes, x.rank());
  formula.rows.push_back({x.shape(), reduced});
  const Value rows = transpose(Value(formula, x.node(), x.shape()), kept + reduced);
  Shape shape = x.shape();
  for (const int64_t axis : reduced) shape[axis] = 1;
  const Node node{.step = step,
                  .operands = {rows.node(), -1, -1},
                  .length = x.shape().permuted(reduced).product()};
  return add_reduction(formula, node, step == Step::cumsum ? rows.shape() : shape);
}

/// The oracle holds a contraction's right side whole, streams its left, and vectorises over
/// columns.
bool is_quicker_transposed(const Node& product) {
  constexpr int64_t kCachedElements = 1 << 16;
  return product.rows >= 8 && product.columns > 8 * product.rows &&
         product.columns * product.length > kCachedElements;
}

}  // namespace

Value sum(const Value& x, const Dims& axes) { return reduce(Step::sum, x, axes); }
Value mean(const Value& x, const Dims& axes) { return reduce(Step::mean, x, axes); }
Value max(const Value& x, const Dims& axes) { return reduce(Step::row_max, x, axes); }
Value min(const Value& x, const Dims& axes) { return reduce(Step::row_min, x, axes); }

Value argmax(const Value& x, int64_t axis) {
  require(x.shape(axis) > 0, "the axis is empty");
  return reduce(Step::argmax, x, {axis});
}

Value cumsum(const Value& x, int64_t axis) {
  return move_axis(reduce(Step::cumsum, x, {axis}), -1, axis);
}

Value contract(const Value& a, const Value& b, const Value& addend) {
  require(a.rank() >= 2 && b.rank() >= 2 && a.shape(-1) == b.shape(-1),
          "the contracted extents differ");
  Formula& formula = a.formula();
  const Shape batch =
      broadcast_shapes(a.shape().range(0, a.rank() - 2), b.shape().range(0, b.rank() - 2));
  Node node{
      .step = Step::contract, .length = a.shape(-1), .rows = a.shape(-2), .columns = b.shape(-2)};
  formula.rows.push_back({a.shape(), {a.rank() - 1}});
  const Shape shape = batch + Shape{node.rows, node.columns};
  const bool swaps = is_quicker_transposed(node);
  const auto oriented = [&](const Value& x) { return swaps ? move_axis(x, -1, -2) : x; };
  node.operands = {a.node_in(formula, batch + Shape{node.rows, node.length}),
                   b.node_in(formula, batch + Shape{node.columns, node.length}), -1};
  if (addend.present())
    node.operands[2] = oriented({formula, addend.node_in(formula, shape), shape}).node();
  if (swaps) {
    std::swap(node.operands[0], node.operands[1]);
    std::swap(node.rows, node.columns);
  }
  return oriented(add_reduction(formula, node, batch + Shape{node.rows, node.columns}));
}

Value matmul(const Value& a, const Value& b) {
  require(a.rank() >= 1 && b.rank() >= 1, "an operand has rank 0");
  const Value left = a.rank() == 1 ? reshape(a, {1, a.size()}) : a;
  const Value right = b.rank() == 1 ? reshape(b, {1, b.size()}) : move_axis(b, -2, -1);
  Dims added;
  if (a.rank() == 1) added.push_back(-2);
  if (b.rank() == 1) added.push_back(-1);
  return squeeze(contract(left, right), added);
}

Value squeeze(const Value& x, const Dims& axes) {
  return reshape(x, x.shape().permuted(split_axes(axes, x.rank()).kept));
}

Dims axes_from(const Value& x, int64_t axis) {
  return all_axes(x.rank()).range(normalize_axis(axis, x.rank()), x.rank());
}

}  // namespace opfuzz
