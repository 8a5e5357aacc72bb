#pragma once

#include <string_view>

namespace opfuzz {

/// The seconds in "500ms", "10s", "2.5 min" or "1h". A bare number is seconds. Throws Error.
double parse_duration(std::string_view text);

}  // namespace opfuzz
