// Algorithms that libraries ship: each can be declared, and its declaration hides no fault.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "support/programs.h"

namespace opfuzz {
namespace {

using Arguments = std::vector<std::string>;

test::Result check(const std::string& plugin, const std::string& kernel, const Arguments& options,
                   const char* cases = "1000") {
  Arguments arguments{"check", test::kernels(plugin), "--kernel", kernel, "--cases", cases};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return test::opfuzz_report(arguments);
}

void expect_failure_under(const std::string& line, const std::string& plugin,
                          const std::string& kernel) {
  const test::Result result = check(plugin, kernel, {"--numerics", line}, "12");
  EXPECT_EQ(result.status, 1) << result.output;
}

TEST(Shipped, PassUnderTheirTrueProfiles) {
  const test::Result result =
      test::opfuzz_report({"check", test::kernels("shipped"), "--cases", "2000"});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_GE(result.report["targets"].size(), 34);
}

TEST(FaultyWinograd, FailsThoughCancellationIsDeclared) {
  expect_failure_under("cancellation = 32", "causes", "winograd_lost_tap.conv2d");
  expect_failure_under("cancellation = 1024", "causes", "winograd_short_constant.conv2d");
}

TEST(SplitProductThatLosesAPart, FailsUnderTf32x3) {
  expect_failure_under(R"(matmul_inputs = "tf32x3")", "causes", "lost_part.matmul");
}

TEST(RmsNormThatSkipsTheRounding, FailsUnderRoundedNorm) {
  expect_failure_under(R"(conventions = ["rounded_norm"])", "variants", "reciprocal.rms_norm");
}

class Undeclared : public testing::TestWithParam<std::string> {};

TEST_P(Undeclared, IsExplainedByLinesThatMakeItPass) {
  Arguments options{"--profile", "ieee", "--jobs", "2"};
  const test::Result before = check("shipped", GetParam(), options);
  ASSERT_EQ(before.status, 1) << before.output;
  // The search goes on under each explanation, so a key's last line is its weakest.
  std::map<std::string, std::string> line_by_key;
  for (const nlohmann::json& finding : before.report["findings"]) {
    ASSERT_FALSE(finding["explained_by"].empty()) << before.output;
    for (const std::string& line : finding["declare"].get<std::vector<std::string>>())
      line_by_key[line.substr(0, line.find(' '))] = line;
  }
  for (const auto& [key, line] : line_by_key) options.insert(options.end(), {"--numerics", line});
  const test::Result after = check("shipped", GetParam(), options);
  EXPECT_EQ(after.status, 0) << before.output << after.output;
}

INSTANTIATE_TEST_SUITE_P(, Undeclared,
                         testing::Values("tf32x3.matmul", "bf16x3.matmul",
                                         "bf16x3_truncated.matmul", "winograd_2.conv2d",
                                         "winograd_4.conv2d", "by_differences.bilinear",
                                         "running_sums.avg_pool2d", "by_logsumexp.log_softmax",
                                         "onnx.quantize", "onnx.layer_norm", "numpy.slice",
                                         "saturating.reduce_sum"),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

/// The lines of each finding of an undeclared kernel.
std::vector<Arguments> lines_for(const std::string& kernel, Arguments options) {
  options.insert(options.end(), {"--profile", "ieee"});
  const test::Result result = check("shipped", kernel, options);
  std::vector<Arguments> lines;
  for (const nlohmann::json& finding : result.report["findings"])
    lines.push_back(finding["declare"].get<Arguments>());
  return lines;
}

TEST(SharedSearch, GivesTheLinesOfOneJob) {
  const std::vector<Arguments> alone = lines_for("winograd_4.conv2d", {"--jobs", "1"});
  ASSERT_FALSE(alone.empty());
  EXPECT_EQ(lines_for("winograd_4.conv2d", {"--jobs", "3"}), alone);
}

// The first failure of some shards fits directed rounding too, at its own attributes.
TEST(RearrangedFormula, IsNotPutDownToRounding) {
  for (const char* shard : {"1/4", "2/4", "3/4", "4/4"}) {
    EXPECT_THAT(lines_for("by_differences.bilinear", {"--jobs", "1", "--shard", shard}),
                testing::ElementsAre(testing::ElementsAre(testing::StartsWith("cancellation"))))
        << shard;
  }
}

}  // namespace
}  // namespace opfuzz
