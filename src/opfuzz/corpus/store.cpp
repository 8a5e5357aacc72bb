#include <fmt/format.h>
#include <opfuzz/core/files.h>
#include <opfuzz/core/operator.h>
#include <opfuzz/corpus/store.h>

#include <algorithm>

namespace opfuzz {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path& path, const Case& c) {
  try {
    return read_case(path) == c;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

fs::path case_name(const Case& c) {
  const uint64_t hash = stable_hash(case_to_text(c));
  return fs::path(c.op) /
         fmt::format("{}-{:012x}.json",
                     name_of(find_operator(c.op).signature.primary_dtype(c.calls[0])),
                     (hash ^ (hash >> 32)) & 0xffffffffffff);
}

SavedCase save_case(const fs::path& corpus, const Case& c, std::string_view note) {
  const fs::path name = corpus / case_name(c);
  fs::path path = name;
  // A file that was edited or damaged keeps its name, and the case takes the next one.
  std::error_code unreadable;
  for (int copy = 2; fs::exists(path, unreadable); ++copy) {
    if (holds(path, c)) return {path, false};
    path.replace_filename(fmt::format("{}-{}.json", name.stem().string(), copy));
  }
  write_file(path, case_to_text(c, note));
  return {path, true};
}

std::vector<fs::path> case_files(const fs::path& path) {
  std::vector<fs::path> files;
  try {
    if (!fs::is_directory(path)) return {path};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      // A leading dot marks an editor's or an archiver's side file.
      if (!entry.is_directory() && folded(entry.path().extension().string()) == ".json" &&
          !entry.path().filename().string().starts_with('.')) {
        files.push_back(entry.path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot list {}: {}", path.string(), error.code().message()));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace opfuzz
