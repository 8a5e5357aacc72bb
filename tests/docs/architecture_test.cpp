#include <gmock/gmock.h>
#include <support/programs.h>

#include <regex>

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::smatch> matches(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), std::sregex_iterator()};
}

TEST(Architecture, EachFolderIncludesOnlyWhatItsRowAllows) {
  const fs::path root = OPFUZZ_SOURCE_DIR;
  const std::string page = read_text(root / "docs/architecture.md");
  const std::vector<std::smatch> rows =
      matches(page, std::regex(R"(\n\| `(\w+)/` \|[^|]*\|([^|]*)\|)"));
  ASSERT_EQ(rows.size(), 7);
  const std::regex include(R"(#include <opfuzz/(\w+)/)");
  for (const std::smatch& row : rows) {
    for (const fs::path& file :
         fs::recursive_directory_iterator(root / "src/opfuzz" / row.str(1))) {
      const std::string source = is_regular_file(file) ? read_text(file) : "";
      for (const std::smatch& used : matches(source, include))
        EXPECT_THAT(row.str(1) + row.str(2), testing::HasSubstr(used.str(1))) << file;
    }
  }
}

}  // namespace
}  // namespace opfuzz::test
