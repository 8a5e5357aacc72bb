#include <gmock/gmock.h>
#include <opfuzz/core/text.h>
#include <support/programs.h>

#include <set>

namespace opfuzz::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::IsEmpty;

std::string built(const std::string& name) { return OPFUZZ_BINARY_DIR "/tests/fuzz/" + name; }

std::set<std::string> failed_kernels(const Result& result) {
  std::set<std::string> names;
  for (const json& finding : result.report.at("findings"))
    names.insert(finding["kernel"].get<std::string>());
  return names;
}

/// Chooses what crashing.so does, while this lives.
struct PlantedFault {
  explicit PlantedFault(const char* name) { setenv("PLANTED_FAULT", name, 1); }
  ~PlantedFault() { unsetenv("PLANTED_FAULT"); }
};

TEST(Campaign, FindsMagicNumbersThatCheckMisses) {
  const auto run = [](const char* command) {
    return opfuzz_report({command, built("magic.so"), "--kernel",
                          "crash_at_shape.relu,one_value.relu", "--cases", "100000", "--elements",
                          "0:4200", "--jobs", "1"});
  };
  const Result fuzzed = run("fuzz");
  EXPECT_EQ(fuzzed.status, 1) << fuzzed.output;
  EXPECT_THAT(failed_kernels(fuzzed),
              testing::ElementsAre("crash_at_shape.relu", "one_value.relu"));
  const Result checked = run("check");
  EXPECT_EQ(checked.status, 0) << checked.output;
}

TEST(Campaign, PassesARightKernelOnSeveralJobs) {
  const Result result = opfuzz_report(
      {"fuzz", built("magic.so"), "--kernel", "right.relu", "--cases", "1000", "--jobs", "2"});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_EQ(result.report["cases"], 1000);
  EXPECT_EQ(result.report["targets"].size(), 1);
}

TEST(Campaign, GoesOnAfterACrashOrAKill) {
  for (const char* fault : {"segv", "kill"}) {
    const PlantedFault planted(fault);
    const Result result =
        opfuzz_report({"fuzz", built("crashing.so"), "--cases", "300", "--jobs", "1"});
    ASSERT_THAT(failed_kernels(result), testing::ElementsAre("dies.neg")) << result.output;
    const json& finding = result.report["findings"][0];
    EXPECT_EQ(finding["kind"], "crash");
    EXPECT_EQ(finding["input_elements"], 5);
    EXPECT_GT(finding["occurrences"], 1);
    EXPECT_THAT(result.report["errors"], IsEmpty());
  }
}

TEST(Campaign, ReportsAHang) {
  const PlantedFault planted("hang");
  const Result result = opfuzz_report(
      {"fuzz", built("crashing.so"), "--cases", "300", "--jobs", "1", "--timeout", "300ms"});
  ASSERT_THAT(failed_kernels(result), testing::ElementsAre("dies.neg")) << result.output;
  EXPECT_EQ(result.report["findings"][0]["kind"], "hang");
}

TEST(Campaign, ResumesWithItsFindingsAndWithInputsThatNowCrash) {
  const Scratch folder;
  const std::vector<std::string> command{
      "fuzz", built("crashing.so"), "--kernel", "dies.neg", "--cases", "400", "--jobs", "1"};
  {
    const PlantedFault planted("none");
    ASSERT_EQ(opfuzz_report(command, folder).status, 0);
  }
  const Result first = opfuzz_report(command, folder);
  ASSERT_EQ(first.status, 1) << first.output;
  const Result second = opfuzz_report(command, folder);
  EXPECT_EQ(second.report["findings"][0]["found_by"], "a saved case");
  EXPECT_EQ(opfuzz_in(folder, {"replay", built("crashing.so"), "opfuzz-corpus"}).status, 1);
}

TEST(Campaign, SaysWhenItCannotKeepItsProgress) {
  const Scratch folder;
  folder.write("taken", "a file");
  const Result result = opfuzz_in(folder, {"fuzz", built("crashing.so"), "--kernel", "right.neg",
                                           "--cases", "50", "--corpus", "taken", "--jobs", "1"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("cannot keep the campaign's progress in taken"));
}

TEST(Campaign, ConvertsACrashFile) {
  const Scratch folder;
  const Result died =
      shell(shell_word(built("crashing_fuzzer")) +
            " -seed=1 -runs=100000 -exact_artifact_path=" + shell_word(folder / "raw"));
  EXPECT_THAT(died.output, HasSubstr("--convert FILE"));
  const Result result = opfuzz_report({"fuzz", built("crashing.so"), "--convert", "raw"}, folder);
  ASSERT_EQ(result.status, 1) << result.output;
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 5);

  const PlantedFault planted("none");
  const Result mended = opfuzz_in(folder, {"fuzz", built("crashing.so"), "--convert", "raw"});
  EXPECT_EQ(mended.status, 2);
  EXPECT_THAT(mended.output, HasSubstr("does not fail on dies.neg"));
}

TEST(Sanitizers, ReportsBecomeFindingsWithTheirStacks) {
  const Scratch folder;
  const auto search = [&](const char* command, const char* kernels) {
    return opfuzz_report({command, built("sanitized.so"), "--kernel", kernels, "--cases", "3",
                          "--elements", "0:2", "--jobs", "1"},
                         folder);
  };
  const Result fuzzed = search("fuzz", "heap.neg,right.neg");
  ASSERT_THAT(failed_kernels(fuzzed), testing::ElementsAre("heap.neg")) << fuzzed.output;
  EXPECT_THAT(fuzzed.output, HasSubstr("crashed: AddressSanitizer: heap-buffer-overflow\n"));
  EXPECT_THAT(fuzzed.output, HasSubstr("#1 0x"));

  const Result checked = search("check", "overflow.neg");
  EXPECT_THAT(checked.output,
              HasSubstr("crashed: UndefinedBehaviorSanitizer: signed integer overflow"));
  EXPECT_THAT(checked.output, HasSubstr("#1 0x"));

  const Result replayed = opfuzz_report({"replay", built("sanitized.so"), "opfuzz-corpus"}, folder);
  EXPECT_THAT(failed_kernels(replayed), testing::ElementsAre("heap.neg", "overflow.neg"));
}

}  // namespace
}  // namespace opfuzz::test
