#pragma once

#include <string>
#include <string_view>

namespace opfuzz {

/// Safe as the content or a quoted attribute of XML and HTML, whatever bytes it holds.
std::string escaped_markup(std::string_view text);

}  // namespace opfuzz
