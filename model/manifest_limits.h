#pragma once

// The keys with which a manifest states a kernel's preconditions.

#include <opfuzz/model/target.h>

#include "core/document.h"

namespace opfuzz {

std::vector<std::string> limit_keys();
void read_limits(const Table& kernel, Target& target);

}  // namespace opfuzz
