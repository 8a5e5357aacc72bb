#pragma once

// One case as one JSON file. The format is described in docs/corpus.md.

#include <opfuzz/model/case.h>

#include <filesystem>
#include <functional>

namespace opfuzz {

inline constexpr int kCaseFormat = 1;
inline constexpr uintmax_t kMaxCaseFileBytes = uintmax_t{256} << 20;

/// A reference in PyTorch gets this after a name that a built-in operator has. Its cases from
/// before there was one still have the bare name.
inline constexpr const char* kReferenceSuffix = "_reference";

/// The note is no part of the case.
std::string case_to_text(const Case& c, std::string_view note = {});

/// Throws an Error that names the origin, the place and the cause, unless the case is valid.
/// With `as_op`, it is read as a case of that operator.
Case case_from_text(std::string_view text, const std::string& origin, std::string* note = nullptr,
                    const std::string& as_op = "");
Case read_case(const std::filesystem::path& path, std::string* note = nullptr,
               const std::string& as_op = "");

/// False only if the file is sound JSON that holds no case, or a case of an unwanted operator.
bool may_hold_case_of(const std::filesystem::path& path,
                      const std::function<bool(const std::string& op)>& is_wanted);

}  // namespace opfuzz
