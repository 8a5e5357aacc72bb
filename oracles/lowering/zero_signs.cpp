#include "oracles/lowering/zero_signs.h"

#include <cmath>

#include "oracles/evaluation/step_cases.h"

namespace opfuzz::oracle {
namespace {

/// When a node is never negative, nor -0. An absolute error may still take it below zero, but that
/// shows in the ends of its interval.
enum class Positive : uint8_t { always, if_operands_are, unknown };

Positive when_positive(const Node& node) {
  switch (node.step) {
    case Step::constant: return std::signbit(node.number) ? Positive::unknown : Positive::always;
    case Step::abs:
    case Step::square:
    case Step::less:
    case Step::argmax:
    case Step::term_summary: return Positive::always;
    case Step::function:
      if (node.function == Function::exp) return Positive::always;
      if (node.function != Function::sqrt && node.function != Function::rsqrt) break;
      [[fallthrough]];
    case OPFUZZ_MOVEMENT_STEPS:
    case Step::floor:
    case Step::round:
    case Step::trunc:
    case Step::add:
    case Step::multiply:
    case Step::product:
    case Step::reciprocal:
    case Step::minimum:
    case Step::maximum:
    case Step::pow:
    case Step::atan2:
    case Step::remainder:
    case Step::select:
    case Step::to_float:
    case OPFUZZ_WIDENING_STEPS:
    case Step::sum:
    case Step::mean:
    case Step::row_max:
    case Step::row_min:
    case Step::cumsum:
    case Step::contract: return Positive::if_operands_are;
    case Step::input:
    case Step::unspecified:
    case Step::negate:
    case Step::subtract:
    case Step::quotient:
    case Step::shift:
    case Step::wrap:
    case Step::to_integer:
    case Step::to_real: break;
  }
  return Positive::unknown;
}

/// `budget` bounds the walk, since a graph may share nodes exponentially often.
bool is_positive(const Formula& formula, int id, int& budget) {
  const Node& node = formula.nodes[id];
  const Positive when = when_positive(node);
  if (when != Positive::if_operands_are || --budget < 0) return when == Positive::always;
  bool are_positive = true;
  for_each_operand(node, [&](size_t slot, int operand) {
    are_positive =
        are_positive && (is_condition(node.step, slot) || is_positive(formula, operand, budget));
  });
  return are_positive;
}

}  // namespace

bool has_open_zero_sign(const Formula& formula, int node) {
  const Node* source = &formula.nodes[node];
  while (traits_of(source->step).access == Access::movement && source->operands[1] < 0)
    source = &formula.nodes[source->operands[0]];
  // An integer that is converted gives +0.
  if (source->step == Step::input || source->step == Step::constant ||
      traits_of(source->step).typing == Typing::integer)
    return false;
  int budget = 1000;
  return !is_positive(formula, node, budget);
}

}  // namespace opfuzz::oracle
