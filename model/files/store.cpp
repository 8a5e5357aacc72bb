#include "model/files/store.h"

#include <fmt/format.h>
#include <opfuzz/model/operator.h>

#include <algorithm>
#include <map>

#include "core/files.h"

namespace opfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnshrunk = "unshrunk-";

bool holds(const fs::path& path, const Case& c) {
  try {
    return read_case(path) == c;
  } catch (const Error&) {
    return false;
  }
}

fs::path name_from_text(const Case& c, std::string_view text) {
  const uint64_t hash = stable_hash(text);
  return fs::path(c.op) /
         fmt::format("{}-{:012x}.json",
                     name_of(find_operator(c.op).signature.primary_dtype(c.calls[0])),
                     (hash ^ (hash >> 32)) & 0xffffffffffff);
}

/// Where the case is, or else where it should go.
SavedCase place_for(const fs::path& corpus, const Case& c) {
  const fs::path name = corpus / case_name(c);
  fs::path path = name;
  // A file that was edited or damaged keeps its name, and the case takes the next one.
  std::error_code unreadable;
  for (int copy = 2; fs::exists(path, unreadable); ++copy) {
    if (holds(path, c)) return {path, false};
    path.replace_filename(fmt::format("{}-{}.json", name.stem().string(), copy));
  }
  return {path, true};
}

}  // namespace

fs::path case_name(const Case& c) { return name_from_text(c, case_to_text(c)); }

SavedCase save_case(const fs::path& corpus, const Case& c, std::string_view note) {
  SavedCase saved = place_for(corpus, c);
  if (saved.is_new) write_file(saved.path, case_to_text(c, note));
  return saved;
}

fs::path save_unshrunk(const fs::path& corpus, const Case& c, std::string_view kernel) {
  const std::string text = case_to_text(c);
  fs::path path = corpus / name_from_text(c, text);
  path.replace_filename(
      fmt::format("{}{:08x}-{}", kUnshrunk, stable_hash(kernel) >> 32, path.filename().string()));
  write_file(path, text);
  return path;
}

bool is_unshrunk(const fs::path& path) { return path.filename().string().starts_with(kUnshrunk); }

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

void for_each_case(const fs::path& folder, std::vector<std::string>& errors,
                   const std::function<void(const fs::path&, const Case&)>& visit) {
  for (const fs::path& file : case_files(folder)) {
    try {
      visit(file, read_case(file));
    } catch (const Error& error) {
      errors.emplace_back(error.what());
    }
  }
}

int64_t merge_corpus(const fs::path& from, const fs::path& corpus,
                     std::vector<std::string>& errors) {
  // A case may be there already under a name that a person gave it.
  std::map<fs::path, fs::path> present;
  std::error_code missing;
  if (fs::is_directory(corpus, missing)) {
    for_each_case(corpus, errors,
                  [&](const fs::path& file, const Case& c) { present[case_name(c)] = file; });
  }
  int64_t copied = 0;
  for_each_case(from, errors, [&](const fs::path& file, const Case& c) {
    const auto twin = present.find(case_name(c));
    if (twin != present.end() && holds(twin->second, c)) return;
    const SavedCase place = place_for(corpus, c);
    if (!place.is_new) return;
    write_file(place.path, read_file(file, kMaxCaseFileBytes));
    ++copied;
  });
  return copied;
}

std::vector<Duplicate> find_duplicates(const fs::path& corpus, std::vector<std::string>& errors) {
  // An operator's folder belongs to the corpus above it, which may be one of several in this one.
  std::map<fs::path, std::vector<fs::path>> by_name;
  for_each_case(corpus, errors, [&](const fs::path& file, const Case& c) {
    const fs::path name = case_name(c);
    const fs::path folder = file.parent_path();
    const fs::path home = folder.filename() == name.parent_path() ? folder.parent_path() : corpus;
    if (!fs::is_symlink(file)) by_name[(home / name).lexically_normal()].push_back(file);
  });
  std::vector<Duplicate> duplicates;
  for (auto& entry : by_name) {
    std::vector<fs::path>& files = entry.second;
    if (files.size() < 2) continue;
    // A check passes over the folders of other operators, so a file in its own must stay.
    const fs::path& name = entry.first;
    std::ranges::stable_sort(files, {}, [&](const fs::path& file) {
      return std::pair(file.parent_path().filename() != name.parent_path().filename(),
                       file.stem().string().starts_with(name.stem().string()));
    });
    const Case original = read_case(files[0]);
    for (size_t i = 1; i < files.size(); ++i) {
      if (holds(files[i], original)) duplicates.push_back({files[i], files[0]});
    }
  }
  return duplicates;
}

}  // namespace opfuzz
