#pragma once

#include <kernel_table.h>

namespace backend {

void add_backward_kernels(std::vector<Kernel>& kernels);

}  // namespace backend
