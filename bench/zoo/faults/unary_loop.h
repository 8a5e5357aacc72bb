#pragma once

#include "zoo/fault.h"

namespace zoo {

/// Applies a function to each element. The faults of the loop itself are in here.
void map_elements(Args args, const std::function<float(float)>& function);

}  // namespace zoo
