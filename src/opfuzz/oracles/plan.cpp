#include <opfuzz/oracles/plan.h>

#include <utility>

namespace opfuzz::oracle {
namespace {

bool hands_on(Step step, size_t slot) { return ((traits_of(step).hands_on >> slot) & 1U) != 0; }

bool must_keep(const FlatNode& user, size_t slot, const FlatNode& operand) {
  if (user.step == Step::view) return slot == 0 && operand.step != Step::input;
  if (user.step == Step::contract) return slot > 0;
  return user.step == Step::argmax || user.step == Step::cumsum;
}

}  // namespace

void assign_roles(const FlatFormula& formula, const FlatFormula::Output& output,
                  const Arithmetic& arithmetic, std::span<Role> roles) {
  constexpr int64_t kCachedElements = 1 << 17;
  roles[output.node] = {.is_used = true,
                        .is_last = arithmetic.store_covers_last_step,
                        .is_root = arithmetic.store_covers_last_step};
  // The scale is marked second, so that it cannot change how the output's own steps round.
  for (const int top : {output.node, output.scale}) {
    if (top >= 0) roles[top].is_used = true;
    for (int id = top; id >= 0; --id) {
      const FlatNode& node = formula.nodes[id];
      Role& role = roles[id];
      if (!role.is_used) continue;
      role.is_kept |= is_reduction(node.step) || (node.step == Step::function && role.is_shared &&
                                                  role.is_reduced && node.size <= kCachedElements);
      for (size_t slot = 0; slot < node.operands.size(); ++slot) {
        if (node.operands[slot] < 0) continue;
        Role& operand = roles[node.operands[slot]];
        operand.is_kept |= must_keep(node, slot, formula.nodes[node.operands[slot]]);
        const bool is_first_use = !std::exchange(operand.is_used, true);
        if (top != output.node) continue;
        operand.is_last =
            (is_first_use || operand.is_last) && role.is_last && hands_on(node.step, slot);
        operand.is_root =
            is_first_use && role.is_root && node.step == Step::view && node.operands[1] < 0;
        operand.is_shared = !is_first_use;
        operand.is_reduced |= is_reduction(node.step);
      }
    }
  }
}

}  // namespace opfuzz::oracle
