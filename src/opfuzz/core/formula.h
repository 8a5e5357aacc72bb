#pragma once

#include <opfuzz/core/case.h>
#include <opfuzz/core/numerics.h>

namespace opfuzz {

enum class Step : uint8_t {
  // Sources.
  input,
  constant,
  unspecified,
  view,
  largest_term,
  // Element by element.
  negate,
  abs,
  floor,
  round,
  trunc,
  add,
  subtract,
  multiply,
  product,  ///< Of three, in any order.
  square,
  reciprocal,
  quotient,
  minimum,
  maximum,
  function,
  pow,
  less,
  select,
  any_of,
  allow,
  declared,
  stored_as,
  limit,
  skippable,
  unless_overflow,
  // Along rows.
  sum,
  mean,
  row_max,
  row_min,
  argmax,
  cumsum,
  contract,
};

constexpr bool is_reduction(Step step) { return step >= Step::sum; }
constexpr bool rounds(Step step) {
  return (step >= Step::add && step <= Step::reciprocal) || step == Step::function ||
         step == Step::pow || step == Step::sum || step == Step::mean || step >= Step::cumsum;
}
constexpr bool is_extreme(Step step) { return step >= Step::row_max && step <= Step::argmax; }

/// Further steps that a good algorithm may spend on a value.
struct Allowance {
  int64_t roundings = 0;
  Function function = Function::exp;
  int64_t calls = 0;  ///< Of `function`, whose results multiply the value.
  /// Whether the value may itself be a result of `function`, with that result's absolute error.
  bool is_result = false;
};

/// One primitive step over a flat, row-major run of elements.
struct Node {
  Step step = Step::constant;
  Function function = Function::div;
  DType dtype = DType::f32;  ///< Of an input, or of `stored_as`.
  std::array<int, 3> operands{-1, -1, -1};
  int index = 0;  ///< An input's position, or a view's index map.
  int64_t size = 0;
  int64_t length = 0;  ///< Of a reduced row.
  /// A contraction multiplies [batch, rows, length] by the transpose of [batch, columns, length].
  /// Its third operand, if any, is one more term of each sum.
  int64_t rows = 0;
  int64_t columns = 0;
  long double number = 0;
  bool keeps_exact = false;  ///< A result that the compute type holds gets no error.
  Allowance allowance;
  std::string_view name;
};

/// A stretch of a view's axis that steps evenly through the source.
struct Piece {
  /// An offset that takes the view's background. Far enough down that sums stay negative.
  static constexpr int64_t kHole = -(int64_t{1} << 58);

  int64_t begin;
  int64_t end;
  int64_t offset;  ///< Of the first coordinate.
  int64_t stride;

  int64_t source(int64_t coordinate) const { return offset + (coordinate - begin) * stride; }
};

/// Where each element of a view comes from: `offset` plus one term per axis.
struct IndexMap {
  Shape shape;
  Strides strides;
  int64_t offset = 0;
  int pieced_axis = -1;  ///< This axis follows some of the formula's pieces, and not a stride.
  size_t first_piece = 0;
  size_t piece_count = 0;
};

/// An operator's reference for one call, as a graph in which operands precede their uses.
struct Formula {
  struct Output {
    int node = -1;
    int scale = -1;  ///< What "wide" is measured against, beside the value's own magnitude.
    Shape shape;
  };
  /// The axes along which the formula first reduces a tensor.
  struct Rows {
    Shape shape;
    Dims axes;
  };

  const Call* call = nullptr;
  DType result_dtype = DType::f32;
  std::vector<Node> nodes;
  std::vector<IndexMap> maps;
  std::vector<Piece> pieces;
  /// Tensors that the operator has worked out itself. They count as further inputs.
  std::vector<Elements> known;
  std::vector<Output> outputs;
  std::vector<Rows> rows;
  /// The graph gives only the outputs' shapes, and the operator's check judges their values.
  bool is_checked = false;
  /// Recording it looked at the inputs' values, so it holds for no others.
  bool reads_values = false;

  /// Forgets the graph and keeps its memory.
  void reset(const Call& for_call, DType result);
  int add(const Node& node) {
    nodes.push_back(node);
    return static_cast<int>(nodes.size()) - 1;
  }
  const Elements& values(const Node& input) const {
    const size_t given = call->inputs.size();
    const auto index = static_cast<size_t>(input.index);
    return index < given ? call->inputs[index].values : known[index - given];
  }

  /// True if the node only moves elements of this type around.
  bool is_movement(int node, DType dtype) const;
  bool is_integer() const;
  /// Whether any step rounds.
  bool computes() const;
  /// The first node with one of these steps, if there is one.
  const Node* find(std::initializer_list<Step> steps) const;
};

}  // namespace opfuzz
