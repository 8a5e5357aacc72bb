#pragma once

#include <opfuzz/model/case.h>
#include <opfuzz/model/numerics.h>
#include <opfuzz/model/step.h>

#include <functional>

namespace opfuzz {

class Value;

/// The gradient of each operand, from that of the result, and the result as a kernel may have
/// stored it.
using GradientRule = std::function<std::vector<Value>(const Value& incoming, const Value& result)>;

/// A mistake in an operator's definition. `Operator::build` adds the operator's name.
class FormulaError : public Error {
 public:
  using Error::Error;
};

/// Further steps that a good algorithm may spend on a value.
struct Allowance {
  int64_t roundings = 0;
  Function function = Function::exp;
  int64_t calls = 0;  ///< Of `function`, whose results multiply the value.
  /// Whether the value may itself be a result of `function`, with that result's absolute error.
  bool is_result = false;
};

/// One step of a formula, and the tensor that it gives. The operands of an element-wise step have
/// its own shape.
struct Node {
  Step step = Step::constant;
  /// `Formula::add` raises this to what the step and its operands need.
  NumberType type = NumberType::integer;
  Function function = Function::div;
  DType dtype = DType::f32;  ///< Of an input, or the one that a conversion gives.
  bool keeps_exact = false;  ///< A result that the compute type holds gets no error.
  /// Of `to_integer`, or of a sum of integers: what `dtype` cannot hold gives its nearest end.
  bool saturates = false;
  bool counts_terms = false;  ///< Of a sum: see `counted_sum`.
  /// Set by `Formula::add`: an integer with one right value, since nothing before it may vary.
  bool is_exact = false;
  /// A contraction multiplies [batch..., m, length] by the transpose of [batch..., n, length].
  /// Its third operand, if any, is one more term of each sum.
  std::array<int, 3> operands{-1, -1, -1};
  int index = 0;      ///< An input's position, or a view's index map.
  unsigned axes = 0;  ///< A bit for each axis that is reduced.
  int64_t size = 0;
  int64_t length = 0;  ///< Of a reduced row.
  long double number = 0;
  Allowance allowance;
  std::string_view name;
  Shape shape;

  bool reduces(int axis) const { return ((axes >> axis) & 1U) != 0; }
};

/// Calls `visit(slot, operand)` for each operand that a node has. It is unrolled, since every pass
/// over a small case's formula spends its time here.
template <class AnyNode, class Visitor>
[[gnu::always_inline]] inline void for_each_operand(const AnyNode& node, const Visitor& visit) {
#pragma GCC unroll 3
  for (size_t slot = 0; slot < 3; ++slot) {
    if (node.operands[slot] < 0) return;
    visit(slot, node.operands[slot]);
  }
}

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

/// An operator's reference for one call, as a graph in which operands precede their uses. It says
/// what is computed. How to evaluate it is decided later, in oracles/lowering.h.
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

  /// See `with_gradient`.
  struct StatedGradient {
    int node;
    std::vector<int> operands;  ///< -1 for one that is absent or a constant.
    GradientRule rule;
    bool is_elementwise;
  };

  const Call* call = nullptr;
  /// How many of the call's inputs the operator's own steps take. For a backward pass, that leaves
  /// out the last ones, whose shapes are worked out along with the outputs'.
  size_t own_inputs = 0;
  std::vector<Shape> later_inputs;
  /// Stated gradients are kept only for a backward pass, since they cost time.
  bool keeps_gradients = false;
  std::vector<StatedGradient> gradients;
  const Numerics* numerics = &Numerics::ieee();  ///< Of the kernel that it is recorded for.
  DType result_dtype = DType::f32;
  std::vector<Node> nodes;
  std::vector<IndexMap> maps;
  std::vector<Piece> pieces;
  /// Tensors that the operator has worked out itself. They count as further inputs.
  std::vector<Elements> known;
  std::vector<Output> outputs;
  std::vector<Rows> rows;
  /// Pairs of a node and its magnitude: see `with_magnitude`.
  std::vector<std::pair<int, int>> magnitudes;
  /// Pairs of a node and the input of a block type whose values it holds.
  std::vector<std::pair<int, int>> decoded_inputs;
  /// The graph gives only the outputs' shapes, and the operator's check judges their values.
  bool is_checked = false;
  /// Recording it looked at the inputs' values, so it holds for no others.
  bool reads_values = false;

  /// Forgets the graph and keeps its memory.
  void reset(const Call& for_call, DType result, const Numerics& declared = Numerics::ieee());
  /// Works out the node's type, and returns its number.
  int add(const Node& node);
  /// Drops the nodes that no output needs, and numbers the rest anew.
  void prune();
  const Elements& values(const Node& input) const {
    const size_t given = call->inputs.size();
    const auto index = static_cast<size_t>(input.index);
    return index < given ? call->inputs[index].values : known[index - given];
  }

  /// True if the node only moves elements of this type around.
  bool is_movement(int node, DType dtype) const;
  /// Whether the call's inputs and its result are all integers.
  bool has_integer_operands() const;
  /// Whether every result is an exact integer, on which a profile has no bearing.
  bool is_integer() const;
  /// Whether any step rounds.
  bool computes() const;
  /// The first node with one of these steps, if there is one.
  const Node* find(std::initializer_list<Step> steps) const;

 private:
  uint64_t steps_in_use_ = 0;  ///< A bit for each.
};

}  // namespace opfuzz
