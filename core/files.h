#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace opfuzz {

/// Throws an Error that names the file and the cause. A larger file is refused unread.
std::string read_file(const std::filesystem::path& path, uintmax_t most_bytes);

/// Creates the folders above. Readers see the old file or the whole new one, even after a crash.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace opfuzz
