#pragma once

// Formulas that several operators are made of. Yours can use them too.

#include <opfuzz/core/value.h>

namespace opfuzz {

/// A value that an unfused kernel hands from one pass to the next. Under `intermediates = "stored"`
/// it may go through memory of the tensors' own type.
Value intermediate(const Value& x);

/// The result of one node of a graph, as later nodes read it: it may have been stored in its type.
Value may_be_stored(DType dtype, const Value& x);

/// `contract` with an addend, which an unfused kernel adds to the stored products.
Value contract_then_add(const Value& a, const Value& b, const Value& addend);

/// A fused clamp, between the attributes `lower_bound()` and `upper_bound()`. NaN stays NaN.
Value clamped(const Value& y, double min, double max);

/// `x`, give or take `slack`: an error that the formula's author has bounded.
Value within(const Value& x, const Value& slack);

/// As 1 / (1 + e^-x), or as e^x / (1 + e^x) where that cannot overflow.
Value sigmoid(const Value& x);

/// The factor by which GELU scales x: the normal distribution's integral, or its tanh form.
Value gelu_gate(const Value& x, bool uses_tanh);

/// The derivative of a function that has a kink where x is 0. There, anything between passes.
Value slope_by_sign(const Value& x, const Value& below, const Value& above);

/// The derivatives of x * sigmoid(x), and of x * gelu_gate(x).
Value silu_slope(const Value& x);
Value gelu_slope(const Value& x, bool uses_tanh);

/// The terms of a softmax over `axes`, in the stable form.
struct SoftmaxParts {
  SoftmaxParts(const Value& x, const Dims& axes);
  Value peak;     ///< max(x)
  Value shifted;  ///< x - max(x)
  Value terms;    ///< exp(shifted)
  /// The same by `shifted_exp`, which bounds long rows tightly. Use it only where nothing scales a
  /// vanishing term back up, as a logarithm would.
  Value weights;
  Value rescalings;  ///< How often an online softmax may rescale what it has summed.
  Value total;       ///< The terms' sum, with the error of those rescalings.

  /// The softmax of `x`, as a backward pass works it out again: anew, from a saved logsumexp, or
  /// from a saved log_softmax.
  Value recomputed(const Value& x) const;
};

/// These three have the gradients that kernels use, which start from the stored result.
Value softmax(const Value& x, const Dims& axes);
Value log_softmax(const Value& x, const Dims& axes);
/// The axes stay, with extent 1.
Value log_sum_exp(const Value& x, const Dims& axes);

/// The steps of dividing rows over `axes` by their root mean square.
struct RmsParts {
  /// An operator that uses this lists it in `op.conventions`: x * inverse must be rounded to the
  /// result's type before it is scaled, as in Llama's reference code.
  static constexpr const char* kRoundedNorm = "rounded_norm";

  RmsParts(const Value& x, const Value& scale, const Dims& axes, double epsilon)
      : RmsParts(x, x, scale, axes, epsilon) {}
  /// Divides `numerator`, which is `x` with some further error.
  RmsParts(const Value& numerator, const Value& x, const Value& scale, const Dims& axes,
           double epsilon);
  Value mean_square;
  Value inverse;  ///< 1 / sqrt(mean_square + epsilon)
  Value result;   ///< x * inverse * scale
};

/// x / sqrt(mean(x^2) + epsilon) * scale over `axes`. Anything passes where the squares overflow.
Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon);

/// A norm's result, and what its forward pass saves for its backward pass.
struct Normalized {
  Value result;
  Value mean;     ///< Absent for a root mean square.
  Value inverse;  ///< Of the deviation, or of the root mean square.
};
Normalized rms_norm_parts(const Value& x, const Value& scale, const Dims& axes, double epsilon);
Normalized standard_norm_parts(const Value& x, const Value& scale, const Value& bias,
                               const Dims& axes, double epsilon);

/// (x - mean) / sqrt(variance + epsilon) * scale + bias over `axes`. Scale and bias broadcast, so
/// it serves group, instance and batch norms too.
Value standardized(const Value& x, const Value& scale, const Value& bias, const Dims& axes,
                   double epsilon);

// The steps of every attention operator.

/// scale * q k^T, as [batch, heads, queries, keys]. q is [batch, heads, queries, depth], and k is
/// [batch, kv_heads, keys, depth]. Neighbouring heads of q share a head of k.
Value attention_scores(const Value& q, const Value& k, double scale);

/// -inf where a score is not `visible`. Some kernels replace such a score, and others add -inf to
/// it, which can give NaN.
Value masked_scores(const Value& scores, const Value& visible);

/// What a query that sees no key gives.
enum class MaskedRows : uint8_t { nan, zero };

struct Attended {
  Value y;    ///< [batch, heads, queries, width]
  Value lse;  ///< [batch, heads, queries]: the scores' logsumexp, which is -inf with no key.
};

/// softmax(scores) v, whole, in tiles or split over the keys. v is [batch, kv_heads, keys, width].
Attended attend(const Value& scores, const Value& v, MaskedRows masked_rows);

}  // namespace opfuzz
