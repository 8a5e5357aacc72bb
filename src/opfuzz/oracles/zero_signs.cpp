#include <opfuzz/oracles/zero_signs.h>

#include <cmath>

namespace opfuzz::oracle {

ZeroSign zero_sign_of(const FlatFormula& formula, const FlatNode& node) {
  ZeroSign of_operands = ZeroSign::never_negative;
  for (size_t slot = 0; slot < node.operands.size() && node.operands[slot] >= 0; ++slot) {
    if (!is_condition(node.step, slot))
      of_operands = std::max(of_operands, formula.nodes[node.operands[slot]].zero_sign);
  }
  const ZeroSign computed = of_operands == ZeroSign::never_negative ? of_operands : ZeroSign::open;
  switch (node.step) {
    case Step::input:
    case Step::to_real: return ZeroSign::as_given;
    case Step::constant:
      return std::signbit(node.recorded->number) ? ZeroSign::as_given : ZeroSign::never_negative;
    case OPFUZZ_MOVEMENT_STEPS: return of_operands;
    case Step::abs:
    case Step::square:
    case Step::less:
    case Step::argmax:
    case Step::largest_term: return ZeroSign::never_negative;
    case Step::function:
      if (node.function == Function::exp) return ZeroSign::never_negative;
      return node.function == Function::sqrt || node.function == Function::rsqrt ? computed
                                                                                 : ZeroSign::open;
    // These keep positive operands positive. An absolute error may not, but it shows in the ends.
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
    case Step::select:
    case Step::to_float:
    case OPFUZZ_WIDENING_STEPS:
    case Step::sum:
    case Step::mean:
    case Step::row_max:
    case Step::row_min:
    case Step::cumsum:
    case Step::contract: return computed;
    case Step::unspecified:
    case Step::negate:
    case Step::subtract:
    case Step::quotient:
    case Step::shift:
    case Step::wrap:
    case Step::to_integer: break;
  }
  return ZeroSign::open;
}

}  // namespace opfuzz::oracle
