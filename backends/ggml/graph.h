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

  /// Computes the result into an operand's memory. A graph does this once.
  void compute(ggml_tensor* result, const Operand& output) const;

  const Call& call;

 private:
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_;
};

/// ggml's number for an axis of the first input.
inline int ggml_axis(const Call& call, int64_t axis) {
  return call.inputs[0].rank() - 1 - opfuzz::normalize_axis(axis, call.inputs[0].rank());
}

inline float real(const Graph& g, std::string_view name) {
  return static_cast<float>(g.call.real(name));
}

ggml_type type_of(const Operand& operand);
/// How many values lie in so many of the operand's elements, which for a block type are bytes.
int64_t values_in(const Operand& operand, int64_t elements);

/// Most operators assert that a row's elements are neighbours, though some only in a debug build.
inline constexpr const char* kUsualLayouts = "rows";

/// A kernel within ggml's limits that does its own work around the graphs.
Kernel staged_kernel(const std::string& name, const std::string& dtypes,
                     const std::string& declaration, const std::function<void(const Call&)>& run,
                     const std::string& layouts);

/// A kernel that computes the graph which `build` gives.
Kernel kernel(const std::string& name, const std::string& dtypes, const std::string& declaration,
              const std::function<ggml_tensor*(const Graph&)>& build,
              const std::string& layouts = kUsualLayouts);

/// The first input, in the output's type.
ggml_tensor* cast(const Graph& g);
/// x between the attributes `min` and `max`. ggml_clamp works in place, so x is overwritten.
ggml_tensor* clamped(const Graph& g, ggml_tensor* x);
/// x, turned one way or the other by the positions and attributes of rope_at.
ggml_tensor* rotated(const Graph& g, ggml_tensor* x, decltype(&ggml_rope_ext) turn);

}  // namespace backend
