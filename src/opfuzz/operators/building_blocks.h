#pragma once

// Formulas that several operators are made of. Yours can use them too.

#include <opfuzz/core/value.h>

namespace opfuzz {

/// As 1 / (1 + e^-x), or as e^x / (1 + e^x) where that cannot overflow.
Value sigmoid(const Value& x);

/// The terms of a softmax over `axes`, in the stable form.
struct SoftmaxParts {
  SoftmaxParts(const Value& x, const Dims& axes);
  /// With `peak` subtracted instead of the maximum.
  SoftmaxParts(const Value& x, const Dims& axes, const Value& peak);

  Value shifted;  ///< x - max(x)
  Value terms;    ///< exp(shifted)
  Value total;    ///< Their sum, which an online softmax may rescale once per term.
};

/// x / sqrt(mean(x^2) + epsilon) * scale over `axes`. Anything passes where the squares overflow.
Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon);

}  // namespace opfuzz
