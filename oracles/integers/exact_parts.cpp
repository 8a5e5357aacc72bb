#include "oracles/integers/exact_parts.h"

#include <algorithm>

#include "oracles/evaluation/roles.h"
#include "oracles/evaluation/workspace.h"

namespace opfuzz::oracle {

FlatNode exact_part(FlatFormula& formula, int node) {
  const auto earlier = std::ranges::find(formula.nodes, node, &FlatNode::origin);
  FlatNode part{.step = Step::input,
                .type = NumberType::integer,
                .dtype = DType::i64,
                .origin = node,
                .size = formula.nodes[node].size};
  if (earlier != formula.nodes.end()) {
    part.values = earlier->values;
    part.range = earlier->range;
    return part;
  }
  Elements& values = formula.exact_parts.emplace_front(DType::i64, part.size);
  const Arithmetic arithmetic(Numerics::ieee(), *formula.graph->call, DType::i64,
                              Purpose::reference);
  Workspace workspace;
  const std::span<Role> roles = workspace.make<Role>(formula.nodes.size());
  const FlatFormula::Output output{.node = node, .roles = roles};
  assign_roles(formula, output, roles);
  part.values = &values;
  OPFUZZ_ISA_FUNCTION(opfuzz_evaluate_exactly)(formula, output, arithmetic, values, part.range);
  return part;
}

}  // namespace opfuzz::oracle
