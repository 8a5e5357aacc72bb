// Failures that leave the values right, or that do not come back.

#include "runs.h"

namespace opfuzz::test {
namespace {

/// Runs one kernel's test, as ctest does.
Result run_test(const std::string& program, const std::string& kernel,
                const std::string& variables = "") {
  return script(fmt::format("RC_PARAMS=max_success=200 {} {} --gtest_filter={}.neg/f32", variables,
                            shell_word(built(program)), kernel));
}

Result check_plugin(const std::string& program, const std::string& kernel,
                    const std::string& variables = "") {
  return script(
      fmt::format(R"({} "$OPFUZZ" check {} --cases 200 --jobs 1 --json report --kernel {}.neg)",
                  variables, shell_word(built(program + "_plugin.so")), kernel));
}

TEST(Hangs, AreFindingsEvenIfTheyDoNotRepeat) {
  for (const char* kernel : {"hangs_at_501.neg", "hangs_at_random.neg", "hangs_once.neg"}) {
    const Result result = script(check_of(kernel, "--timeout 300ms --shrink-time 1s"));
    ASSERT_THAT(result, EndsAs("findings"));
    EXPECT_EQ(result.report["findings"][0]["kind"], "hang");
    EXPECT_THAT(result.output, HasSubstr("It is flaky"));
  }
}

TEST(Hangs, OfASavedCaseAreFindingsEvenIfTheyDoNotRepeat) {
  const Scratch folder;
  folder.write("a.json", neg_case(3));
  EXPECT_EQ(
      script(R"("$OPFUZZ" replay "$PLUGIN" a.json --kernel hangs_once.neg --timeout 300ms)", folder)
          .status,
      1);
}

TEST(Hangs, DoNotIncludeTimeInWhichTheRunWasSuspended) {
  for (const char* processes : {"$!", "$(cat worker)", "$! $(cat worker)"}) {
    const Result result = script(fmt::format(
        "{0} & wait_for worker; kill -STOP {1}; sleep 3; kill -CONT {1}; sleep 0.2; mkdir 'go on'; "
        "wait $!",
        check_of("waits_for_test.neg", "--cases 100 --timeout 2s"), processes));
    EXPECT_THAT(result, EndsAs("ok")) << processes;
    EXPECT_EQ(result.report["cases"], 100);
    EXPECT_THAT(result.report["notes"], testing::IsEmpty());
  }
}

TEST(Sanitizers, ReportRacesAndLeaksAsFindings) {
  for (const auto& [program, words] : {std::pair("racing", "ThreadSanitizer: data race"),
                                       {"leaking", "LeakSanitizer: detected memory leaks"}}) {
    // The user's own options cannot make a report pass.
    const std::string options = "TSAN_OPTIONS=halt_on_error=0";
    for (const auto run : {run_test, check_plugin}) {
      const Result wrong = run(program, "wrong", options);
      EXPECT_EQ(wrong.status, 1);
      EXPECT_THAT(wrong.output, testing::AllOf(HasSubstr(words), HasSubstr("x: f32[5]")));
      const Result right = run(program, "right", options);
      EXPECT_EQ(right.status, 0) << right.output;
    }
  }
}

TEST(Assertions, InAKernelAreFindings) {
  for (const auto run : {run_test, check_plugin}) {
    EXPECT_EQ(run("asserting", "holds", "").status, 0);
    EXPECT_THAT(run("asserting", "fails_when_released", "").output,
                HasSubstr("an assertion failed at"));
    for (const char* kernel : {"fails", "fails_on_a_thread", "fails_and_declines"}) {
      const Result result = run("asserting", kernel, "");
      EXPECT_EQ(result.status, 1) << kernel;
      EXPECT_THAT(result.output,
                  testing::AllOf(HasSubstr("an assertion failed at"),
                                 HasSubstr("asserting_kernels.cpp:"), HasSubstr("x: f32[5]")));
    }
  }
}

TEST(TestPrograms, SkipWhatIsSkippedAndFailWhatIsInconclusive) {
  EXPECT_THAT(check_plugin("asserting", "skips"), EndsAs("skipped"));
  const Result skipped = run_test("asserting", "skips");
  EXPECT_EQ(skipped.status, 0);
  EXPECT_THAT(skipped.output,
              testing::AllOf(HasSubstr("[  SKIPPED ]"), HasSubstr("not on this machine")));
  const Result declined = run_test("asserting", "declines");
  EXPECT_EQ(declined.status, 1);
  EXPECT_THAT(declined.output, HasSubstr("inconclusive"));
}

TEST(TestPrograms, DrawSmallerCasesAtASmallerMaxSize) {
  const auto at_size = [](int size) {
    return script(
               fmt::format("RC_PARAMS='max_success=300 max_size={}' {} --gtest_filter=small_only.*",
                           size, shell_word(built("asserting"))))
        .status;
  };
  EXPECT_EQ(at_size(14), 0);
  EXPECT_EQ(at_size(21), 1);
}

TEST(TestPrograms, ReadInProcessAsASwitch) {
  const auto with = [](const std::string& value) {
    return run_test("asserting", "stops_debugger", "OPFUZZ_IN_PROCESS=" + value).output;
  };
  for (const char* off : {"0", "''", "False"})
    EXPECT_THAT(with(off), HasSubstr("crashed: Aborted"));
  EXPECT_THAT(with("1"), Not(HasSubstr("crashed: Aborted")));
  EXPECT_THAT(with("maybe"), HasSubstr("OPFUZZ_IN_PROCESS: expected 1 or 0"));
}

TEST(FloatingPointModes, LastFromCallToCall) {
  for (const char* kernel : {"turns_on_flushing.reciprocal", "leaves_rounding.mul"}) {
    const Result result = script(check_of(kernel, "--cases 2000"));
    ASSERT_EQ(result.status, 1) << result.output;
    for (const json& finding : result.report["findings"]) {
      const Scratch folder;
      folder.write("a.json", finding["case"].get<std::string>());
      EXPECT_EQ(
          script(R"("$OPFUZZ" replay "$PLUGIN" a.json --kernel )" + std::string(kernel), folder)
              .status,
          1)
          << result.output;
    }
  }
}

TEST(FloatingPointModes, OfOneKernelLeaveTheOthersAlone) {
  const Result result =
      script(check_of("leaves_rounding.mul,unaffected.mul", "--cases 500 --in-process"));
  EXPECT_EQ(result.report["targets"][0]["result"], "findings");
  EXPECT_EQ(result.report["targets"][1]["result"], "ok");
}

}  // namespace
}  // namespace opfuzz::test
