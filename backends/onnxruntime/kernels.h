#pragma once

// What the plugin's tables of kernels share.

#include "node.h"

namespace backend {

inline constexpr const char* kFloats = "f32 f16";
inline constexpr const char* kWideFloats = "f64 f32 f16";
inline constexpr const char* kNumbers = "f64 f32 f16 i64 i32";
inline constexpr const char* kEachSize = "i64 f32 f16 u8";

inline constexpr const char* kNotEmpty = "empty = false\n";

inline void no_attributes(Node& /*node*/) {}
inline void with_axis(Node& node) { node.integer("axis"); }
inline void with_alpha(Node& node) { node.real("alpha"); }
inline void argmax(Node& node) { node.integer("axis").integer("keepdims"); }
inline void reduction(Node& node) {
  node.list_input("axes").integer("keepdims").integer("noop_with_empty_axes", 1);
}
void pool(Node& node);
void average_pool(Node& node);
void convolution(Node& node);

/// A kernel that runs one node, which `describe` completes.
Kernel onnx(std::string name, const char* op_type, std::string dtypes,
            std::function<void(Node&)> describe = no_attributes, std::string declaration = "");

void add_general_kernels(std::vector<Kernel>& kernels);
void add_quantized_kernels(std::vector<Kernel>& kernels);

}  // namespace backend
