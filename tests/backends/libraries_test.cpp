#include <gmock/gmock.h>
#include <opfuzz/core/isa.h>
#include <support/programs.h>

#include <set>

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

class Library : public testing::TestWithParam<const char*> {
 protected:
  /// The saved cases of the library's known bugs, in a folder for each operator.
  static std::vector<fs::path> known_bugs() {
    const fs::path corpus = fs::path(OPFUZZ_SOURCE_DIR) / "corpus" / GetParam();
    std::vector<fs::path> files;
    if (!fs::exists(corpus)) return files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(corpus)) {
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    }
    return files;
  }

  static std::set<std::string> operators_without_known_bugs() {
    std::set<std::string> names;
    const Result list = opfuzz_report({"list", GetParam()});
    for (const nlohmann::json& kernel : list.report) names.insert(kernel.at("operator"));
    for (const fs::path& file : known_bugs()) names.erase(file.parent_path().filename());
    return names;
  }
};

/// The bugs were found in the libraries' AVX-512 kernels. Other kernels have other bugs.
bool has_avx512() { return std::ranges::count(supported_isas(), "avx512") > 0; }

TEST_P(Library, GivesOnlyTheExpectedFindings) {
  const fs::path expected = fs::path(OPFUZZ_SOURCE_DIR) / "corpus/expected.toml";
  std::vector<std::string> arguments{"check", GetParam(), "--cases", "40", "--expected", expected};
  for (const std::string& op :
       has_avx512() ? std::set<std::string>{} : operators_without_known_bugs())
    arguments.insert(arguments.end(), {"--op", op});
  const Result result = opfuzz_report(arguments);
  EXPECT_THAT(result.report.at("findings"), testing::IsEmpty()) << result.output;
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_GT(result.report.at("elements_bounded"), 0) << result.output;
}

TEST_P(Library, EachKnownBugStillFails) {
  if (!has_avx512()) GTEST_SKIP() << "this processor lacks AVX-512";
  for (const fs::path& file : known_bugs()) {
    const Result result = opfuzz_report({"replay", GetParam(), file});
    EXPECT_EQ(result.status, 1) << file << '\n' << result.output;
  }
}

INSTANTIATE_TEST_SUITE_P(Built, Library, testing::Values(OPFUZZ_BUILT_PLUGINS),
                         [](const auto& plugin) { return std::string(plugin.param); });

}  // namespace
}  // namespace opfuzz::test
