// Reverse mode: walks a formula from its outputs to its inputs, and hands each node's gradient on
// to its operands.

#include "model/gradients/reverse_mode.h"

#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>

#include <algorithm>

#include "model/gradients/derivatives.h"
#include "model/gradients/rearrangement.h"
#include "model/gradients/transposes.h"

namespace opfuzz {
namespace {

using namespace gradients;

/// The gradient with respect to one node.
struct Adjoint {
  Value value;
  /// If present, 0 where a choice has left the element out. Its gradient then stays 0, even beside
  /// a derivative that is not finite.
  Value is_live{};
};

/// Some kernels leave an element out by a branch, and others by multiplying it by zero.
Value left_out(const Value& gradient) { return any_of(0.0, 0.0 * gradient); }

Adjoint masked(const Adjoint& g, const Value& mask) {
  return {select(mask, g.value, left_out(g.value)),
          g.is_live.present() ? select(g.is_live, mask, 0) : mask};
}

/// `g`, after an element-wise step has made it `value`.
Adjoint replaced(const Adjoint& g, const Value& value) {
  if (!g.is_live.present()) return {value};
  return {select(g.is_live, value, left_out(g.value)), g.is_live};
}

class ReversePass {
 public:
  explicit ReversePass(Formula& formula) : formula_(formula), facts_(formula.nodes.size()) {
    for (size_t id = 0; id < facts_.size(); ++id) {
      const Node& node = formula.nodes[id];
      bool varies = node.step == Step::input && node.index < static_cast<int>(formula.own_inputs) &&
                    formula.call->inputs[node.index].needs_gradient;
      for_each_operand(node, [&](size_t, int operand) { varies |= facts_[operand].varies; });
      facts_[id].varies = varies && node.type == NumberType::real;
    }
    for (const Formula::StatedGradient& stated : formula.gradients)
      facts_[stated.node].stated = &stated;
    // The rules' own steps need no gradients.
    formula.keeps_gradients = false;
  }

  void run(std::span<const ForwardOutput> outputs) {
    for (const auto& [node, dtype, incoming] : outputs) {
      // Where a kernel stores what it hands from pass to pass, its backward pass may too.
      if (is_float(dtype))
        facts_[node].storage = {dtype,
                                formula_.numerics->stored_intermediates && size_of(dtype) < 4};
      if (incoming.present()) give(node, {incoming});
    }
    for (auto id = static_cast<int>(facts_.size()); id-- > 0;) {
      const Node node = formula_.nodes[id];
      hand_storage_on(id, node);
      if (!facts_[id].adjoint.value.present()) continue;
      if (facts_[id].stated != nullptr) {
        follow_rule(*facts_[id].stated);
      } else {
        follow_step(id, node, facts_[id].adjoint);
      }
    }
  }

  /// A formula may record one input several times.
  Value gradient_of_input(size_t input, std::span<const ForwardOutput> outputs) const {
    Value total;
    for (size_t id = 0; id < facts_.size(); ++id) {
      const Value& part = facts_[id].adjoint.value;
      const Node& node = formula_.nodes[id];
      if (part.present() && node.step == Step::input && node.index == static_cast<int>(input))
        total = total.present() ? total + part : part;
    }
    const Operand& operand = formula_.call->inputs[input];
    if (total.present()) return total;
    if (!operand.present || !operand.needs_gradient) return zeros(formula_, {0});
    // No result depends on it, but a kernel may still multiply their gradients by zero.
    total = zeros(formula_, operand.shape);
    for (const ForwardOutput& output : outputs) {
      const Value& g = output.incoming;
      if (g.present()) total = total + left_out(reshape(max(abs(g), all_axes(g.rank())), {}));
    }
    return total;
  }

 private:
  struct Facts {
    bool varies = false;  ///< With an input.
    Storage storage;
    const Formula::StatedGradient* stated = nullptr;
    Adjoint adjoint;
  };

  Value value(int id) const { return {formula_, id, formula_.nodes[id].shape}; }
  bool varies(int id) const { return id >= 0 && facts_[id].varies; }

  /// A backward kernel may read the value that the forward one stored.
  Value as_stored(int id) const {
    const std::optional<DType> dtype = facts_[id].storage.dtype;
    return dtype ? stored_as(*dtype, value(id)) : value(id);
  }

  /// Where a step is a pass over memory of its own, so is its backward step.
  Value after_pass(int id, const Value& gradient) const {
    const auto [dtype, is_between_passes] = facts_[id].storage;
    return dtype && is_between_passes ? stored_as(*dtype, gradient) : gradient;
  }

  /// Autograd multiplies the zero of a branch that is not taken by an infinite operand too.
  Adjoint multiplied(int id, const Adjoint& g, const Value& factor) const {
    const Value product = after_pass(id, g.value * factor);
    if (!g.is_live.present()) return {product};
    return {select(g.is_live, product, left_out(product)), g.is_live};
  }

  void hand_storage_on(int id, const Node& node) {
    const bool stores = node.step == Step::stored_as || node.step == Step::to_float;
    const Storage storage = stores ? Storage{node.dtype, true} : facts_[id].storage;
    if (!storage.dtype || node.step == Step::negate || node.step == Step::abs) return;
    for_each_operand(node, [&](size_t slot, int operand) {
      std::optional<DType>& known = facts_[operand].storage.dtype;
      const bool is_coarser = !known || !format_of(*storage.dtype).contains(format_of(*known));
      if ((stores || ((traits_of(node.step).hands_on >> slot) & 1U) != 0) && is_coarser &&
          varies(operand))
        facts_[operand].storage = storage;
    });
  }

  void give(int id, const Adjoint& part) {
    if (!varies(id)) return;
    Adjoint& total = facts_[id].adjoint;
    if (!total.value.present()) {
      total = part;
      return;
    }
    const bool has_masks = total.is_live.present() && part.is_live.present();
    total = {total.value + part.value,
             has_masks ? select(total.is_live, 1, part.is_live) : Value()};
  }

  /// Records the gradient only if the operand wants one.
  void give_if_wanted(int id, const auto& part) {
    if (varies(id)) give(id, part());
  }

  void follow_rule(const Formula::StatedGradient& stated) {
    const Adjoint g = facts_[stated.node].adjoint;
    const std::vector<Value> parts = stated.rule(g.value, as_stored(stated.node));
    if (parts.size() != stated.operands.size())
      throw FormulaError("a gradient's rule must give a value for each operand");
    for (size_t i = 0; i < parts.size(); ++i) {
      const int operand = stated.operands[i];
      if (!varies(operand)) continue;
      give(operand, stated.is_elementwise ? replaced(g, parts[i])
                                          : Adjoint{summed_to(parts[i], value(operand).shape())});
    }
  }

  void follow_step(int id, const Node& node, const Adjoint& g) {
    const int a = node.operands[0];
    const int b = node.operands[1];
    const int c = node.operands[2];
    const auto scale = [&](int operand, const auto& factor) {
      give_if_wanted(operand, [&] {
        return replaced(
            g, after_pass(id, node.step == Step::pow ? detail::times_slope(g.value, factor())
                                                     : g.value * factor()));
      });
    };
    const auto move = [&](const auto& transpose) {
      give_if_wanted(a, [&] { return Adjoint{transpose(g.value)}; });
    };
    switch (node.step) {
      case Step::input:
      case Step::constant:
      case Step::unspecified:
      case Step::term_summary:
      case Step::floor:
      case Step::round:
      case Step::trunc:
      case Step::quotient:
      case Step::shift:
      case Step::less:
      case Step::wrap:
      case Step::to_integer:
      case Step::to_real:
      case Step::argmax: return;
      case Step::any_of:
      case Step::allow:
      case Step::declared:
      case Step::limit:
      case Step::skippable: return give(a, g);
      case Step::unless_overflow: return give(a, {unless_overflow(g.value, value(b)), g.is_live});
      // As in autograd, a tensor's gradient has that tensor's type.
      case Step::to_float:
      case Step::stored_as: return give(a, {stored_as(node.dtype, g.value), g.is_live});
      case Step::reshape: {
        const Shape shape = value(a).shape();
        return give(a, {reshape(g.value, shape),
                        g.is_live.present() ? reshape(g.is_live, shape) : Value()});
      }
      case Step::broadcast:
        return move([&](const Value& x) { return summed_to(x, value(a).shape()); });
      case Step::view: {
        const IndexMap map = formula_.maps[node.index];
        give_if_wanted(b, [&] { return Adjoint{in_holes(g.value, map)}; });
        return move([&](const Value& x) { return scattered(x, map, value(a).shape()); });
      }
      case Step::negate: return give(a, {-g.value, g.is_live});
      case Step::add: give(a, g); return give(b, g);
      case Step::subtract:
        give(a, g);
        return give_if_wanted(b, [&] { return Adjoint{-g.value, g.is_live}; });
      case Step::multiply:
        give_if_wanted(a, [&] { return multiplied(id, g, value(b)); });
        return give_if_wanted(b, [&] { return multiplied(id, g, value(a)); });
      case Step::product:
        give_if_wanted(a, [&] { return multiplied(id, g, value(b) * value(c)); });
        give_if_wanted(b, [&] { return multiplied(id, g, value(a) * value(c)); });
        return give_if_wanted(c, [&] { return multiplied(id, g, value(a) * value(b)); });
      case Step::abs:
      case Step::square:
      case Step::reciprocal:
      case Step::function:
        return scale(a,
                     [&] { return derivative(node, value(a), as_stored(id), facts_[id].storage); });
      case Step::pow:
        scale(a, [&] { return derivative_by_base(value(a), value(b), facts_[id].storage); });
        return scale(b, [&] {
          return derivative_by_exponent(value(a), value(b), as_stored(id), facts_[id].storage);
        });
      case Step::atan2: {
        const auto slopes = derivatives_of_angle(value(a), value(b), facts_[id].storage);
        scale(a, [&] { return slopes.first; });
        return scale(b, [&] { return slopes.second; });
      }
      case Step::remainder:
        give(a, g);
        return scale(b,
                     [&] { return -trunc(stored_as(formula_.result_dtype, value(a) / value(b))); });
      case Step::minimum:
      case Step::maximum: return follow_extreme(node, g);
      case Step::select: return follow_choice(node, g);
      case Step::sum:
        return move([&](const Value& x) { return broadcast_to(x, value(a).shape()); });
      case Step::mean:
        return move([&](const Value& x) {
          return broadcast_to(x / static_cast<double>(node.length), value(a).shape());
        });
      case Step::cumsum: return move([&](const Value& x) { return summed_from_end(x, node.axes); });
      case Step::row_max:
      case Step::row_min: {
        const Adjoint part = masked({broadcast_to(g.value, value(a).shape())},
                                    holds_extreme(node, value(a), value(id)));
        return give(a, {unless_nan(part.value, value(id)), part.is_live});
      }
      case Step::contract: return follow_contraction(id, node, g.value);
    }
  }

  /// At a tie, each side may get any share.
  void follow_extreme(const Node& node, const Adjoint& g) {
    const auto seen = [&](int id) {
      return formula_.nodes[id].step == Step::input ? value(id) : as_stored(id);
    };
    for (size_t slot = 0; slot < 2; ++slot) {
      if (!varies(node.operands[slot])) continue;
      const Value own = seen(node.operands[slot]);
      const Value other = seen(node.operands[1 - slot]);
      const bool is_maximum = node.step == Step::maximum;
      const Value wins = is_maximum ? other < own : own < other;
      const Value loses = is_maximum ? own < other : other < own;
      const Value tie = slot == 0 ? either(own, 1, 0) : either(own, 0, 1);
      const Adjoint part = masked(g, select(wins, 1, select(loses, 0, tie)));
      give(node.operands[slot], {unless_nan(part.value, maximum(own, other)), part.is_live});
    }
  }

  /// Where a comparison is a tie and the two branches meet, there is a kink.
  void follow_choice(const Node& node, const Adjoint& g) {
    const Node test = formula_.nodes[node.operands[0]];
    const Value condition = value(node.operands[0]);
    const bool may_kink =
        test.step == Step::less && (varies(test.operands[0]) || varies(test.operands[1]));
    Value is_kink;
    if (may_kink) {
      is_kink = select(are_tied(value(test.operands[0]), value(test.operands[1])),
                       are_tied(value(node.operands[1]), value(node.operands[2])), 0);
    }
    for (const size_t slot : {1, 2}) {
      if (!varies(node.operands[slot])) continue;
      const int taken = slot == 1 ? 1 : 0;
      const Value otherwise =
          may_kink ? select(is_kink, either(condition, 1 - taken, taken), 1 - taken) : 1 - taken;
      const Value mask = select(condition, taken, otherwise);
      const bool is_other_free = formula_.nodes[node.operands[3 - slot]].step == Step::unspecified;
      give(node.operands[slot],
           is_other_free ? Adjoint{select(mask, g.value, unspecified(g.value))} : masked(g, mask));
    }
  }

  void follow_contraction(int id, const Node& node, const Value& incoming) {
    give(node.operands[2], {incoming});
    // Where a kernel may skip the padding, its backward pass may too.
    const Value g =
        formula_.find({Step::skippable}) != nullptr ? may_be_skipped(incoming) : incoming;
    for (size_t slot = 0; slot < 2; ++slot) {
      int own = node.operands[slot];
      if (!varies(own)) continue;
      // A shared operand's gradient is one long sum over the batch, unless each item's may be
      // stored.
      const Node shared = formula_.nodes[own];
      const auto [dtype, is_between_passes] = facts_[id].storage;
      const bool may_be_stored = is_between_passes && dtype && size_of(*dtype) < 4;
      if (shared.step == Step::broadcast && !may_be_stored) own = shared.operands[0];
      const Value rows = slot == 0 ? g : move_axis(g, -1, -2);
      const Value columns = move_axis(value(node.operands[1 - slot]), -1, -2);
      const Value part = contracted_to(rows, columns, value(own).shape());
      give(own, {may_be_stored ? stored_as(*dtype, part) : part});
    }
  }

  Formula& formula_;
  std::vector<Facts> facts_;  ///< For each node of the forward pass.
};

}  // namespace

std::vector<Value> differentiate(Formula& formula, std::span<const ForwardOutput> outputs,
                                 std::span<const size_t> inputs) {
  const auto first_step = static_cast<int>(formula.nodes.size());
  ReversePass pass(formula);
  pass.run(outputs);
  std::vector<Value> results;
  for (const size_t input : inputs) results.push_back(pass.gradient_of_input(input, outputs));
  admit_rearrangements(formula, first_step, results);
  return results;
}

}  // namespace opfuzz
