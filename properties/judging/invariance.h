#pragma once

#include <opfuzz/model/target.h>

#include "execution/execution.h"

namespace opfuzz {

/// Runs the case's last call again in each of the ways that the kernel declares to make no
/// difference, and compares the bits with `outputs`. One NaN is as good as another.
std::optional<Failure> find_variation(Executor& executor, const Target& target, const Case& c,
                                      const std::vector<Elements>& outputs);

}  // namespace opfuzz
