#include "oracles/evaluation/roles.h"

#include <utility>

namespace opfuzz::oracle {
namespace {

[[gnu::always_inline]] inline bool must_keep(const FlatNode& user, size_t slot,
                                             const FlatNode& operand) {
  if (traits_of(user.step).access == Access::elementwise) return false;
  if (user.step == Step::view) return slot == 0 && operand.step != Step::input;
  if (user.step == Step::contract) return slot > 0;
  return user.step == Step::argmax || user.step == Step::cumsum;
}

}  // namespace

void assign_roles(const FlatFormula& formula, const FlatFormula::Output& output,
                  std::span<Role> roles) {
  constexpr int64_t kCachedElements = 1 << 17;
  const FlatNode* nodes = formula.nodes.data();
  roles[output.node] = {.is_used = true, .is_last = true, .is_root = true};
  for (int id = output.node; id >= 0; --id) {
    const FlatNode& node = nodes[id];
    const Role role = roles[id];
    if (!role.is_used) continue;
    const bool reduces = is_reduction(node.step);
    roles[id].is_kept |= reduces || (node.step == Step::function && role.is_shared &&
                                     role.is_reduced && node.size <= kCachedElements);
    const unsigned last_operands = role.is_last ? traits_of(node.step).hands_on : 0;
    const bool has_root_operand = role.is_root && node.step == Step::view && node.operands[1] < 0;
    for_each_operand(node, [&](size_t slot, int operand_id) {
      Role& operand = roles[operand_id];
      const bool is_first_use = !std::exchange(operand.is_used, true);
      operand.is_kept |= must_keep(node, slot, nodes[operand_id]);
      operand.is_last = (is_first_use || operand.is_last) && ((last_operands >> slot) & 1U) != 0;
      operand.is_root = is_first_use && has_root_operand;
      operand.is_shared = !is_first_use;
      operand.is_reduced |= reduces;
    });
  }
  // The scale is marked second, so that it cannot change how the output's own steps round.
  if (output.scale < 0 || std::exchange(roles[output.scale].is_used, true)) return;
  for (int id = output.scale; id >= 0; --id) {
    if (!roles[id].is_used) continue;
    roles[id].is_kept |= is_reduction(nodes[id].step);
    for_each_operand(nodes[id], [&](size_t slot, int operand) {
      roles[operand].is_used = true;
      roles[operand].is_kept |= must_keep(nodes[id], slot, nodes[operand]);
    });
  }
}

}  // namespace opfuzz::oracle
