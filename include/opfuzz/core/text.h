#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opfuzz {

constexpr std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

/// FNV-1a: the same with every compiler and in every release.
constexpr uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

/// Trimmed and in lower case: how typed names are compared.
std::string folded(std::string_view text);

/// Quoted, where needed, so that a POSIX shell reads it as one word.
std::string shell_word(std::string_view text);

/// With control characters replaced, so that a kernel's words cannot drive the terminal.
std::string printable(std::string_view text);

/// "1 case", "2 cases".
std::string counted(int64_t count, std::string_view noun);

}  // namespace opfuzz
