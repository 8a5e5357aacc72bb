#pragma once

#include "kernels.h"

namespace backend {

void add_language_kernels(std::vector<Kernel>& kernels);

}  // namespace backend
