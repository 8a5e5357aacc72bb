#pragma once

#include <kernel_table.h>

namespace backend {

/// The operators that ggml has for backward passes.
std::vector<Kernel> backward_kernels();

}  // namespace backend
