#pragma once

// The primitives that multiply by weights, for which oneDNN may choose layouts.

#include <set>

#include "primitive.h"

namespace backend {

class Product {
 public:
  /// oneDNN chooses the layouts of the arguments in `rearranged`, and its reorders lead to and from
  /// them. The others stay in their own memory.
  explicit Product(Arguments given, std::set<int> rearranged = {})
      : arguments(std::move(given)), rearranged_(std::move(rearranged)) {
    // Poisoned, so that a read of what was never written fails in every run.
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  }

  void matmul() const;
  void inner_product() const;
  /// With the call's strides, dilations and pads.
  void convolve(const Call& call) const;
  void deconvolve(const Call& call) const;
  /// The backward passes of those two, which give DIFF_SRC, DIFF_WEIGHTS and any DIFF_BIAS.
  void convolve_backward(const Call& call) const;
  void deconvolve_backward(const Call& call) const;

  Arguments arguments;
  dnnl::primitive_attr attributes;

 private:
  /// Empty for an argument that is absent.
  memory::desc described(int argument) const;
  void run_with(const dnnl::primitive_desc& chosen, int result = DNNL_ARG_DST) const;
  template <class Forward, class ByData, class ByWeights>
  void run_backward(dnnl::algorithm kind, const Call& call, const Dims& pads) const;

  std::set<int> rearranged_;
};

/// The filters, with an axis in front for the call's groups.
memory grouped_filters(const Call& call, Operand filters);
/// The same for a deconvolution, whose filters have the output's channels before the input's.
memory turned_filters(const Call& call, const Operand& filters);

}  // namespace backend
