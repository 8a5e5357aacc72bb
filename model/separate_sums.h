#pragma once

#include <opfuzz/model/step.h>

namespace opfuzz {

/// How many a case must have for its accuracy to be judged.
inline constexpr int64_t kLeastSums = 32;

/// How many separate sums a result rests on: those of the first step that has the longest.
/// `is_used` takes a node's index, and may leave it out.
template <class Nodes, class IsUsed>
int64_t separate_sums(const Nodes& nodes, IsUsed is_used) {
  int64_t longest = 0;
  int64_t sums = 0;
  for (size_t id = 0; id < nodes.size(); ++id) {
    const auto& node = nodes[id];
    if (!is_sum(node.step) || !is_used(id) || node.length <= longest) continue;
    longest = node.length;
    sums = node.step == Step::cumsum ? node.size / node.length : node.size;
  }
  return sums;
}

}  // namespace opfuzz
