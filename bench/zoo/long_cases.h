#pragma once

// The cases of a test that is written by hand at a model's sizes.

#include <opfuzz/model/target.h>

namespace zoo {

using namespace opfuzz;

/// Dense N(0, 1) data whose sums have 4,096 terms, or nothing if the operator has no long sums.
std::optional<Case> long_case(const Target& target, uint64_t seed);

}  // namespace zoo
