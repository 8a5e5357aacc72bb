#pragma once

#include <opfuzz/corpus/case_file.h>

namespace opfuzz {

/// "swiglu/f16-3fa91c07d2e4.json": the same for equal cases, whoever found them.
std::filesystem::path case_name(const Case& c);

struct SavedCase {
  std::filesystem::path path;
  bool is_new;
};

/// Writes a case into a corpus folder, atomically, unless it is there already.
SavedCase save_case(const std::filesystem::path& corpus, const Case& c, std::string_view note);

/// The file itself, or the `.json` files below a folder, in order of path.
std::vector<std::filesystem::path> case_files(const std::filesystem::path& path);

}  // namespace opfuzz
