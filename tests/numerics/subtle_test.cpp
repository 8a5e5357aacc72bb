// What no interval can show: accuracy, invariances, and long rows that were never judged.

#include <gmock/gmock.h>
#include <opfuzz/core/text.h>

#include <set>

#include "support/programs.h"

namespace opfuzz::test {
namespace {

using testing::HasSubstr;

Result check(const std::string& kernel, std::vector<std::string> options = {},
             const Scratch& folder = {}) {
  options.insert(options.begin(),
                 {"check", kernels("subtle"), "--kernel", kernel, "--cases", "1000"});
  return opfuzz_report(options, folder);
}

std::string only_kind(const Result& result) {
  const nlohmann::json& findings = result.report["findings"];
  return findings.size() == 1 && findings[0]["declare"].empty()
             ? findings[0]["kind"].get<std::string>()
             : result.output;
}

TEST(Accuracy, FindsAWrongCountThatTheIntervalsAdmitAndReplaysIt) {
  const Scratch folder;
  ASSERT_EQ(only_kind(check("short_count.reduce_mean", {}, folder)), "inaccurate");
  const Result replay = opfuzz_report({"replay", kernels("subtle"), "opfuzz-corpus"}, folder);
  EXPECT_EQ(only_kind(replay), "inaccurate");
  const Result other = opfuzz_report({"replay", kernels("variants"), "opfuzz-corpus"}, folder);
  EXPECT_EQ(other.status, 0) << other.output;
}

TEST(Accuracy, FindsAJitterInADecomposition) {
  EXPECT_EQ(only_kind(check("jitter.cholesky")), "inaccurate");
}

TEST(Accuracy, IsReportedAndHeldToABaseline) {
  const Scratch folder;
  const auto run = [&](const std::string& variables, const std::string& options) {
    return shell("cd " + shell_word(folder.path().string()) + "; " + variables +
                 " " OPFUZZ_BINARY_DIR "/bin/opfuzz check " + kernels("subtle") +
                 " --kernel changing.reduce_sum --cases 1000 " + options);
  };
  ASSERT_EQ(run("", "--json base.json").status, 0);
  const auto figures =
      nlohmann::json::parse(read_text(folder / "base.json"))["targets"][0]["accuracy"];
  EXPECT_GT(figures["rms_ulp"], 0.1);
  EXPECT_GT(figures["worst_ulp"], figures["rms_ulp"]);

  EXPECT_EQ(run("", "--accuracy-baseline base.json").status, 0);
  EXPECT_EQ(run("SUBTLE_IN_SEQUENCE=1", "").status, 0);
  const Result worse = run("SUBTLE_IN_SEQUENCE=1", "--accuracy-baseline base.json");
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.output, HasSubstr("less accurate than its baseline"));

  folder.write("empty.json", R"({"targets": []})");
  EXPECT_THAT(run("", "--accuracy-baseline empty.json").output,
              HasSubstr("empty.json holds no accuracy figures"));
}

TEST(Accuracy, IsMeasuredOnShortRowsIfTheKernelTakesNoOthers) {
  const Result result = check("one_width.reduce_sum");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_GT(result.report["targets"][0].at("accuracy")["rms_ulp"], 0.1);
}

struct Variation {
  const char* kernel;
  const char* broken;
  const char* kept;
  const char* words;
};

class Invariance : public testing::TestWithParam<Variation> {};

TEST_P(Invariance, IsCheckedOnlyWhereItIsDeclared) {
  const Variation& variation = GetParam();
  const auto under = [&](const std::string& list) {
    return check(variation.kernel, {"--numerics", "invariant = [" + list + "]"});
  };
  const Result broken = under(variation.broken);
  ASSERT_EQ(broken.status, 1) << broken.output;
  EXPECT_EQ(broken.report["findings"][0]["kind"], "not_invariant");
  EXPECT_LE(broken.report["findings"][0]["input_elements"], 16);
  EXPECT_THAT(broken.output, HasSubstr(variation.words));
  const Result kept = under(variation.kept);
  EXPECT_EQ(kept.status, 0) << kept.output;
}

INSTANTIATE_TEST_SUITE_P(
    , Invariance,
    testing::Values(
        Variation{"by_turns.reduce_sum", "'runs'", "", "made again"},
        Variation{"splitting.reduce_sum", "'batch'", "'runs', 'layout'", "is run alone"},
        Variation{"vectorised.reduce_sum", "'layout'", "'runs'", "every operand is dense"}),
    [](const auto& test) {
      return std::string(test.param.kernel, std::string_view(test.param.kernel).find('.'));
    });

TEST(Invariances, HoldForEveryNaiveKernel) {
  const Result result =
      opfuzz_report({"check", kernels("naive"), "--dtype", "f32", "--cases", "150", "--elements",
                     "0:400", "--numerics", "invariant = ['runs', 'batch', 'layout']"});
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(LongRows, ThatAreNeverJudgedLeaveARunInconclusive) {
  const Result result =
      opfuzz_report({"check", kernels("subtle"), "--kernel", "short_only.reduce_sum"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("in sums of 4,096 terms or more"));
}

TEST(LongRows, AreTightForAnOperatorOfTheUsersOwnUnderANarrowAccumulator) {
  const Result correct = check("correct.weighted_rms");
  EXPECT_EQ(correct.status, 0) << correct.output;
  for (const nlohmann::json& rows : correct.report["targets"][0]["long_rows"])
    EXPECT_GE(rows["elements_bounded"].get<double>(), 0.6 * rows["elements_drawn"].get<double>())
        << rows;
  EXPECT_EQ(only_kind(check("drops_last.weighted_rms")), "mismatch");
}

TEST(Causes, AreToldOnceWithBugsFirstAndOneBlockToPaste) {
  const Scratch folder;
  const std::vector<std::string> command{
      "check",    kernels("causes"),
      "--cases",  "500",
      "--kernel", "flushing.mul,flushing.exp,comparing.relu,short_constant.hardswish"};
  const Result result = opfuzz_report(command, folder);
  ASSERT_EQ(result.report["findings"].size(), 4) << result.output;
  EXPECT_EQ(result.report["findings"][0]["kernel"], "short_constant.hardswish");
  std::set<int> causes;
  for (const nlohmann::json& finding : result.report["findings"])
    causes.insert(finding["cause"].get<int>());
  EXPECT_EQ(causes.size(), 3);
  EXPECT_THAT(result.output, HasSubstr("It looks like that of flushing."));

  const std::string block = result.report["declare"];
  EXPECT_THAT(result.output, HasSubstr(block));
  std::vector<std::string> declared = command;
  declared.insert(declared.end(), {"--profile", folder.write("pasted.toml", block)});
  EXPECT_EQ(opfuzz_report(declared).report["findings"].size(), 1);
}

}  // namespace
}  // namespace opfuzz::test
