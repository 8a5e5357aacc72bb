#include <opfuzz/core/text.h>

#include "core/isa.h"
#include "model/files/store.h"
#include "planted.h"
#include "support/npy_files.h"

namespace opfuzz::test {
namespace {

class SavedFinding : public testing::Test {
 protected:
  Scratch folder;
  nlohmann::json finding =
      check_planted("wrong_at_23.neg", {"--cases", "250", "--corpus", "it's a corpus"}, folder)
          .report["findings"][0];
  std::string file = "it's a corpus/" + finding["file"].get<std::string>();
};

TEST_F(SavedFinding, FailsOnReplayAndPassesOnceTheKernelIsFixed) {
  const std::string pasted = finding["replay"];
  EXPECT_EQ(shell(pasted).status, 1);
  EXPECT_EQ(shell("PLANTED_IS_FIXED=1 " + pasted).status, 0);
}

TEST_F(SavedFinding, RunsBeforeNewCases) {
  const Result result =
      check_planted("wrong_at_23.neg", {"--cases", "1", "--corpus", "it's a corpus"}, folder);
  EXPECT_EQ(result.report["findings"][0]["found_by"], "a saved case");
}

TEST_F(SavedFinding, IsTheOnlyFileLeft) {
  EXPECT_EQ(
      std::ranges::distance(std::filesystem::directory_iterator(folder / "it's a corpus/neg")), 1);
}

TEST_F(SavedFinding, StillReplaysBesideABadFileWhichIsKept) {
  const std::string bad =
      folder.write("it's a corpus/neg/a.json", read_text(folder / file).substr(0, 100));
  const Result result = opfuzz_report(
      {"replay", kernels("planted"), "it's a corpus", "--kernel", "right.neg"}, folder);
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.report["cases"], 1);
  EXPECT_THAT(result.output, HasSubstr("neg/a.json: parse error at line"));
  EXPECT_TRUE(std::filesystem::exists(bad));
}

TEST_F(SavedFinding, IsAnErrorWhereNoKernelTakesIt) {
  const Result result = opfuzz_in(folder, {"replay", "demo", file});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("was not run: no kernel offers neg on f32"));
}

TEST(Check, ShrinksWhatAKilledRunLeftUnshrunk) {
  const Scratch folder;
  Elements values(DType::f32, 39);
  values.fill_bits(0);
  const Case large{
      "neg",
      {{.inputs = {dense_operand({39}, values)}, .outputs = {dense_operand(DType::f32, {39})}}}};
  const std::filesystem::path left =
      save_unshrunk(folder / "opfuzz-corpus", large, "wrong_at_23.neg");
  const Result result = check_planted("wrong_at_23.neg", {"--cases", "1"}, folder);
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 23) << result.output;
  EXPECT_FALSE(std::filesystem::exists(left));
}

TEST(Replay, FailsIfAFileThatWasNamedIsDeclined) {
  const Scratch folder;
  const auto save = [&](const Shape& shape) {
    const Operand x = dense_operand(shape, Elements(DType::f32, {1}));
    const Case c{"neg", {{.inputs = {x}, .outputs = {dense_operand(DType::f32, shape)}}}};
    return save_case(folder / "saved", c, "").path.string();
  };
  const Result result = opfuzz_in(folder, {"replay", kernels("planted"), save({1}), save({1, 1, 1}),
                                           "--kernel", "declines_some.neg"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("was not run: it was declined"));
}

TEST(Check, WritesItsReportWhenASchedulerEndsIt) {
  const Scratch folder;
  shell("cd " + shell_word(folder.path().string()) +
        " && timeout 2 '" OPFUZZ_BINARY_DIR "/bin/opfuzz' check " + shell_word(kernels("planted")) +
        " --kernel right.neg --time 1h --json report");
  const nlohmann::json report = nlohmann::json::parse(read_text(folder / "report"));
  EXPECT_GT(report["cases"], 0);
  EXPECT_EQ(report["findings"].size(), 0);
}

TEST(Check, PrintsACaseThatItCannotSave) {
  const Scratch folder;
  const Result result = check_planted(
      "wrong_at_23.neg", {"--cases", "250", "--corpus", folder.write("a file", "")}, folder);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output,
              testing::AllOf(HasSubstr("cannot write"), HasSubstr(R"("op": "neg")")));
}

TEST(Check, RepeatsExactlyOnEveryInstructionSetAndNumberOfJobs) {
  std::set<std::string> outcomes;
  for (const std::string& isa : supported_isas()) {
    setenv("OPFUZZ_ISA", isa.c_str(), 1);
    nlohmann::json report = opfuzz_report({"check", "demo", "--dtype", "f32,f16", "--cases", "120",
                                           "--jobs", std::to_string(1 + outcomes.size())})
                                .report;
    std::string outcome = report["cases"].dump() + " " + report["elements"].dump();
    for (const nlohmann::json& finding : report["findings"]) outcome += finding["file"].dump();
    outcomes.insert(outcome);
  }
  unsetenv("OPFUZZ_ISA");
  EXPECT_THAT(outcomes, testing::ElementsAre(HasSubstr("swiglu/f16-")));
}

TEST(Check, FindsEachBugOfTheDemoAndNothingElse) {
  const Result result = opfuzz_report({"check", "demo", "--cases", "500"});
  for (const nlohmann::json& target : result.report["targets"]) {
    EXPECT_EQ(target["findings"] > 0, target["kernel"].get<std::string>().starts_with("buggy"))
        << target["kernel"];
  }
  EXPECT_THAT(result.output, testing::Not(HasSubstr("\x1b")));
}

TEST(List, ShowsOperatorsOrAPluginsKernels) {
  EXPECT_THAT(opfuzz_in({}, {"list", "--op", "pad"}).output,
              testing::ContainsRegex("pad .* pads mode value +f64 f32"));
  EXPECT_EQ(opfuzz_report({"list", "demo", "--kernel", "correct.pad"}).report[0]["types"].dump(),
            R"(["f32","i8"])");
}

TEST(BadInput, GetsStatus2AndTheCause) {
  const Scratch folder;
  folder.write("tests_plugin.so", "");
  const std::vector<std::pair<std::vector<std::string>, const char*>> commands{
      {{"chek"}, "did you mean 'check'?"},
      {{"check"}, "plugin is required"},
      {{"check", "dmeo"}, "did you mean 'demo'?"},
      {{"check", "./missing.so"}, "No such file or directory"},
      {{"check", folder.write("text.so", std::string(200, 'x'))}, "invalid ELF header"},
      {{"check", OPFUZZ_BINARY_DIR "/lib/libopfuzz.so"}, "does not export opfuzz_manifest"},
      {{"check", folder.write("tests", "")}, "its plugin is"},
      {{"check", "demo", "--op", "sofmax"}, "did you mean 'softmax'?"},
      {{"check", "demo", "--op", "erf"}, "no selected kernel has that operator"},
      {{"check", "demo", "--time", "soon"}, "not a positive duration"},
      {{"check", "demo", "--cases=-1"}, "not a whole number"},
      {{"check", "demo", "--elements", "9:3"}, "not a whole number from 9"},
      {{"check", "demo", "--profile", "vulcan"}, "did you mean 'vulkan'?"},
      {{"check", "demo", "--profile", ""}, "--profile: it is empty"},
      {{"list", "--kernel", "right.neg"}, "--kernel requires plugin"},
      {{"compare", "a.npy", "b.npy", "--attribute", "axis=1"}, "--attribute requires --op"},
      {{"replay", "demo", "missing.json"}, "cannot read missing.json"},
      {{"replay", "demo", "."}, "no case to run"},
  };
  for (const auto& [arguments, cause] : commands) {
    const Result result = opfuzz_in(folder, arguments);
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.output, HasSubstr(cause));
  }
}

TEST(Compare, JudgesByATableOrByTheOperatorsIntervals) {
  const Scratch folder;
  folder.write("x.npy", npy<float>("<f4", "(2,)", {3, 3}));
  folder.write("good.npy", npy<float>("<f4", "(2,)", {0.5, 0.5}));
  folder.write("off.npy", npy<float>("<f4", "(2,)", {0.5, 0.5004}));
  folder.write("wide.npy", npy<double>("<f8", "(2,)", {0.5, 0.5}));
  folder.write("longer.npy", npy<float>("<f4", "(3,)", {3, 3, 3}));
  const auto compare = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "compare");
    return opfuzz_in(folder, arguments);
  };
  EXPECT_EQ(compare({"good.npy", "wide.npy"}).status, 0);
  EXPECT_THAT(compare({"off.npy", "good.npy"}).output,
              HasSubstr("Mismatched elements: 1 / 2 (50.00%)"));
  EXPECT_EQ(compare({"off.npy", "good.npy", "--profile", "executorch-xnnpack"}).status, 0);
  EXPECT_EQ(
      compare({"good.npy", "--op", "softmax", "--input", "x.npy", "--attribute", "axis=-1"}).status,
      0);
  EXPECT_EQ(
      compare({"off.npy", "--op", "softmax", "--input", "x.npy", "--attribute", "axis=-1"}).status,
      1);
  EXPECT_EQ(compare({"longer.npy", "x.npy", "--op", "pad", "--attribute", "pads=[0,1]",
                     "--attribute", "mode=edge", "--attribute", "value=0"})
                .status,
            0);
  EXPECT_THAT(compare({"good.npy", "--op", "softmax", "--input", "x.npy"}).output,
              HasSubstr("the key 'axis' is missing"));
  EXPECT_THAT(compare({"longer.npy", "good.npy"}).output,
              HasSubstr("is f32[3], but should be f32[2]"));
  folder.write("bytes.npy", npy<uint8_t>("|u1", "(2,)", {3, 3}));
  folder.write("wraps.npy", npy<int64_t>("<i8", "(2,)", {3, 259}));
  EXPECT_EQ(compare({"bytes.npy", "x.npy"}).status, 0);
  EXPECT_THAT(compare({"bytes.npy", "wraps.npy"}).output,
              HasSubstr("cannot hold the expected 259 at [1]"));
}

}  // namespace
}  // namespace opfuzz::test
