// What microkernels declare, and block types that a plugin defines.

#include <gmock/gmock.h>

#include "model/manifest.h"
#include "support/programs.h"

namespace opfuzz::test {
namespace {

using testing::HasSubstr;

Result check(const char* kernel) {
  return opfuzz_report({"check", kernels("micro"), "--kernel", kernel, "--cases", "300"});
}

TEST(Declarations, AreKeptSoThatKernelsOnRawPointersPass) {
  for (const char* kernel : {"pixels.max_pool2d", "in_place.add_sum", "one_scale.requantize",
                             "per_tensor.qlinear_gemm", "packs_roomy.neg"}) {
    const Result result = check(kernel);
    EXPECT_EQ(result.report["targets"][0]["result"], "ok") << result.output;
  }
}

TEST(Declarations, OfAClampFindAKernelThatIgnoresIt) {
  EXPECT_EQ(check("ignores_clamp.max_pool2d").status, 1);
}

TEST(Declarations, ThatCannotHoldAreRefusedWithTheirCause) {
  const std::vector<std::array<const char*, 3>> faults{
      {"exp", "dtypes = ['f32']\nclamp = true", "exp has no fused clamp"},
      {"exp", "dtypes = ['f32']\nmultiplier = [1, 9]", "exp does not requantize"},
      {"requantize", "dtypes = ['i8']\nmultiplier = [0, 9]", "above 0"},
      {"requantize", "dtypes = ['i8']\ninputs.y_scale.same_as = 'x'", "an input of the same type"},
      {"gemm", "dtypes = ['f32']\nattributes.min = [0]", "declare clamp = true"},
      {"matmul", "dtypes = ['f32']\ndims.k.equals = '2 * (m'", "')'"},
      {"matmul", "dtypes = ['f32']\ndims.k.equals = 'mm'", "did you mean 'm'?"},
      {"matmul", "dtypes = ['f32']\ndims = { k.equals = 'm', m.equals = 'k' }", "none can follow"},
      {"linear", "dtypes = ['f32-q4_0-f32']\ninputs.weight.order = [1, 0]", "always row-major"},
      {"linear", "dtypes = ['f32-q4_0-f32']\ninputs.weight.values = 'finite'", "any values"},
  };
  for (const auto& fault : faults) {
    const std::string text = std::string("abi = 1\n[ops.") + fault[0] + "]\n" + fault[1];
    EXPECT_THAT([&] { Manifest::parse(text, "manifest"); },
                testing::ThrowsMessage<Error>(AllOf(HasSubstr("manifest:4"), HasSubstr(fault[2]))));
  }
}

TEST(GuardedMemory, CatchesAPackerThatPassesItsEnd) {
  EXPECT_EQ(check("packs_tight.neg").status, 1);
}

TEST(ATableRow, IsSkippedByItsCondition) {
  const Result result = check("packs_absent.neg");
  EXPECT_EQ(result.report["targets"][0]["result"], "skipped") << result.output;
}

Result check_own_encoding(const char* fault, const Scratch& folder = {}) {
  setenv("OWN_ENCODING_FAULT", fault, 1);
  return opfuzz_report({"check", OWN_ENCODING, "--cases", "300"}, folder);
}

TEST(AnEncodingOfACPlugin, Passes) {
  const Result result = check_own_encoding("");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(AnEncodingOfACPlugin, ShrinksByWholeBlocksAndReplays) {
  const Scratch folder;
  const Result result = check_own_encoding("third_block", folder);
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  const nlohmann::json& finding = result.report["findings"][0];
  EXPECT_EQ(finding["input_elements"], 3 * 8) << result.output;
  const std::string file = folder.write("case.json", finding["case"].get<std::string>());
  EXPECT_EQ(opfuzz_in(folder, {"replay", OWN_ENCODING, file}).status, 1);
  setenv("OWN_ENCODING_FAULT", "", 1);
  EXPECT_EQ(opfuzz_in(folder, {"replay", OWN_ENCODING, file}).status, 0);
}

TEST(AnEncodingOfACPlugin, IsRefusedWithItsFlaw) {
  EXPECT_THAT(check_own_encoding("scale_outside").output, HasSubstr("a scale inside the block"));
  EXPECT_THAT(check_own_encoding("no_decode").output, HasSubstr("no decode function"));
  EXPECT_THAT(check_own_encoding("no_elements").output, HasSubstr("1 to 4096 elements"));
}

}  // namespace
}  // namespace opfuzz::test
