#pragma once

#include <functional>

#include "model/files/case_file.h"

namespace opfuzz {

/// "swiglu/f16-3fa91c07d2e4.json": the same for equal cases, whoever found them.
std::filesystem::path case_name(const Case& c);

struct SavedCase {
  std::filesystem::path path;
  bool is_new;
};

/// Writes a case into a corpus folder, atomically, unless it is there already.
SavedCase save_case(const std::filesystem::path& corpus, const Case& c, std::string_view note);

/// Keeps a kernel's failing case while it is shrunk. No finding has such a name, so removing
/// the file loses nothing that another kernel or run relies on.
std::filesystem::path save_unshrunk(const std::filesystem::path& corpus, const Case& c,
                                    std::string_view kernel);
bool is_unshrunk(const std::filesystem::path& path);

/// The file itself, or the `.json` files below a folder, in order of path.
std::vector<std::filesystem::path> case_files(const std::filesystem::path& path);

/// Calls `visit` with each of those files, and its case. A bad file adds to `errors`.
void for_each_case(const std::filesystem::path& folder, std::vector<std::string>& errors,
                   const std::function<void(const std::filesystem::path&, const Case&)>& visit);

/// Copies the cases below `from` that `corpus` lacks, with their notes, and returns how many.
/// A bad file is an error, and the others are copied.
int64_t merge_corpus(const std::filesystem::path& from, const std::filesystem::path& corpus,
                     std::vector<std::string>& errors);

struct Duplicate {
  std::filesystem::path path;
  std::filesystem::path original;
};

/// The files that hold exactly the case of another. Of equal files, one that a person named is the
/// original. Links and bad files are neither.
std::vector<Duplicate> find_duplicates(const std::filesystem::path& corpus,
                                       std::vector<std::string>& errors);

}  // namespace opfuzz
