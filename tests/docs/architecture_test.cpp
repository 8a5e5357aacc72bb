// Holds the includes to the table of folders in docs/architecture.md.

#include <gmock/gmock.h>
#include <support/programs.h>

#include <map>
#include <regex>
#include <set>

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;
/// For each folder or subfolder, the others that it includes from.
using Uses = std::map<fs::path, std::set<fs::path>>;

const fs::path kRoot = OPFUZZ_SOURCE_DIR;
const fs::path kPublic = "include/opfuzz";

std::vector<std::smatch> matches(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), std::sregex_iterator()};
}

/// The row of each folder in the table, counted from the top.
std::map<fs::path, size_t> rows_of_folders() {
  const std::string page = read_text(kRoot / "docs/architecture.md");
  const size_t start = page.find("| Folder | Its one job |");
  const std::string table = page.substr(start, page.find("\n\n", start) - start);
  std::map<fs::path, size_t> rows;
  for (const std::smatch& row : matches(table, std::regex(R"(\n\| ([^|]*)\|)"))) {
    const std::string cell = row.str(1);
    const size_t number = rows.size();
    for (const std::smatch& name : matches(cell, std::regex(R"(`(\w+)/`)")))
      rows[name.str(1)] = number;
  }
  return rows;
}

/// Relative to the root.
std::vector<fs::path> sources_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::recursive_directory_iterator(kRoot / folder)) {
    if (file.extension() == ".h" || file.extension() == ".cpp" || file.extension() == ".c")
      files.push_back(file.lexically_relative(kRoot));
  }
  return files;
}

/// A public header's include path is a promise to users, and so may differ from its source's place.
fs::path folder_of(const fs::path& file) {
  const fs::path name = file.lexically_relative(kPublic);
  if (*name.begin() == "..") return file.parent_path();
  if (!name.has_parent_path()) return name == "plugin.h" ? "core" : "frontends/kernels";
  const fs::path top = name.parent_path();
  for (const fs::path& place : {top, fs::path("model")}) {
    for (const fs::path& source : sources_in(place)) {
      if (source.stem() == name.stem()) return source.parent_path();
    }
  }
  return top == "frontends" ? "frontends/kernels" : top;
}

std::vector<fs::path> included_by(const fs::path& file) {
  const std::string text = read_text(kRoot / file);
  static const std::regex include(R"re(#include (?:<opfuzz/([^>]+)>|"([^"]+)"))re");
  std::vector<fs::path> headers;
  for (const std::smatch& match : matches(text, include)) {
    const fs::path header = match[1].matched ? kPublic / match.str(1) : fs::path(match.str(2));
    // The rest are beside the file, or generated.
    if (fs::exists(kRoot / header)) headers.push_back(header);
  }
  return headers;
}

const Uses& uses() {
  static const Uses all = [] {
    std::map<fs::path, fs::path> folders;
    for (const fs::path& file : sources_in(kPublic)) folders[file] = folder_of(file);
    for (const auto& [folder, row] : rows_of_folders()) {
      for (const fs::path& file : sources_in(folder)) folders[file] = folder_of(file);
    }
    Uses found;
    for (const auto& [file, folder] : folders) {
      for (const fs::path& header : included_by(file)) found[folder].insert(folders.at(header));
      found[folder].erase(folder);
    }
    return found;
  }();
  return all;
}

TEST(Architecture, EveryFolderOfCodeIsInTheTable) {
  const std::set<fs::path> beside{"backends", "bench", "examples", "include", "tests"};
  for (const fs::directory_entry& entry : fs::directory_iterator(kRoot)) {
    const fs::path name = entry.path().filename();
    // Build folders and the like may have any name, but the library's have sources at their top.
    const auto is_source = [](const fs::path& file) { return file.extension() == ".cpp"; };
    if (!entry.is_directory() || beside.contains(name) ||
        std::none_of(fs::directory_iterator(entry), {}, is_source))
      continue;
    EXPECT_TRUE(rows_of_folders().contains(name)) << name;
  }
}

TEST(Architecture, EachFolderIncludesOnlyFromLowerRows) {
  const std::map<fs::path, size_t> rows = rows_of_folders();
  ASSERT_GT(uses().size(), 2 * rows.size());
  for (const auto& [folder, others] : uses()) {
    for (const fs::path& other : others) {
      const fs::path top = *folder.begin();
      EXPECT_TRUE(top == *other.begin() || rows.at(top) < rows.at(*other.begin()))
          << folder << " includes from " << other;
    }
  }
}

TEST(Architecture, NoFoldersOrSubfoldersIncludeInACycle) {
  // Takes away those that use nothing that is left, until only cycles and their users remain.
  Uses left = uses();
  const auto is_leaf = [&](const auto& entry) {
    return std::ranges::none_of(entry.second, [&](const fs::path& p) { return left.contains(p); });
  };
  while (std::erase_if(left, is_leaf) > 0) continue;
  EXPECT_THAT(left, testing::IsEmpty());
}

TEST(Architecture, PublicHeadersPluginsAndExamplesIncludeNothingPrivate) {
  for (const char* folder : {"include", "backends", "examples"}) {
    for (const fs::path& file : sources_in(folder)) {
      for (const fs::path& header : included_by(file))
        EXPECT_EQ(*header.begin(), "include") << file;
    }
  }
}

}  // namespace
}  // namespace opfuzz::test
