#pragma once

#include <opfuzz/model/signature.h>

namespace opfuzz {

/// A line for each attribute list and operand, with what is unusual about its memory.
std::string describe(const Case& c);

/// `axis = 1, mode = "edge"`
std::string describe_attributes(const Signature& signature, const Call& call);

/// Puts `prefix` before each line.
std::string indented(std::string_view text, std::string_view prefix = "  ");

}  // namespace opfuzz
