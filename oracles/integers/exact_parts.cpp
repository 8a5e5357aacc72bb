#include "oracles/integers/exact_parts.h"

#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/roles.h"
#include "oracles/integers/integer_domain.h"

namespace opfuzz::oracle {

const Elements& exact_part(FlatFormula& formula, int node) {
  const auto earlier = std::ranges::find(formula.nodes, node, &FlatNode::origin);
  if (earlier != formula.nodes.end()) return *earlier->values;
  const int64_t size = formula.nodes[node].size;
  Elements& values = formula.exact_parts.emplace_front(DType::i64, size);
  const Numerics numerics;
  const Arithmetic arithmetic(numerics, *formula.graph->call, DType::i64, Purpose::reference);
  Workspace workspace;
  const std::span<Role> roles = workspace.make<Role>(formula.nodes.size());
  const FlatFormula::Output output{.node = node, .roles = roles};
  assign_roles(formula, output, roles);
  Evaluator<IntegerDomain> evaluator(formula, output, arithmetic, workspace, kRowsForAll);
  for (int64_t start = 0; start < size; start += IntegerDomain::kBlock) {
    const int64_t count = std::min(IntegerDomain::kBlock, size - start);
    std::memcpy(values.at(start), evaluator.read(node, start, count).lanes[0],
                count * sizeof(int64_t));
  }
  return values;
}

}  // namespace opfuzz::oracle
