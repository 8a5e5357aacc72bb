#pragma once

// A backward pass is a polynomial in its factors: the incoming gradients, and values of the forward
// pass and functions of them. Each author multiplies it out in another way. Three bounds hold for
// every such arrangement, where d is the most steps that a term goes through:
//
// - Rounding. Each term is rounded at most d times outside the long sums, so the result is off by
//   d u A at most, to first order. A is the polynomial of the factors' magnitudes.
// - Overflow. No partial product or sum exceeds M, the polynomial of max(|factor|, 1). Where M
//   overflows, any result passes. So it does beside a factor that is infinite.
// - Underflow. A step that underflows is off by the least step of its type, which the other factors
//   scale up by at most M. It cannot lose more than the term, nor do more than double it.
//
// A sum of sums may also be one long sum, whose terms go through more additions. And a sum that is
// exact need not be, once a factor has moved into it.

#include <opfuzz/core/value.h>

#include <span>

namespace opfuzz::gradients {

/// Widens each gradient by those bounds, and gives it a scale. The backward pass's nodes start at
/// `first_step`.
void admit_rearrangements(Formula& formula, int first_step, std::span<Value> gradients);

}  // namespace opfuzz::gradients
