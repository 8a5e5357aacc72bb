#pragma once

#include <kernel_table.h>

namespace backend {

/// The limit on this input, as a line of a declaration. Without VNNI, pairs of products saturate at
/// 16 bits, and the guide asks for weights of 7 bits.
std::string int8_weights(const std::string& input);

void add_quantized_kernels(std::vector<Kernel>& kernels);

}  // namespace backend
