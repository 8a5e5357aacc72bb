#include "reports/markup.h"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace opfuzz {
namespace {

/// The length of the UTF-8 character that starts the text, or 0 if XML does not allow it.
size_t allowed_length(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return lead >= ' ' || lead == '\n' || lead == '\t' ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool is_reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= kLeast[length] && code <= 0x10ffff && !is_reserved ? length : 0;
}

}  // namespace

std::string escaped_markup(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const size_t length = allowed_length(text);
    if (std::string_view("<>&\"'").find(text[0]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(text[0]));
    } else {
      escaped += length == 0 ? "?" : text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return escaped;
}

}  // namespace opfuzz
