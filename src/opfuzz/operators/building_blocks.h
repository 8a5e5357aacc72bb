#pragma once

// Formulas that several operators are made of. Yours can use them too.

#include <opfuzz/core/value.h>

namespace opfuzz {

/// As 1 / (1 + e^-x), or as e^x / (1 + e^x) where that cannot overflow.
Value sigmoid(const Value& x);

/// The factor by which GELU scales x: the normal distribution's integral, or its tanh form.
Value gelu_gate(const Value& x, bool uses_tanh);

/// A factor that some kernels multiply by zero and others skip. Both pass, even if it is not
/// finite.
Value may_be_skipped(const Value& x);

/// The terms of a softmax over `axes`, in the stable form.
struct SoftmaxParts {
  SoftmaxParts(const Value& x, const Dims& axes);
  Value peak;     ///< max(x)
  Value shifted;  ///< x - max(x)
  Value terms;    ///< exp(shifted)
  Value total;    ///< Their sum, which an online softmax may rescale once per term.
};

/// x / sqrt(mean(x^2) + epsilon) * scale over `axes`. Anything passes where the squares overflow.
Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon);

}  // namespace opfuzz
