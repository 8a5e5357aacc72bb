#pragma once

#include <opfuzz/model/target.h>

namespace opfuzz {

/// Reads arithmetic on a signature's dimensions, such as "(kh - 1) / 2" or "1 / sqrt(d)". Adds the
/// dimensions that it names to `used`. Throws an Error that gives the place and the cause.
Derivation parse_derivation(std::string_view text, const Signature& signature,
                            std::vector<int>& used);

}  // namespace opfuzz
