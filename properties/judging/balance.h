#pragma once

#include <opfuzz/model/operator.h>

#include "execution/execution.h"

namespace opfuzz {

struct Balance {
  std::optional<Failure> failure{};
  /// The total would show any one incoming gradient that is lost or doubled, so ties are bounded
  /// too.
  bool is_tight = false;
};

/// For the backward pass of an operator that `follows_shift`: whether the gradients add up to the
/// incoming ones. Among ties, each element alone may have any share.
Balance check_balance(const Operator& op, const Numerics& numerics, const Call& call,
                      std::span<const Elements> gradients);

}  // namespace opfuzz
