#pragma once

#include <string>
#include <vector>

namespace opfuzz {

using TextRow = std::vector<std::string>;

/// Pads the columns. `alignment` has an 'l' or an 'r' for each.
std::string text_table(const std::vector<TextRow>& rows, std::string_view alignment);

/// "1,234,567"
std::string grouped(int64_t number);

}  // namespace opfuzz
