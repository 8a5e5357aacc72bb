#pragma once

#include "properties/judging/checker.h"

namespace opfuzz {

/// For a wrong value in a product of bytes: says so if the kernel is right on weights of 7 bits, as
/// one is that adds pairs of products in 16 bits. That is a fault all the same.
std::optional<std::string> describe_pair_saturation(Checker& checker, const Target& target,
                                                    const Case& c);

}  // namespace opfuzz
