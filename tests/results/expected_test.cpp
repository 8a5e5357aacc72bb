// An expected finding excuses its own bug, and no other.

#include "runs.h"

namespace opfuzz::test {
namespace {

struct Bugs {
  const char* known;
  int size;  ///< Of the known bug's case.
  const char* value;
  const char* second;
  int second_size;
};

Result check_expecting(const Bugs& bugs, const std::string& present,
                       const std::string& options = "") {
  const Scratch folder;
  folder.write("known.json", neg_case(bugs.size, bugs.value));
  folder.write("list.toml", "[[expected]]\ncase = 'known.json'\nreason = 'ticket 12'");
  return script(fmt::format("UNRULY='{}' {}", present,
                            check_of("many_bugs.neg", "--expected list.toml " + options)),
                folder);
}

class SecondBug : public testing::TestWithParam<Bugs> {};

TEST_P(SecondBug, IsFoundAndShrunkApart) {
  const Bugs& bugs = GetParam();
  const Result result = check_expecting(bugs, fmt::format("{} {}", bugs.known, bugs.second));
  ASSERT_THAT(result, EndsAs("findings"));
  EXPECT_EQ(result.report["expected"].size(), 1);
  EXPECT_EQ(result.report["findings"][0]["input_elements"], bugs.second_size) << result.output;
}

INSTANTIATE_TEST_SUITE_P(
    , SecondBug,
    testing::Values(Bugs{"tail7", 23, "1", "garbage", 64}, Bugs{"tails", 17, "1", "garbage", 64},
                    Bugs{"from23", 23, "1", "garbage", 64}, Bugs{"tail7", 23, "1", "small", 20},
                    Bugs{"tail7", 23, "1", "last", 1000}, Bugs{"tail7", 23, "1", "nan", 1},
                    Bugs{"aborts", 23, "1", "garbage", 64},
                    Bugs{"nan", 1, R"("nan")", "garbage", 64},
                    Bugs{"nan", 1, R"("nan")", "crash", 101}),
    [](const auto& test) { return fmt::format("{}_{}", test.param.known, test.param.second); });

TEST(ExpectedBug, AloneLeavesAWholeSearchThatPasses) {
  const int64_t all = script(check_of("right.neg", "--cases 4000")).report["cases"];
  for (const Bugs& bugs : {Bugs{"tail7", 23, "1"}, Bugs{"tails", 17, "1"}, Bugs{"aborts", 23, "1"},
                           Bugs{"nan", 1, R"("nan")"}}) {
    const Result result = check_expecting(bugs, bugs.known, "--cases 4000");
    EXPECT_THAT(result, EndsAs("ok")) << bugs.known;
    EXPECT_EQ(result.report["cases"], all);
  }
}

TEST(ExpectedBug, ThatSpoilsNearlyEveryElementIsNoPass) {
  const Result result = check_expecting({"from23", 23, "1"}, "from23", "--cases 1000");
  EXPECT_THAT(result, EndsAs("inconclusive"));
  EXPECT_THAT(result.output, HasSubstr("Declare a limit that leaves those out"));
}

TEST(ExpectedBug, HidesNoOtherValueOfASweep) {
  const Scratch folder;
  folder.write("known.json", neg_case(1, R"("nan")", "f16"));
  folder.write("list.toml", "[[expected]]\ncase = 'known.json'\nreason = 'ticket 12'");
  for (const char* command : {R"(sweep "$PLUGIN")", R"(check "$PLUGIN" --cases 1)"}) {
    const Result result = script(
        fmt::format(R"("$OPFUZZ" {} --kernel two_values.neg --expected list.toml --json report)",
                    command),
        folder);
    EXPECT_THAT(result, EndsAs("findings"));
    EXPECT_THAT(result.output, HasSubstr("-205.1"));
    std::filesystem::remove_all(folder / "opfuzz-corpus");
  }
}

TEST(ExpectedBug, OfAMisspeltKernelIsNamed) {
  const Scratch folder;
  folder.write("known.json", neg_case(1));
  folder.write("list.toml", "[[expected]]\nkernel = 'rigt.neg'\ncase = 'known.json'\nreason = 'r'");
  EXPECT_THAT(script(check_of("right.neg", "--cases 50 --expected list.toml"), folder).output,
              HasSubstr("did you mean 'right.neg'?"));
}

TEST(ExpectedBug, DoesNotFailATestProgram) {
  const Scratch folder;
  folder.write("known.json", neg_case(5));
  folder.write("list.toml", "[[expected]]\ncase = 'known.json'\nreason = 'ticket 12'");
  const Result result =
      script("RC_PARAMS=max_success=300 OPFUZZ_EXPECTED=list.toml " +
                 shell_word(built("asserting")) + " --gtest_filter=fails_and_declines.neg/f32",
             folder);
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("Reason: ticket 12"));
}

}  // namespace
}  // namespace opfuzz::test
