#include "planted.h"

namespace opfuzz::test {
namespace {

struct Misbehaviour {
  const char* kernel;
  const char* kind;
  int input_elements;
  const char* words;
};

class Finds : public testing::TestWithParam<Misbehaviour> {};

TEST_P(Finds, OneFindingOfTheRightKindAndSize) {
  const Misbehaviour& planted = GetParam();
  const Result result =
      check_planted(planted.kernel + std::string(".neg"), {"--timeout", "1s", "--cases", "1500"});
  ASSERT_EQ(result.status, 1) << result.output;
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  EXPECT_EQ(result.report["findings"][0]["kind"], planted.kind) << result.output;
  EXPECT_EQ(result.report["findings"][0]["input_elements"], planted.input_elements)
      << result.output;
  EXPECT_THAT(result.output, HasSubstr(planted.words));
}

INSTANTIATE_TEST_SUITE_P(
    , Finds,
    testing::Values(Misbehaviour{"aborts", "crash", 5, "the kernel's last words"},
                    Misbehaviour{"exits", "crash", 5, "exited with status 0"},
                    Misbehaviour{"hangs", "hang", 5, "did not return within 1 s"},
                    Misbehaviour{"throws", "error", 5, "out of ?[31mluck"},
                    Misbehaviour{"skips_tail", "unwritten", 65,
                                 "3 / 65 (4.62%): the last 3 of the tensor"},
                    Misbehaviour{"scribbles_on_input", "input_modified", 3, "changed input 'x'"},
                    Misbehaviour{"fills_gaps", "out_of_bounds", 2,
                                 "into a gap between the elements of output 'y'"},
                    Misbehaviour{"clears_first", "mismatch", 1, "in the memory of x"},
                    Misbehaviour{"keeps_global_size", "unwritten", 5, "call 2 on the instance"},
                    Misbehaviour{"flattens_shape", "wrong_shape", 1,
                                 "inferred the shape [1] for output 'y', which is [1, 1]"}),
    [](const auto& test) { return test.param.kernel; });

TEST(Guards, CatchAReadPastAnInputUnlessItIsDeclared) {
  EXPECT_THAT(check_planted("over_reads.neg").output, HasSubstr("past the end of input 'x'"));
  EXPECT_EQ(check_planted("may_over_read.neg", {"--cases", "2000"}).status, 0);
}

TEST(Instances, ShowStaleStateAfterAResize) {
  const Result result = check_planted("keeps_first_size.neg");
  EXPECT_THAT(result.output, HasSubstr("output left unwritten in call 2"));
  EXPECT_LE(result.report["findings"][0]["input_elements"], 3);
}

TEST(Shrinks, ARemainderBugTo23OnEverySeed) {
  for (const char* kernel : {"wrong_at_23.neg", "crashes_at_23.neg"}) {
    for (int seed = 0; seed < 20; ++seed) {
      const Result result =
          check_planted(kernel, {"--seed", std::to_string(seed), "--cases", "250"});
      ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
      EXPECT_EQ(result.report["findings"][0]["input_shapes"].dump(), "[[23]]") << result.output;
    }
  }
}

TEST(Passes, AKernelThatReliesOnItsDeclaredLimits) {
  const Result result = check_planted("needs_limits.matmul", {"--cases", "2000"});
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(Declining, IsCountedAndIsNeverAPass) {
  const Result some = check_planted("declines_some.neg", {"--cases", "500"});
  EXPECT_EQ(some.status, 0);
  EXPECT_GT(some.report["declined"], 50);
  const Result all = check_planted("declines.neg", {"--cases", "50"});
  EXPECT_EQ(all.status, 2);
  EXPECT_THAT(all.output, HasSubstr("declined every case: not today"));
}

TEST(Workers, ACrashLeavesTheOtherKernelsToRun) {
  const Result result = check_planted("aborts.neg", {"--kernel", "right.neg", "--cases", "300"});
  EXPECT_EQ(result.report["targets"][1]["cases"], 300);
  EXPECT_EQ(result.report["targets"][1]["findings"], 0);
}

}  // namespace
}  // namespace opfuzz::test
