#include <gmock/gmock.h>

#include "support/programs.h"

namespace opfuzz::test {
namespace {

using testing::HasSubstr;

Result check(const std::string& kernel, const Scratch& folder = {}) {
  return opfuzz_report({"check", BACKWARD_IN_C, "--kernel", kernel, "--cases", "200"}, folder);
}

TEST(BackwardInC, PassesIfItIsRight) { EXPECT_EQ(check("right").status, 0); }

TEST(BackwardInC, MayLeaveAGradientOut) { EXPECT_EQ(check("only_a").status, 0); }

TEST(BackwardInC, ShrinksToOneElementWhoseSavedOutputFitsItsInputs) {
  const Scratch folder;
  const Result result = check("swapped", folder);
  ASSERT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("to 4 input elements"));
  const std::string file =
      std::filesystem::directory_iterator(folder / "opfuzz-corpus/mul_backward")->path();
  const nlohmann::json saved = nlohmann::json::parse(read_text(file));
  EXPECT_EQ(saved["op"], "mul_backward");
  EXPECT_EQ(saved["calls"][0]["inputs"][3]["name"], "grad_y");
  EXPECT_EQ(opfuzz_in(folder, {"replay", BACKWARD_IN_C, file, "--kernel", "swapped"}).status, 1);
  EXPECT_EQ(opfuzz_in(folder, {"replay", BACKWARD_IN_C, file, "--kernel", "right"}).status, 0);
}

}  // namespace
}  // namespace opfuzz::test
