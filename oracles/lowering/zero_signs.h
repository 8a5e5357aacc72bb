#pragma once

// Kernels differ on the sign of a computed zero. A sum may start from +0 or from its first term, a
// maximum may take either zero, x - x is -0 when rounding down, and an integer has no -0.

#include <opfuzz/model/formula.h>

namespace opfuzz::oracle {

/// Whether the step gives opposite infinities for the two zeros.
inline bool shows_zero_sign(const Node& node) {
  return node.step == Step::reciprocal || node.step == Step::pow || node.step == Step::atan2 ||
         (node.step == Step::function && node.function == Function::rsqrt);
}

/// False for what is only moved from inputs and constants, and for what is never negative.
bool has_open_zero_sign(const Formula& formula, int node);

}  // namespace opfuzz::oracle
