#include "oracles/provenance.h"

#include <deque>
#include <set>

#include "oracles/evaluation/runs.h"

namespace opfuzz::oracle {

std::vector<Source> trace_sources(const FlatFormula& formula, int node, int64_t position,
                                  size_t most) {
  std::vector<Source> sources;
  std::vector<size_t> found(formula.graph->call->inputs.size());
  std::set<std::pair<int, int64_t>> seen;
  std::deque<std::pair<int, int64_t>> pending{{node, position}};
  const auto add_row = [&](int operand, int64_t start, int64_t length) {
    for (int64_t i = 0; i < std::min(length, static_cast<int64_t>(most)); ++i) {
      pending.emplace_back(operand, start + i);
    }
  };
  while (!pending.empty()) {
    const int id = pending.front().first;
    const int64_t at = pending.front().second;
    pending.pop_front();
    if (id < 0 || !seen.emplace(id, at).second) continue;
    const FlatNode& step = formula.nodes[id];
    if (step.origin >= 0) {
      pending.emplace_front(step.origin, at);
    } else if (step.step == Step::input) {
      if (step.index < std::ssize(found) && found[step.index]++ < most)
        sources.push_back({static_cast<size_t>(step.index), at});
    } else if (step.step == Step::view) {
      for_each_run(formula, formula.maps[step.index], at, 1, [&](const Run& run) {
        pending.emplace_front(step.operands[run.is_hole() ? 1 : 0],
                              run.is_hole() ? at : run.offset);
      });
    } else if (step.step == Step::contract) {
      const int64_t row = at / step.columns;
      pending.emplace_back(step.operands[2], at);
      add_row(step.operands[0], row * step.length, step.length);
      add_row(step.operands[1], (row / step.rows * step.columns + at % step.columns) * step.length,
              step.length);
    } else if (step.step == Step::cumsum) {
      add_row(step.operands[0], at - at % step.length, at % step.length + 1);
    } else if (is_reduction(step.step)) {
      add_row(step.operands[0], at * step.length, step.length);
    } else {
      for (size_t slot = step.operands.size(); slot-- > 0;)
        pending.emplace_front(step.operands[slot], at);
    }
  }
  return sources;
}

}  // namespace opfuzz::oracle
