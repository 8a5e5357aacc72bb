#pragma once

// The keys with which a manifest states a kernel's preconditions.

#include <opfuzz/core/document.h>
#include <opfuzz/core/target.h>

namespace opfuzz {

std::vector<std::string> limit_keys();
void read_limits(const Table& kernel, const Signature& signature, Limits& limits);

}  // namespace opfuzz
