#pragma once

#include <kernel_table.h>

namespace backend {

/// Fused gates, selection, paged attention, experts and state-space models.
std::vector<Kernel> language_kernels();

}  // namespace backend
