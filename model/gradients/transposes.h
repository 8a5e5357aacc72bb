#pragma once

// The backward pass of each linear step, which is the transpose of its map.

#include <opfuzz/core/value.h>

namespace opfuzz::gradients {

Value zeros(Formula& formula, const Shape& shape);

/// Undoes a broadcast from `shape`.
Value summed_to(const Value& x, const Shape& shape);
/// Undoes a view of a tensor of this shape: each element goes back to where it was read.
Value scattered(const Value& x, const IndexMap& map, const Shape& shape);
/// `x` where a view shows its background, and elsewhere zero.
Value in_holes(const Value& x, const IndexMap& map);
/// Running sums from the far end of the one axis whose bit is set.
Value summed_from_end(const Value& x, unsigned axes);
/// `summed_to(contract(a, b), shape)`, with the batch axes that it sums as part of the contraction.
Value contracted_to(const Value& a, const Value& b, const Shape& shape);

}  // namespace opfuzz::gradients
