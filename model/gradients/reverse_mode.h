#pragma once

#include <opfuzz/core/value.h>

#include <span>

namespace opfuzz {

/// An output of a forward pass.
struct ForwardOutput {
  int node;
  DType dtype;     ///< In which it is stored.
  Value incoming;  ///< Its gradient, which is absent for an index or a statistic.
};

/// Adds the steps of the backward pass to a formula, and returns the gradient of each of these
/// inputs. Each also admits the other arrangements of its sums and products.
std::vector<Value> differentiate(Formula& formula, std::span<const ForwardOutput> outputs,
                                 std::span<const size_t> inputs);

}  // namespace opfuzz
