#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>

namespace opfuzz {
namespace {

/// A sum of squares or products can be exact only if its terms are, so those that the compute type
/// holds get no error. Nor do the differences that a variance squares.
void keep_terms_exact(Formula& formula, int terms) {
  Node& node = formula.nodes[terms];
  if (node.step != Step::square && node.step != Step::multiply) return;
  node.keeps_exact = true;
  for_each_operand(node, [&](size_t, int id) {
    Node& factor = formula.nodes[id];
    factor.keeps_exact |= factor.step == Step::add || factor.step == Step::subtract;
  });
}

Value add_reduction(Formula& formula, Node node) {
  if (formula.numerics->saturating_sums && is_sum(node.step) && formula.has_integer_operands()) {
    node.saturates = true;
    node.dtype = formula.result_dtype;
  }
  const int result = formula.add(node);
  if (is_extreme(node.step)) return {formula, result, node.shape};
  const Node scale{.step = Step::term_summary,
                   .operands = {result, -1, -1},
                   .size = node.size,
                   .shape = node.shape};
  return {formula, result, node.shape, formula.add(scale)};
}

Value reduce(Step step, const Value& x, const Dims& axes) {
  Formula& formula = x.formula();
  Node node{.step = step,
            .operands = {x.node(), -1, -1},
            .axes = require_distinct_axes(axes, x.rank()),
            .length = 1,
            .shape = x.shape()};
  Dims reduced;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!node.reduces(axis)) continue;
    reduced.push_back(axis);
    node.length *= node.shape[axis];
    if (step != Step::cumsum) node.shape[axis] = 1;
  }
  node.size = checked_size(node.shape);
  formula.rows.push_back({x.shape(), reduced});
  if (step == Step::sum || (step == Step::mean && !formula.numerics->running_means))
    keep_terms_exact(formula, x.node());
  return add_reduction(formula, node);
}

}  // namespace

Value sum(const Value& x, const Dims& axes) { return reduce(Step::sum, x, axes); }
CountedSum counted_sum(const Value& x, const Dims& axes) {
  const Value total = sum(x, axes);
  Formula& formula = x.formula();
  formula.nodes[total.node()].counts_terms = true;
  return {{formula, total.node(), total.shape()}, {formula, total.scale_node(), total.shape()}};
}
Value mean(const Value& x, const Dims& axes) { return reduce(Step::mean, x, axes); }
Value max(const Value& x, const Dims& axes) { return reduce(Step::row_max, x, axes); }
Value min(const Value& x, const Dims& axes) { return reduce(Step::row_min, x, axes); }

Value argmax(const Value& x, int64_t axis) {
  require(x.shape(axis) > 0, "the axis is empty");
  return reduce(Step::argmax, x, {axis});
}

Value cumsum(const Value& x, int64_t axis) { return reduce(Step::cumsum, x, {axis}); }

Value contract(const Value& a, const Value& b, const Value& addend) {
  require(a.rank() >= 2 && b.rank() >= 2 && a.shape(-1) == b.shape(-1),
          "the contracted extents differ");
  Formula& formula = a.formula();
  const Shape batch =
      broadcast_shapes(a.shape().range(0, a.rank() - 2), b.shape().range(0, b.rank() - 2));
  const int64_t length = a.shape(-1);
  Node node{
      .step = Step::contract, .length = length, .shape = batch + Shape{a.shape(-2), b.shape(-2)}};
  node.size = checked_size(node.shape);
  node.operands = {a.node_in(formula, batch + Shape{a.shape(-2), length}),
                   b.node_in(formula, batch + Shape{b.shape(-2), length}),
                   addend.present() ? addend.node_in(formula, node.shape) : -1};
  formula.rows.push_back({a.shape(), {a.rank() - 1}});
  return add_reduction(formula, node);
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
  const unsigned listed = require_distinct_axes(axes, x.rank());
  Shape kept;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (((listed >> axis) & 1U) == 0) kept.push_back(x.shape()[axis]);
  }
  return listed == 0 ? x : reshape(x, kept);
}

Dims axes_from(const Value& x, int64_t axis) {
  return all_axes(x.rank()).range(normalize_axis(axis, x.rank()), x.rank());
}

}  // namespace opfuzz
