#pragma once

// What the plugin's two tables of kernels share.

#include "node.h"

namespace backend {

inline constexpr const char* kNotEmpty = "empty = false\n";

inline void no_attributes(Node& /*node*/) {}
inline void with_axis(Node& node) { node.integer("axis"); }
inline void with_alpha(Node& node) { node.real("alpha"); }
void pool(Node& node);
void average_pool(Node& node);
void convolution(Node& node);

/// A kernel that runs one node, which `describe` completes.
Kernel onnx(std::string name, const char* op_type, std::string dtypes,
            std::function<void(Node&)> describe = no_attributes, std::string declaration = "");

void add_quantized_kernels(std::vector<Kernel>& kernels);

}  // namespace backend
