// Quantized kernels: a correct one passes under its own scheme, and a wrong one under none.

#include <gmock/gmock.h>

#include <set>

#include "bench/zoo/fault.h"
#include "support/programs.h"

namespace opfuzz {
namespace {

using Lines = std::set<std::string>;

test::Result check(const std::string& plugin, std::vector<std::string> options) {
  options.insert(options.begin(), {"check", plugin, "--jobs", "1"});
  return test::opfuzz_report(options);
}

test::Result check_fault(const char* name, const std::vector<std::string>& options) {
  setenv(zoo::kKernelsVariable, name, 1);
  return check(OPFUZZ_BINARY_DIR "/bench/zoo/zoo.so", options);
}

/// What the findings say to declare, with "nothing" for each that is unexplained.
Lines named_by(const test::Result& result) {
  Lines named;
  for (const nlohmann::json& finding : result.report["findings"]) {
    if (finding["declare"].empty()) named.insert("nothing");
    for (const nlohmann::json& line : finding["declare"]) named.insert(line.get<std::string>());
  }
  return named;
}

std::string line_for(const std::string& scheme) { return "requantize = \"" + scheme + "\""; }

TEST(Schemes, PassUnderTheirTrueDeclarationsWithMostElementsBounded) {
  const test::Result result = check(test::kernels("schemes"), {"--cases", "500"});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_GE(result.report["targets"].size(), 50);
  for (const nlohmann::json& target : result.report["targets"]) {
    EXPECT_GE(target["elements_bounded"].get<double>(), 0.9 * target["elements"].get<double>())
        << target["kernel"] << " " << target["dtype"];
  }
}

// The results are signed, since above zero a tie that goes up also goes away from zero.
TEST(Schemes, AreNamedUnderIeee) {
  for (const std::string scheme : {"float_away", "fixed_once", "fixed_twice"}) {
    const test::Result result =
        check(test::kernels("schemes"), {"--kernel", "direct_" + scheme + ".qlinear_conv2d",
                                         "--profile", "ieee", "--cases", "300"});
    EXPECT_EQ(named_by(result), Lines{line_for(scheme)}) << result.output;
  }
}

TEST(Schemes, NameFloatsForAKernelThatDeclaresAnother) {
  const test::Result result =
      check(test::kernels("schemes"), {"--kernel", "gemm_magic_bias.qlinear_gemm", "--numerics",
                                       line_for("fixed_twice"), "--cases", "300"});
  EXPECT_EQ(named_by(result), Lines{line_for("float")}) << result.output;
}

TEST(QuantizedActivations, AreNamedUnderIeee) {
  const auto expect_named = [](const char* kernel, const char* dtype, const char* line) {
    const test::Result result =
        check(test::kernels("schemes"),
              {"--kernel", kernel, "--dtype", dtype, "--profile", "ieee", "--cases", "100"});
    EXPECT_EQ(named_by(result), Lines{line}) << result.output;
  };
  expect_named("on_bytes.linear", "f32-q4_0-f32",
               R"(activations = { block = 32, levels = 127, scale = "f16" })");
  expect_named("asymmetric_rows.quantized_linear", "f32-i8-f32",
               "activations = { levels = 127, zero_point = true }");
}

TEST(AKernelThatFloors, FailsUnexplainedUnderEveryScheme) {
  for (const char* scheme : {"float", "float_away", "fixed_once", "fixed_twice"}) {
    const test::Result result =
        check_fault("qlinear_gemm_u8_i8_floors", {"--numerics", line_for(scheme), "--cases", "16"});
    EXPECT_EQ(result.status, 1) << result.output;
    EXPECT_EQ(named_by(result), Lines{"nothing"}) << result.output;
  }
}

// A default run begins with the same cases.
TEST(ASoftmaxWhoseLastShiftReaches32, IsFoundAtOnceAndShrunkToARowOf512) {
  const test::Result result = check_fault("qlinear_softmax_i8_shift_reaches_32", {"--cases", "32"});
  ASSERT_EQ(named_by(result), Lines{"nothing"}) << result.output;
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 512 + 4) << result.output;
}

}  // namespace
}  // namespace opfuzz
