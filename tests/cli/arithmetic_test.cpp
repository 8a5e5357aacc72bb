#include "planted.h"

namespace opfuzz::test {
namespace {

TEST(Flushing, FailsUnderIeeeAndShrinksToOneElementPerInput) {
  const Result result = check_planted("undeclared.swiglu", {"--cases", "1000"});
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 2);
  EXPECT_EQ(result.report["findings"][0]["explained_by"].dump(), R"(["flush_subnormals"])");
  EXPECT_THAT(result.output, HasSubstr(R"(numerics.flush_subnormals = ["f16"])"));
}

TEST(Flushing, PassesTenMillionElementsOnceDeclaredButAOnePercentErrorDoesNot) {
  // Each faulty kernel is declared `versus` the sound one of the other kind.
  for (const std::string kernel : {"fused_off.swiglu", "unfused_off.swiglu"}) {
    const Result result = check_planted(kernel);
    ASSERT_EQ(result.report["targets"].size(), 2);
    for (const nlohmann::json& target : result.report["targets"]) {
      EXPECT_EQ(target["findings"] > 0, target["kernel"] == kernel) << result.output;
      EXPECT_TRUE(target["kernel"] == kernel || target["elements"] >= 10'000'000) << result.output;
    }
    EXPECT_EQ(result.report["findings"][0]["explained_by"].size(), 0) << result.output;
    EXPECT_THAT(result.output, HasSubstr("there, which is within its own bound"));
  }
}

TEST(Profiles, OneOnTheCommandLineReplacesTheDeclaredOne) {
  EXPECT_EQ(check_planted("fused.swiglu", {"--profile", "ieee", "--cases", "300"})
                .report["targets"][0]["findings"],
            1);
  EXPECT_EQ(check_planted("undeclared.swiglu", {"--profile", "vulkan", "--cases", "1000"}).status,
            0);
  EXPECT_EQ(check_planted("undeclared.swiglu",
                          {"--numerics", "flush_subnormals=['f16']", "--cases", "300"})
                .status,
            0);
}

TEST(Profiles, ShowWhereEachValueComesFrom) {
  const std::string output =
      opfuzz_in({}, {"profile", "cuda-fast-math", "--op", "exp", "--dtype", "f32"}).output;
  EXPECT_THAT(output, testing::ContainsRegex(
                          "functions.exp = .* ulp_per_x = 1.173 . +# cuda-fast-math:[0-9]+"));
  EXPECT_THAT(output, testing::ContainsRegex("rounding = \"nearest\" +# the global default"));
}

TEST(Calibrate, WritesAProfileThatFitsAndLeavesBugsAsFindings) {
  const Scratch folder;
  const Result result = opfuzz_report({"calibrate", kernels("planted"), "--kernel",
                                       "undeclared.swiglu,wrong_at_23.neg", "--cases", "500"},
                                      folder);
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  EXPECT_EQ(result.report["findings"][0]["op"], "neg");
  EXPECT_THAT(
      read_text(folder / "opfuzz-profile.toml"),
      testing::EndsWith(
          "\n[kernels.\"undeclared.swiglu\".numerics.f16]\nflush_subnormals = [\"f16\"]\n"));
  EXPECT_EQ(
      check_planted("undeclared.swiglu",
                    {"--profile", "opfuzz-profile.toml", "--seed", "9", "--cases", "500"}, folder)
          .status,
      0);
}

TEST(Calibrate, KeepsTheOldProfileIfItCouldNotMeasure) {
  const Scratch folder;
  const std::string profile = folder.write("opfuzz-profile.toml", "# mine");
  EXPECT_EQ(opfuzz_in(folder,
                      {"calibrate", kernels("planted"), "--kernel", "declines.neg", "--cases", "9"})
                .status,
            2);
  EXPECT_EQ(read_text(profile), "# mine");
}

TEST(Sweep, KeepsAWrongValueThatDoesNotRecur) {
  const Result result =
      opfuzz_report({"sweep", kernels("planted"), "--kernel", "wrong_once.neg", "--jobs", "1"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("It is flaky"));
}

TEST(Sweep, IsPartOfEveryCheckOfA16BitUnaryKernel) {
  EXPECT_EQ(check_planted("bad_table.tanh", {"--cases", "1"}).status, 1);
}

TEST(Sweep, ReportsTheWorstErrorAndTheFailingRanges) {
  const Result result = opfuzz_report({"sweep", kernels("planted"), "--kernel", "bad_table.tanh"});
  const nlohmann::json& sweep = result.report["sweeps"][0];
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(sweep["inputs"], 65536);
  EXPECT_EQ(sweep["failing_ranges"].dump(),
            R"([{"failing":2,"first_bits":11601,"last_bits":11602}])");
  EXPECT_THAT(sweep["worst_at"].get<std::string>(), HasSubstr("0x2d52"));
}

TEST(Sweep, ShowsTheBiasOfTruncationUnderEachSetting) {
  const Result result = opfuzz_report({"sweep", kernels("planted"), "--kernel", "truncating.cast"});
  ASSERT_EQ(result.report["sweeps"].size(), 2);
  for (const nlohmann::json& sweep : result.report["sweeps"]) {
    EXPECT_NEAR(sweep["bias_ulp"], -0.5, 0.02);
    EXPECT_NEAR(sweep["worst_ulp"], 1, 0.01);
  }
}

TEST(Sweep, RefusesWhatItCannotCover) {
  const Result result = opfuzz_in({}, {"sweep", "demo", "--op", "matmul"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("nothing to sweep"));
}

TEST(OwnOperators, WorkFromTheCommandLine) {
  const std::string plugin = OPFUZZ_BINARY_DIR "/examples/tour_plugin.so";
  const Result sound =
      opfuzz_report({"check", plugin, "--op", "add_rms_norm,softsign", "--cases", "500"});
  EXPECT_EQ(sound.status, 0) << sound.output;
  const Result strict = opfuzz_report({"check", plugin, "--op", "add_rms_norm", "--dtype", "f32",
                                       "--numerics", "compute='f64'", "--cases", "100"});
  EXPECT_EQ(strict.report["findings"][0]["input_elements"], 3) << strict.output;
  EXPECT_EQ(opfuzz_report(
                {"check", plugin, "--op", "softsign", "--numerics", "rtol=1e-9", "--cases", "100"})
                .status,
            1);
}

}  // namespace
}  // namespace opfuzz::test
