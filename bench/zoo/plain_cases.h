#pragma once

// The cases of a test that is written by hand: dense operands of rank 1 to 4, some broadcasts,
// and attributes and indices that are in range.

#include <opfuzz/model/target.h>

namespace zoo {

using namespace opfuzz;

struct Randomness {
  /// From `low` to `high`.
  std::function<int64_t(int64_t low, int64_t high)> integer;
  std::function<std::vector<float>(size_t count)> floats;
};

Case plain_case(const Target& target, const Randomness& random);

}  // namespace zoo
