// Wrong kernels whose errors are small: each is caught, and no arithmetic is offered as an excuse.

#include <gmock/gmock.h>

#include "support/programs.h"

namespace opfuzz {
namespace {

using Keys = std::vector<std::string>;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// For each type that the kernel has, the keys that explain each finding.
std::map<std::string, std::vector<Keys>> explanations(const std::string& kernel) {
  const test::Result result = test::opfuzz_report(
      {"check", test::kernels("lookalikes"), "--kernel", kernel, "--cases", "1000"});
  EXPECT_EQ(result.status, 1) << result.output;
  std::map<std::string, std::vector<Keys>> by_type;
  for (const nlohmann::json& target : result.report["targets"]) by_type[target["dtype"]];
  for (const nlohmann::json& finding : result.report["findings"])
    by_type[finding["dtype"]].push_back(finding["explained_by"]);
  return by_type;
}

class Bug : public testing::TestWithParam<const char*> {};

TEST_P(Bug, IsCaughtAndNeverExplained) {
  for (const auto& [dtype, findings] : explanations(GetParam())) {
    EXPECT_FALSE(findings.empty()) << dtype;
    EXPECT_THAT(findings, testing::Each(Keys{})) << dtype;
  }
}

INSTANTIATE_TEST_SUITE_P(, Bug,
                         testing::Values("missing_term.reduce_sum", "missing_term.matmul",
                                         "dropped_tail.matmul", "wrong_index.matmul",
                                         "wrong_index.swiglu", "wrong_constant.reduce_mean",
                                         "wrong_constant.softmax", "wrong_constant.swiglu",
                                         "wrong_constant.silu", "wrong_constant.exp",
                                         "one_pass.layer_norm", "unbiased_if_long.rms_norm"));

TEST(SoftmaxWithoutTheMaximum, IsCaughtAndItsOverflowIsNeverExplained) {
  for (const auto& [dtype, findings] : explanations("no_maximum.softmax")) {
    EXPECT_THAT(findings, testing::Contains(Keys{})) << dtype;
    // Beside an infinite input it also gives 0, where the formula gives NaN.
    EXPECT_THAT(findings, testing::Each(testing::AnyOf(Keys{}, Keys{"nan"}))) << dtype;
  }
}

TEST(TruncatingStore, IsCaughtAndPutDownToRounding) {
  for (const char* kernel : {"truncating.swiglu", "truncating.softmax", "truncating.matmul"}) {
    auto by_type = explanations(kernel);
    EXPECT_THAT(by_type["f16"], ElementsAre(Keys{"rounding"})) << kernel;
    EXPECT_THAT(by_type["bf16"], ElementsAre(Keys{"rounding"})) << kernel;
  }
}

TEST(CastThatCutsANan, IsCaught) {
  EXPECT_THAT(explanations("cuts_nan.cast")["f32"], ElementsAre(Keys{"nan"}));
}

TEST(QuirkAndBug, AreBothReported) {
  EXPECT_THAT(explanations("quirk_and_bug.swiglu")["f16"],
              UnorderedElementsAre(Keys{}, Keys{"flush_subnormals"}));
  EXPECT_THAT(explanations("quirk_and_bug.matmul")["f32"],
              UnorderedElementsAre(Keys{}, Keys{"matmul_inputs"}));
}

}  // namespace
}  // namespace opfuzz
