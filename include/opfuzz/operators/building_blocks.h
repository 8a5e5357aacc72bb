#pragma once

// Formulas that several operators are made of. Yours can use them too.

#include <opfuzz/core/value.h>

namespace opfuzz {

/// As 1 / (1 + e^-x), or as e^x / (1 + e^x) where that cannot overflow.
Value sigmoid(const Value& x);

/// The factor by which GELU scales x: the normal distribution's integral, or its tanh form.
Value gelu_gate(const Value& x, bool uses_tanh);

/// The terms of a softmax over `axes`, in the stable form.
struct SoftmaxParts {
  SoftmaxParts(const Value& x, const Dims& axes);
  Value peak;     ///< max(x)
  Value shifted;  ///< x - max(x)
  Value terms;    ///< exp(shifted)
  Value total;    ///< Their sum, which an online softmax may rescale once per term.
};

/// The steps of dividing rows over `axes` by their root mean square.
struct RmsParts {
  RmsParts(const Value& x, const Value& scale, const Dims& axes, double epsilon);
  Value mean_square;
  Value inverse;  ///< 1 / sqrt(mean_square + epsilon)
  Value result;   ///< x * inverse * scale
};

/// x / sqrt(mean(x^2) + epsilon) * scale over `axes`. Anything passes where the squares overflow.
Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon);

}  // namespace opfuzz
