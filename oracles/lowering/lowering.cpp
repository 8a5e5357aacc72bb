#include "oracles/lowering/lowering.h"

#include <cmath>

#include "oracles/evaluation/roles.h"
#include "oracles/evaluation/workspace.h"
#include "oracles/integers/exact_parts.h"
#include "oracles/integers/integer_ranges.h"
#include "oracles/lowering/index_maps.h"
#include "oracles/lowering/zero_signs.h"

namespace opfuzz::oracle {
namespace {

using enum NumberType;

/// The oracle holds a contraction's right side whole, streams its left, and vectorises over
/// columns.
bool is_quicker_transposed(const FlatNode& product) {
  constexpr int64_t kCachedElements = 1 << 16;
  return product.rows >= 8 && product.columns > 8 * product.rows &&
         product.columns * product.length > kCachedElements;
}

/// Whether a node's values are whole numbers in every kernel, even if they are reals.
bool is_whole(const Formula& formula, int top) {
  std::vector<bool> whole(top + 1);
  for (int id = 0; id <= top; ++id) {
    const Node& node = formula.nodes[id];
    const Wholeness rule = traits_of(node.step).wholeness;
    bool follows = rule == Wholeness::as_operands;
    for_each_operand(node, [&](size_t slot, int operand) {
      follows &= is_condition(node.step, slot) || whole[operand];
    });
    whole[id] = follows || rule == Wholeness::always || node.type == integer ||
                (node.step == Step::constant && node.number == std::trunc(node.number));
  }
  return whole[top];
}

class Lowering {
 public:
  Lowering(const Formula& formula, FlatFormula& flat)
      : formula_(formula),
        flat_(flat),
        versions_(workspace_.make<Version>(2 * formula.nodes.size())) {}

  void run() {
    for (size_t i = 0; i < formula_.outputs.size(); ++i) need_output(i);
    for (auto id = static_cast<int>(formula_.nodes.size()); id-- > 0;) need_operands(id);
    for (int id = -1; const Node& node : formula_.nodes) {
      ++id;
      if (version(id, integer).is_needed)
        version(id, integer).id = held_if_costly(node, lower<integer>(node));
      if (!version(id, real).is_needed) continue;
      version(id, real).id =
          is_only_integer(node) ? as_real(version(id, integer).id) : lower<real>(node);
    }
    for (size_t i = 0; i < formula_.outputs.size(); ++i) finish_output(i);
    flat_.roles.resize(flat_.outputs.size() * flat_.nodes.size());
    for (Role* roles = flat_.roles.data(); FlatFormula::Output & output : flat_.outputs) {
      output.roles = {roles, flat_.nodes.size()};
      assign_roles(flat_, output, {roles, flat_.nodes.size()});
      roles += flat_.nodes.size();
    }
  }

 private:
  /// A node of the graph in one arithmetic. Some are needed in both.
  struct Version {
    bool is_needed = false;
    int id = -1;
  };

  Version& version(int id, NumberType type) { return versions_[2 * id + (type == real ? 1 : 0)]; }
  static bool is_only_integer(const Node& node) {
    return traits_of(node.step).typing == Typing::integer;
  }
  DType output_dtype(size_t i) const { return formula_.call->outputs[i].dtype; }
  NumberType output_type(size_t i) const {
    return is_float(output_dtype(i)) ? real : formula_.nodes[formula_.outputs[i].node].type;
  }

  /// The arithmetic in which a node that is done in `type` wants an operand.
  [[gnu::always_inline]] NumberType operand_type(const Node& node, size_t slot,
                                                 NumberType type) const {
    if (type == real && node.step != Step::to_float) return real;
    const auto own = [&](size_t at) { return formula_.nodes[node.operands[at]].type; };
    return node.step == Step::less ? std::max(own(0), own(1)) : own(slot);
  }

  void need_output(size_t i) {
    const Formula::Output& output = formula_.outputs[i];
    const Node& node = formula_.nodes[output.node];
    const DType dtype = output_dtype(i);
    const bool is_exact =
        is_float(dtype) ? formula_.is_movement(output.node, dtype) : node.is_exact;
    flat_.outputs.push_back({.size = node.size, .is_exact = is_exact});
    version(output.node, output_type(i)).is_needed = true;
    if (output.scale >= 0 && !is_exact) version(output.scale, real).is_needed = true;
  }

  void need_operands(int id) {
    const Node& node = formula_.nodes[id];
    const auto need_in = [&](NumberType type) __attribute__((always_inline)) {
      for_each_operand(node, [&](size_t slot, int operand) {
        version(operand, operand_type(node, slot, type)).is_needed = true;
      });
    };
    if (version(id, real).is_needed) {
      if (is_only_integer(node)) {
        version(id, integer).is_needed = true;
      } else {
        need_in(real);
      }
    }
    if (version(id, integer).is_needed) need_in(integer);
  }

  void finish_output(size_t i) {
    const Formula::Output& output = formula_.outputs[i];
    FlatFormula::Output& lowered = flat_.outputs[i];
    lowered.node = version(output.node, output_type(i)).id;
    const DType dtype = output_dtype(i);
    // An exact result wraps as it is stored, unless its type is narrower than a byte.
    if (lowered.is_exact && !kNibbles.contains(dtype)) return;
    if (output.scale >= 0 && !lowered.is_exact) lowered.scale = version(output.scale, real).id;
    if (is_float(dtype)) return;
    FlatNode store{.type = output_type(i),
                   .dtype = dtype,
                   .is_exact = lowered.is_exact,
                   .operands = {lowered.node, -1, -1},
                   .size = lowered.size};
    if (store.is_integer()) {
      store.step = Step::wrap;
      if (!contains(range_of(dtype), flat_.nodes[lowered.node].range)) lowered.node = add(store);
    } else {
      store.step = Step::trunc;
      if (!is_whole(formula_, output.node)) lowered.node = add(store);
      flat_.has_wide_integers |= is_wide(range_of(dtype));
    }
  }

  template <NumberType type>
  int lower(const Node& node) {
    FlatNode flat{.step = node.step,
                  .type = type,
                  .function = node.function,
                  .dtype = node.dtype,
                  .keeps_exact = node.keeps_exact,
                  .saturates = node.saturates,
                  .counts_terms = node.counts_terms,
                  .is_exact = type == integer && node.is_exact,
                  .index = node.index,
                  .size = node.size,
                  .length = node.length,
                  .recorded = &node};
    for_each_operand(node, [&](size_t slot, int given) {
      const NumberType wanted = operand_type(node, slot, type);
      const int operand = version(given, wanted).id;
      flat.operands[slot] = wanted == real || flat.is_exact ? operand : for_intervals(operand);
    });
    if (shows_zero_sign(node))
      flat.is_zero_sign_open =
          has_open_zero_sign(formula_, node.operands[0]) ||
          (node.step == Step::atan2 && has_open_zero_sign(formula_, node.operands[1]));
    const int first = flat.operands[0];
    switch (node.step) {
      case Step::input: flat.values = &formula_.values(node); return add(flat);
      case Step::constant:
      case Step::unspecified: return add(flat);
      case Step::term_summary: return lower_term_summary(flat);
      case Step::reshape: return first;
      case Step::broadcast: return view(first, broadcasting(operand_shape(node), node.shape));
      case Step::view: return view(flat, formula_.maps[node.index]);
      case OPFUZZ_ELEMENTWISE_STEPS:
        return type == integer && traits_of(node.step).typing == Typing::idles ? first : add(flat);
      case Step::sum:
      case Step::mean:
      case Step::row_max:
      case Step::row_min:
      case Step::argmax:
      case Step::cumsum: return lower_reduction(node, flat);
      case Step::contract: return lower_contraction(node, flat);
    }
    misplaced_step();
  }

  const Shape& operand_shape(const Node& node) const {
    return formula_.nodes[node.operands[0]].shape;
  }

  /// A sum keeps its largest terms in its own order, so a view of the sum is applied to them too.
  int lower_term_summary(FlatNode& flat) {
    FlatNode sum = flat_.nodes[flat.operands[0]];
    if (sum.step != Step::view) return add(flat);
    flat.operands[0] = sum.operands[0];
    sum.operands[0] = add(flat);
    return add(sum);
  }

  int lower_reduction(const Node& node, FlatNode& flat) {
    const Shape& shape = operand_shape(node);
    // With the reduced axes last, each row is consecutive.
    Dims order;
    for (const bool reduced : {false, true}) {
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (node.reduces(axis) == reduced) order.push_back(axis);
      }
    }
    if (std::ranges::is_sorted(order)) return add(flat);
    flat.operands[0] = view(flat.operands[0], transposing(shape, order));
    return node.step == Step::cumsum ? view(add(flat), untransposing(shape, order)) : add(flat);
  }

  int lower_contraction(const Node& node, FlatNode& flat) {
    flat.rows = node.shape[-2];
    flat.columns = node.shape[-1];
    if (!is_quicker_transposed(flat)) return add(flat);
    Dims order = all_axes(node.shape.rank());
    std::swap(order[-1], order[-2]);
    std::swap(flat.rows, flat.columns);
    std::swap(flat.operands[0], flat.operands[1]);
    if (flat.operands[2] >= 0)
      flat.operands[2] = view(flat.operands[2], transposing(node.shape, order));
    return view(add(flat), untransposing(node.shape, order));
  }

  int view(int source, const IndexMap& map) {
    const FlatNode& from = flat_.nodes[source];
    FlatNode flat{.step = Step::view,
                  .type = from.type,
                  .is_exact = from.is_exact,
                  .operands = {source, -1, -1},
                  .size = map.shape.product()};
    return view(flat, map);
  }

  int view(FlatNode& flat, const IndexMap& map) {
    const IndexMap simplest = coalesced(map);
    if (is_identity(simplest, flat_.nodes[flat.operands[0]].size)) return flat.operands[0];
    flat.index = static_cast<int>(flat_.maps.size());
    flat_.maps.push_back(simplest);
    return add(flat);
  }

  /// Several exact parts may follow from one sum, which is then worked out only once.
  int held_if_costly(const Node& node, int id) {
    if (!node.is_exact || !is_sum(node.step) ||
        std::ranges::all_of(flat_.outputs, &FlatFormula::Output::is_exact))
      return id;
    FlatNode part = exact_part(flat_, id);
    part.is_exact = true;
    return add(part);
  }

  /// The node as an operand that the domains of intervals and estimates can read.
  int for_intervals(int id) {
    if (!flat_.nodes[id].is_exact) return id;
    FlatNode source = flat_.nodes[id];
    if (source.step != Step::input && source.step != Step::constant) source = exact_part(flat_, id);
    source.is_exact = false;
    return add(source);
  }

  int as_real(int id) {
    if (!flat_.nodes[id].is_exact)
      return add({.step = Step::to_real,
                  .dtype = DType::i64,
                  .operands = {id, -1, -1},
                  .size = flat_.nodes[id].size});
    const int input = for_intervals(id);
    flat_.nodes[input].type = real;
    return input;
  }

  [[gnu::always_inline]] int add(const FlatNode& node) {
    flat_.nodes.push_back(node);
    if (node.is_integer() && !node.is_exact) find_range(flat_.nodes.back());
    return count_++;
  }

  void find_range(FlatNode& node) {
    node.range = possible_range(flat_, node);
    flat_.has_wide_integers |= is_wide(node.range);
  }

  const Formula& formula_;
  FlatFormula& flat_;
  Workspace workspace_;
  std::span<Version> versions_;
  int count_ = 0;  ///< Of flat nodes.
};

}  // namespace

void lower(const Formula& formula, FlatFormula& flat) {
  flat.graph = &formula;
  flat.nodes.clear();
  flat.maps.clear();
  flat.outputs.clear();
  flat.roles.clear();
  flat.exact_parts.clear();
  flat.has_wide_integers = false;
  Lowering(formula, flat).run();
}

}  // namespace opfuzz::oracle
