#pragma once

// A formula as the evaluator takes it. lowering.h makes one.

#include <opfuzz/model/formula.h>

#include <algorithm>
#include <forward_list>

#include "oracles/evaluation/step_cases.h"

namespace opfuzz::oracle {

/// Every integer from `lo` to `hi`.
struct IntegerRange {
  int64_t lo = INT64_MIN;
  int64_t hi = INT64_MAX;
  bool operator==(const IntegerRange&) const = default;
};

/// One step over a row-major run of elements. It has no shape: views do all the moving, and a
/// reduction takes consecutive rows. Fields that have no comment are those of `Node`.
struct FlatNode {
  Step step = Step::constant;
  NumberType type = NumberType::real;  ///< The arithmetic that the step is done in.
  Function function = Function::div;
  DType dtype = DType::f32;
  bool keeps_exact = false;
  bool saturates = false;
  bool counts_terms = false;
  bool is_exact = false;  ///< Evaluated by IntegerDomain, and not as intervals.
  /// Of a reciprocal, a function or a power: that of its first operand, if it would show.
  bool is_zero_sign_open = false;
  std::array<int, 3> operands{-1, -1, -1};
  int index = 0;
  /// For an input that lowering has worked out: the exact node whose results it holds.
  int origin = -1;
  int64_t size = 0;
  int64_t length = 0;
  /// A contraction multiplies [batch, rows, length] by the transpose of [batch, columns, length].
  int64_t rows = 0;
  int64_t columns = 0;
  const Elements* values = nullptr;  ///< Of an input.
  /// The node of the graph, for a constant's number, an allowance or a name.
  const Node* recorded = nullptr;
  /// For an integer that intervals hold: its values in any correct kernel.
  IntegerRange range;

  bool is_integer() const { return type == NumberType::integer; }
};

/// What evaluation needs to know about a node, beyond the node itself.
struct Role {
  bool is_used = false;
  bool is_last = false;  ///< Only the store rounds after it.
  bool is_root = false;  ///< Its elements reach the output as they are.
  bool is_kept = false;  ///< Its elements stay in memory: they are read out of order or twice.
  bool is_shared = false;
  bool is_reduced = false;
};

struct FlatFormula {
  struct Output {
    int node = -1;
    int scale = -1;
    int64_t size = 0;
    /// Exact integers, and data that is only moved, have one right answer.
    bool is_exact = false;
    std::span<const Role> roles;  ///< Of each node.
  };

  const Formula* graph = nullptr;
  std::vector<FlatNode> nodes;
  std::vector<IndexMap> maps;
  std::vector<Output> outputs;
  std::vector<Role> roles;  ///< Those of all outputs.
  /// What the nodes that have an `origin` hold.
  std::forward_list<Elements> exact_parts;
  /// Whether intervals hold integers that are too large for doubles.
  bool has_wide_integers = false;
};

}  // namespace opfuzz::oracle
