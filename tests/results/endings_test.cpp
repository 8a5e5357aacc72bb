// Runs end, keep what they have found, and leave nothing behind.

#include <csignal>
#include <sstream>

#include "runs.h"

namespace opfuzz::test {
namespace {

std::vector<std::string> states_of_children(const Scratch& folder) {
  std::vector<std::string> states;
  std::istringstream children(read_text(folder / "children"));
  for (std::string child; children >> child;)
    states.push_back(shell("cut -d' ' -f3 /proc/" + child + "/stat 2>/dev/null").output);
  return states;
}

TEST(SlowKernels, PassWithinTheTimeCapAndShowProgress) {
  const Result result = script("timeout 100 " + check_of("takes_50ms.neg"));
  EXPECT_THAT(result, EndsAs("ok"));
  EXPECT_THAT(result.output, testing::ContainsRegex("progress: 0 of 1 done, [0-9]+ cases"));
  EXPECT_THAT(result.output, testing::ContainsRegex("reached its time cap after [0-9]+ of"));
}

TEST(SlowKernels, AreShrunkWithinTheTimeCap) {
  const Result result =
      script("UNRULY=wrong timeout 100 " + check_of("takes_50ms.neg", "--shrink-time 2s"));
  ASSERT_THAT(result, EndsAs("findings"));
  EXPECT_THAT(result.report["errors"], testing::IsEmpty());
  EXPECT_THAT(result.output, HasSubstr("time cap of"));
}

TEST(SlowKernels, ThatCrashNeedFewRestarts) {
  const Result result = script("UNRULY='slow start' timeout 200 " + check_of("crashes.neg"));
  ASSERT_THAT(result, EndsAs("findings"));
  EXPECT_THAT(result.report["errors"], testing::IsEmpty());
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 23);
}

TEST(Interrupting, KeepsTheSmallestCaseSoFarEvenInsideACall) {
  for (const auto& [signal, fault] : {std::pair("INT", "crash"), {"TERM", "value"}}) {
    const Scratch folder;
    // `timeout` passes the signal on to the whole group, as a terminal does.
    const Result result = script(
        fmt::format("UNRULY={} timeout -k 20 100 {} & wait_for 'is stalled'; kill -{} $!; wait $!",
                    fault, check_of("stalls_the_shrinker.neg", "--timeout 1h --elements 100:4000"),
                    signal),
        folder);
    ASSERT_THAT(result, EndsAs("findings")) << signal;
    const json& finding = result.report["findings"][0];
    EXPECT_LT(finding["input_elements"], 24);
    EXPECT_THAT(result.output, HasSubstr("The run was interrupted before this was fully shrunk"));
    EXPECT_EQ(
        script(fmt::format("UNRULY={} {}", fault, finding["replay"].get<std::string>())).status, 1);
  }
}

TEST(Interrupting, LeavesARowForEachKernel) {
  const Result result =
      script(check_of("waits_for_test.neg,right.neg,second_call.neg", "--cases 100 --timeout 1h") +
             " & wait_for worker; kill -TERM $!; wait $!");
  std::vector<std::string> results;
  for (const json& target : result.report["targets"]) results.push_back(target["result"]);
  EXPECT_THAT(results, testing::ElementsAre("ok", "findings", "inconclusive"));
}

TEST(Findings, OutliveAPluginThatNoLongerLoads) {
  const Result result = script("UNRULY='for good' " + check_of("crashes.neg"));
  ASSERT_THAT(result, EndsAs("findings"));
  EXPECT_EQ(result.report["findings"][0]["kind"], "crash");
  EXPECT_THAT(result.output, HasSubstr("the kernels did not load"));
}

TEST(Processes, ThatAKernelStartsEndWithItsWorker) {
  const Scratch folder;
  EXPECT_EQ(script("UNRULY=daemon " + check_of("forks.neg", "--cases 200"), folder).status, 0);
  EXPECT_THAT(states_of_children(folder), testing::ElementsAre("", "", "", ""));
}

TEST(Processes, EndEvenIfTheRunIsKilled) {
  const Scratch folder;
  script(check_of("forks.neg", "--time 1h") +
             " & wait_for 'has forked'; kill -KILL $!; wait $!; sleep 1",
         folder);
  // Whoever inherits them may not have waited for them yet.
  EXPECT_THAT(states_of_children(folder),
              testing::AllOf(testing::SizeIs(4), testing::Each(testing::AnyOf("", "Z\n"))));
}

TEST(Streams, MayBeClosed) {
  for (const char* closed : {"<&-", "2>&-", "<&- >&- 2>&-"})
    EXPECT_THAT(script(check_of("right.neg", "--cases 100 ") + closed), EndsAs("ok")) << closed;
  EXPECT_EQ(script(shell_word(built("asserting")) + " --gtest_filter=holds.* <&- 2>&-").status, 0);
}

TEST(Streams, ThatCannotBeWrittenAreAnError) {
  for (const std::string& command :
       {check_of("right.neg", "--cases 100"), std::string(R"("$OPFUZZ" profile)")}) {
    const Result result = script(command + " >/dev/full");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.output, HasSubstr("No space left on device"));
  }
  const Result limited = script("ulimit -f 8; " + check_of("right.neg", "--cases 100"));
  EXPECT_EQ(limited.status, 2);
  EXPECT_THAT(limited.output, HasSubstr("ulimit -f"));
}

}  // namespace
}  // namespace opfuzz::test
