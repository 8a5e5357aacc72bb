#include <fmt/format.h>
#include <gmock/gmock.h>
#include <support/programs.h>

#include <cstdlib>
#include <map>
#include <set>

#include "core/isa.h"

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

using testing::IsEmpty;
using testing::Not;

const fs::path kCorpus = fs::path(OPFUZZ_SOURCE_DIR) / "corpus";
const fs::path kExpected = kCorpus / "expected.toml";
const fs::path kOutsideContract = fs::path(OPFUZZ_SOURCE_DIR) / "tests/backends/outside_contract";

constexpr const char* kOneDnnIsa = "ONEDNN_MAX_CPU_ISA";

const std::vector<std::string> kPlugins{OPFUZZ_BUILT_PLUGINS};

/// The saved cases whose bugs are in a library's kernels for one instruction set.
const std::map<std::string, std::string> kIsaOfCase{
    {"onednn/add/unit-axis-stride-misreads.json", "avx2"},
    {"onednn/add/unit-axis-stride-misreads-bf16.json", "avx512"},
    {"onednn/conv1d_backward/padding-tap-unwritten-bf16.json", "avx512"},
    {"onednn/conv2d_backward/padding-tap-unwritten-bf16.json", "avx512"},
    {"onednn/mish_backward/huge-input-gives-nan-bf16.json", "avx512"},
    {"onednn/prelu_backward/writes-nothing-bf16.json", "avx512"},
    {"onednn/conv2d/neighbour-leaks-in.json", "avx512"},
    {"onednn/conv2d/reads-past-weights.json", "avx512"},
    {"onednn/conv2d/writes-past-output.json", "avx512"},
    {"onednn/div/unit-axis-stride-writes-nothing-bf16.json", "avx512"},
    {"onednn/gelu/infinity-gives-nan.json", "avx512"},
    {"onednn/gelu/infinity-gives-nan-bf16.json", "avx512"},
    {"onednn/log/subnormal-input-bf16.json", "avx512"},
    {"onednn/matmul/batch-inside-one-column-misread.json", "avx2"},
    {"onednn/matmul/batch-inside-rows-misread.json", "avx2"},
    {"onednn/matmul/large-stride-fails.json", "avx512"},
    {"onednn/matmul/output-row-stride-ignored.json", "avx2"},
    {"onednn/max_pool2d/i8-reads-before-input.json", "avx2"},
    {"onednn/qlinear_conv2d/groups-miscompensated.json", "avx512vnni"},
    {"onednn/qlinear_conv2d/padding-reads-unwritten-scratch.json", "avx512vnni"},
    {"onednn/qlinear_conv2d/padding-reads-unwritten-scratch-i8.json", "avx512vnni"},
    {"onednn/qlinear_conv2d/strided-reads-past-input.json", "avx2"},
    {"onednn/qlinear_conv2d/strided-reads-past-input-to-i8.json", "avx2"},
    {"onednn/conv3d/padding-reads-unwritten-scratch-bf16.json", "avx512"},
    {"onednn/conv_transpose2d/infinity-gives-nan-bf16.json", "avx512"},
    {"onednn/resize/one-pixel-unwritten-bf16.json", "avx512"},
    {"onednn/transpose/writes-into-gaps.json", "avx512"},
    {"onnxruntime/erf/nan-gives-one.json", "avx2"},
    {"onnxruntime/erf/nan-gives-one-f16.json", "avx2"},
    {"xnnpack/sigmoid/huge-input-gives-nan.json", "avx512"},
    {"xnnpack/swiglu/huge-gate-gives-minus-infinity.json", "avx512"},
};

struct SavedCase {
  std::string plugin;
  fs::path file;
  /// From the folder of all plugins' cases.
  std::string name;
};

/// The built plugins' cases in a folder that holds PLUGIN/OPERATOR/CASE.json.
std::vector<SavedCase> cases_in(const fs::path& folder) {
  std::vector<SavedCase> cases;
  for (const std::string& plugin : kPlugins) {
    if (!fs::exists(folder / plugin)) continue;
    for (const fs::path& file : fs::recursive_directory_iterator(folder / plugin)) {
      if (file.extension() == ".json")
        cases.push_back({plugin, file, file.lexically_relative(folder)});
    }
  }
  std::ranges::sort(cases, {}, &SavedCase::name);
  return cases;
}

std::string test_name(const testing::TestParamInfo<SavedCase>& saved) {
  std::string name = fs::path(saved.param.name).replace_extension();
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '-'; }, '_');
  return name;
}

bool processor_has(const std::string& isa) {
#ifdef __x86_64__
  if (isa == "avx512vnni") return __builtin_cpu_supports("avx512vnni");
#endif
  return std::ranges::count(supported_isas(), isa) > 0;
}

class Library : public testing::TestWithParam<std::string> {};

/// With AVX-512 a library takes other kernels, in which a known bug may show in other ways than
/// the saved cases do. Only oneDNN can be told not to.
std::vector<std::string> filter_for_this_processor(const std::string& plugin) {
  if (!processor_has("avx512") || plugin == "onednn") return {};
  std::set<std::string> names;
  const Result list = opfuzz_report({"list", plugin});
  for (const nlohmann::json& kernel : list.report) names.insert(kernel.at("operator"));
  for (const SavedCase& saved : cases_in(kCorpus)) {
    if (saved.plugin == plugin) names.erase(saved.file.parent_path().filename());
  }
  return {"--op", fmt::format("{}", fmt::join(names, ","))};
}

TEST_P(Library, GivesOnlyTheExpectedFindings) {
  if (GetParam() == "onednn" && !processor_has("avx2"))
    GTEST_SKIP() << "without AVX2, oneDNN's exp and log are less accurate than the plugin declares";
  std::vector<std::string> arguments = filter_for_this_processor(GetParam());
  arguments.insert(arguments.begin(),
                   {"check", GetParam(), "--cases", "200", "--expected", kExpected});
  setenv(kOneDnnIsa, "AVX2", 1);
  const Result result = opfuzz_report(arguments);
  unsetenv(kOneDnnIsa);
  EXPECT_THAT(result.report.at("findings"), IsEmpty()) << result.output;
  // A known bug may spoil too many cases to leave a pass. Nothing else may.
  for (const nlohmann::json& target : result.report.at("targets"))
    EXPECT_TRUE(target["result"] != "inconclusive" || target["expected"] > 0) << result.output;
  EXPECT_GT(result.report.at("elements_bounded"), 0) << result.output;
}

INSTANTIATE_TEST_SUITE_P(Built, Library, testing::ValuesIn(kPlugins),
                         [](const auto& plugin) { return plugin.param; });

class KnownFinding : public testing::TestWithParam<SavedCase> {
 protected:
  void SetUp() override {
    const auto isa = kIsaOfCase.find(GetParam().name);
    if (isa == kIsaOfCase.end()) return;
    if (!processor_has(isa->second)) GTEST_SKIP() << "this processor lacks " << isa->second;
    // Given the choice, oneDNN takes its AVX-512 kernels.
    if (isa->second == "avx2") setenv(kOneDnnIsa, "AVX2", 1);
  }
  void TearDown() override { unsetenv(kOneDnnIsa); }
};

TEST_P(KnownFinding, StillFailsAndIsExpected) {
  const Result result =
      opfuzz_report({"replay", GetParam().plugin, GetParam().file, "--expected", kExpected});
  EXPECT_THAT(result.report.at("expected"), Not(IsEmpty())) << result.output;
  EXPECT_THAT(result.report.at("findings"), IsEmpty()) << result.output;
}

INSTANTIATE_TEST_SUITE_P(Built, KnownFinding, testing::ValuesIn(cases_in(kCorpus)), test_name);

class CallOutsideContract : public testing::TestWithParam<SavedCase> {};

TEST_P(CallOutsideContract, IsNoFinding) {
  const Result result = opfuzz_report({"replay", GetParam().plugin, GetParam().file});
  EXPECT_THAT(result.report.at("findings"), IsEmpty()) << result.output;
  // An unreadable file gives no finding either.
  EXPECT_EQ(opfuzz_in({}, {"show", GetParam().file}).status, 0);
}

INSTANTIATE_TEST_SUITE_P(Built, CallOutsideContract, testing::ValuesIn(cases_in(kOutsideContract)),
                         test_name);

// A build may hold only plugins that have no such cases.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(KnownFinding);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CallOutsideContract);

/// The shaders have no known bug, so this shows that a fault in them would be seen.
TEST(Vulkan, UndeclaredFlushingIsFoundAndNamed) {
  if (std::ranges::count(kPlugins, "vulkan") == 0) GTEST_SKIP() << "the plugin was not built";
  const Result result = opfuzz_report({"check", "vulkan", "--kernel", "flushing.swiglu",
                                       "--numerics", "flush_subnormals = []", "--cases", "100"});
  ASSERT_THAT(result.report.at("findings"), Not(IsEmpty())) << result.output;
  EXPECT_THAT(result.report.at("findings").at(0).at("explained_by"),
              testing::Contains("flush_subnormals"))
      << result.output;
}

}  // namespace
}  // namespace opfuzz::test
