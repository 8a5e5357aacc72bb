#pragma once

#include <ggml.h>
#include <kernel_table.h>

#include <memory>

namespace backend {

/// The ggml graph of one call. ggml numbers axes from the innermost, so shapes are reversed.
class Graph {
 public:
  explicit Graph(const Call& source);

  /// A view of the operand's own memory, with its own strides.
  ggml_tensor* view(const Operand& operand) const;
  ggml_tensor* input(size_t position = 0) const { return view(call.inputs[position]); }
  operator ggml_context*() const { return context_.get(); }

  /// Computes the result into the call's output.
  void compute(ggml_tensor* result) const;

  const Call& call;

 private:
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_;
};

/// ggml's number for an axis of the first input.
inline int ggml_axis(const Call& call, int64_t axis) {
  return call.inputs[0].rank() - 1 - opfuzz::normalize_axis(axis, call.inputs[0].rank());
}

ggml_type type_of(DType dtype);

}  // namespace backend
