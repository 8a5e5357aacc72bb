#pragma once

#include <kernel_table.h>

namespace backend {

/// The kernels that decode, make or multiply quantized blocks.
std::vector<Kernel> block_kernels();

}  // namespace backend
