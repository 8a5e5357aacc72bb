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
  // Jobs that share a search are each diagnosed on their own evidence.
  Arguments options{"--profile", "ieee", "--jobs", "1"};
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

}  // namespace
}  // namespace opfuzz
