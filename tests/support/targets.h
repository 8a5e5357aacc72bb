#pragma once

#include <opfuzz/model/target.h>

namespace opfuzz::test {

/// The operator on each of its types, and each pair for a conversion, with any layout allowed.
inline std::vector<Target> targets_of(const std::string& name) {
  const Operator& op = find_operator(name);
  std::vector<Target> targets;
  for (const DType dtype : op.types) {
    for (const DType result : op.result_types.empty() ? DTypeSet{dtype} : op.result_types) {
      Limits& limits = targets.emplace_back(name, dtype, result).limits;
      limits.layouts = Layouts::any;
      limits.in_place = true;
    }
  }
  return targets;
}

}  // namespace opfuzz::test
