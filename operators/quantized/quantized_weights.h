#pragma once

// Products of float activations and quantized weights. docs/quantization.md derives the bounds.

#include <opfuzz/operators/define.h>

namespace opfuzz {

/// Weights [n, k], whose rows fall into groups that each share a scale.
struct GroupedWeights {
  Value values;
  int64_t group = 0;
  /// [n, k / group]: the largest that the parts of a group's weights can be, before they cancel.
  Value sizes;
  Value offsets{};  ///< The same shape: what a group adds to its scaled levels. It may be absent.
  bool are_finite = true;
};

/// For an input of a block type.
GroupedWeights weights_in_blocks(const Value& input);

/// x[m, k] times the transposed weights, plus a bias that may be absent. The kernel may scale whole
/// groups' sums, and quantize x as it declares.
Value quantized_product(const Value& x, const GroupedWeights& weights, const Value& bias);

}  // namespace opfuzz
