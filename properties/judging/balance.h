#pragma once

#include <opfuzz/model/operator.h>

#include "execution/execution.h"

namespace opfuzz {

/// For the backward pass of an operator that `follows_shift`: a failure, if the gradients do not
/// add up to the incoming ones. Among ties, each element alone may have any share.
std::optional<Failure> find_imbalance(const Operator& op, const Numerics& numerics,
                                      const Call& call, std::span<const Elements> gradients);

}  // namespace opfuzz
