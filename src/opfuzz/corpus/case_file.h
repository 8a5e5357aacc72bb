#pragma once

// One case as one JSON file. The format is described in docs/corpus.md.

#include <opfuzz/core/case.h>

#include <filesystem>

namespace opfuzz {

inline constexpr int kCaseFormat = 1;
inline constexpr uintmax_t kMaxCaseFileBytes = uintmax_t{256} << 20;

/// The note is for people, and plays no part in a replay.
std::string case_to_text(const Case& c, std::string_view note = {});

/// Throws an Error that names the origin, the place and the cause, unless the case is valid.
Case case_from_text(std::string_view text, const std::string& origin);
Case read_case(const std::filesystem::path& path);

}  // namespace opfuzz
