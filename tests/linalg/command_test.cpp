#include "operators.h"
#include "support/programs.h"

namespace opfuzz::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Result check(const std::string& plugin, const std::string& kernel, const std::string& elements) {
  return opfuzz_report({"check", plugin, "--kernel", kernel, "--cases", "150", "--jobs", "1",
                        "--elements", elements});
}

void expect_passes_and_is_bounded(const Result& result) {
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_EQ(result.report["targets"].size(), 2);
  for (const auto& target : result.report["targets"]) {
    EXPECT_GE(target["elements_bounded"].get<double>(), 0.9 * target["elements"].get<double>())
        << result.output;
  }
}

class LinearAlgebra : public testing::TestWithParam<std::string> {};

TEST_P(LinearAlgebra, PassesATextbookKernel) {
  expect_passes_and_is_bounded(check(kernels("linalg"), "textbook." + GetParam(), "0:1200"));
}

TEST_P(LinearAlgebra, PassesLapack) {
#ifndef OPFUZZ_HAS_LAPACK
  GTEST_SKIP() << "the lapack plugin was not built";
#endif
  if (GetParam() == "matrix_power" || GetParam() == "svd_lowrank")
    GTEST_SKIP() << "LAPACK has no such routine";
  expect_passes_and_is_bounded(check("lapack", "lapack." + GetParam(), "0:5000"));
}

TEST_P(LinearAlgebra, CatchesAndNamesHiddenTf32) {
  const Result result = check(kernels("linalg"), "hidden_tf32." + GetParam(), "0:300");
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  const auto& finding = result.report["findings"][0];
  EXPECT_LE(finding["input_elements"], 12) << result.output;
  EXPECT_EQ(finding["declare"], nlohmann::json({R"(matmul_inputs = "tf32")"})) << result.output;
}

TEST_P(LinearAlgebra, PassesDeclaredTf32) {
  const Result result = check(kernels("linalg"), "declared_tf32." + GetParam(), "0:1200");
  EXPECT_EQ(result.status, 0) << result.output;
}

INSTANTIATE_TEST_SUITE_P(, LinearAlgebra, linear_algebra(), operator_name);

TEST(LinearAlgebraFinding, SaysWhichPropertyFailedAndByHowMuch) {
  const Result result = check(kernels("linalg"), "no_pivoting.solve", "0:300");
  ASSERT_GE(result.report["findings"].size(), 1) << result.output;
  EXPECT_THAT(result.output, ContainsRegex(R"(x: .a x - b. of a column: .*, against a limit of )"));
  EXPECT_EQ(result.report["findings"][0]["input_shapes"], nlohmann::json({{2, 2}, {2, 1}}));
  EXPECT_TRUE(result.report["findings"][0]["explained_by"].empty());
}

TEST(LinearAlgebraFinding, ShowsAKernelThatReadsTheWrongTriangle) {
  const Result result = check(kernels("linalg"), "both_triangles.eigh", "0:300");
  ASSERT_GE(result.report["findings"].size(), 1) << result.output;
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 4);
  EXPECT_EQ(check(kernels("linalg"), "declared_mirrored.eigh", "0:300").status, 0);
}

TEST(LinearAlgebraFinding, ShowsAnOutputThatIsLeftUnwritten) {
  const Result result = check(kernels("linalg"), "no_zeros.qr", "0:300");
  EXPECT_THAT(result.output, HasSubstr("output left unwritten"));
}

}  // namespace
}  // namespace opfuzz::test
