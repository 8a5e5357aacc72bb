#include <gmock/gmock.h>

#include <regex>

#include "support/programs.h"

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> pages() {
  std::vector<fs::path> all{OPFUZZ_SOURCE_DIR "/README.md"};
  for (const fs::path& path : fs::recursive_directory_iterator(OPFUZZ_SOURCE_DIR "/docs")) {
    if (path.extension() == ".md") all.push_back(path);
  }
  return all;
}

std::vector<std::string> blocks_of(const std::string& page, const std::string& language) {
  std::vector<std::string> blocks;
  const std::string opening = "```" + language + "\n";
  for (size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    blocks.push_back(page.substr(at, page.find("```", at) - at));
  }
  return blocks;
}

TEST(Docs, ShowOnlyCodeThatTheTestsCompileAndRun) {
  std::string sources = read_text(OPFUZZ_SOURCE_DIR "/tests/corpus/format_1.json");
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(OPFUZZ_SOURCE_DIR "/examples")) {
    if (entry.is_regular_file()) sources += read_text(entry.path());
  }
  int shown = 0;
  for (const fs::path& page : pages()) {
    for (const char* language : {"cpp", "c", "json"}) {
      for (const std::string& block : blocks_of(read_text(page), language)) {
        EXPECT_NE(sources.find(block), std::string::npos)
            << page << " has a block that is not in examples/:\n"
            << block;
        ++shown;
      }
    }
  }
  EXPECT_GE(shown, 5);
}

TEST(Docs, LinkOnlyToFilesThatExist) {
  const std::regex link(R"(\]\(([^):#, ]+)[#)])");
  for (const fs::path& page : pages()) {
    const std::string text = read_text(page);
    for (std::sregex_iterator match(text.begin(), text.end(), link), end; match != end; ++match) {
      EXPECT_TRUE(fs::exists(page.parent_path() / match->str(1))) << page << ": " << match->str(1);
    }
  }
}

}  // namespace
}  // namespace opfuzz::test
