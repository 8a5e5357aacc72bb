#pragma once

#include <opfuzz/core/value.h>

namespace opfuzz {

// Reductions keep the reduced axes with extent 1. Axes may be negative, and none may repeat.

/// In any order, and exact where every order is.
Value sum(const Value& x, const Dims& axes);
struct CountedSum {
  Value total;
  /// The most additions that may round a term on its way. It is 0 where the sum is exact.
  Value roundings;
};
/// For a sum that a kernel may rescale at each term: see the `times` of `allow`.
CountedSum counted_sum(const Value& x, const Dims& axes);
/// A sum and one division. Under `means = "running"`, also a running mean, or terms scaled first.
Value mean(const Value& x, const Dims& axes);
/// NaN wins. No elements give the type's far end.
Value max(const Value& x, const Dims& axes);
Value min(const Value& x, const Dims& axes);
/// The first of equals, and the first NaN wins.
Value argmax(const Value& x, int64_t axis);
Value cumsum(const Value& x, int64_t axis);

/// [batch..., m, k] with [batch..., n, k] gives [batch..., m, n]. Batches broadcast.
/// `addend` is one more term of each sum, as a bias that starts the accumulator is.
Value contract(const Value& a, const Value& b, const Value& addend = {});
/// NumPy's matmul.
Value matmul(const Value& a, const Value& b);

/// Removes axes of extent 1.
Value squeeze(const Value& x, const Dims& axes);
/// `axis` and every later axis.
Dims axes_from(const Value& x, int64_t axis);

}  // namespace opfuzz
