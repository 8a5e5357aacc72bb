#pragma once

#include <opfuzz/model/operator.h>

namespace opfuzz::test {

/// An operator made of random steps, with one call of it and a profile. All follow from the seed.
struct RandomFormula {
  explicit RandomFormula(uint64_t seed);

  Operator op;
  Call call;
  Numerics numerics;
  std::string profile;  ///< The text of `numerics`.

  /// The profile, the steps and the inputs.
  std::string describe() const;
};

}  // namespace opfuzz::test
