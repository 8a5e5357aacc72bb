#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>

#include "model/files/store.h"
#include "support/programs.h"
#include "zoo/fault.h"

namespace zoo {
namespace {

constexpr const char* kCorpus = OPFUZZ_SOURCE_DIR "/corpus";

/// No case fails on these faults. See docs/detection.md.
constexpr std::array<std::string_view, 1> kOutOfReach{"pow_backward_zero_exponent_at_zero"};

bool needs_case(const Fault& fault) {
  return !fault.is_model_sized() && std::ranges::count(kOutOfReach, fault.name) == 0;
}

/// Runs a command on these kernels of the zoo.
test::Result run(const std::string& names, std::vector<std::string> arguments) {
  setenv(kKernelsVariable, names.c_str(), 1);
  arguments.insert(arguments.begin() + 1, {OPFUZZ_BINARY_DIR "/bench/zoo/zoo.so", "--jobs", "1"});
  return test::opfuzz_report(arguments);
}

/// Backward passes and the further operators have costly references.
bool is_costly(const Kernel& kernel) {
  return std::ranges::any_of(faults(), [&](const Fault* fault) {
    return fault->kernel == kernel.name() && fault->group >= Group::backward;
  });
}

std::string correct_kernels(const std::function<bool(const Kernel&)>& is_chosen) {
  std::string names;
  for (const Kernel& kernel : kernels()) {
    if (is_chosen(kernel)) names += (names.empty() ? "" : ",") + kernel.name();
  }
  return names;
}

/// The zoo's cases lie in the operators' folders. The others belong to real libraries.
std::vector<std::string> corpus_files() {
  std::vector<std::string> files;
  for (const std::filesystem::path& file : case_files(kCorpus)) {
    if (file.parent_path().parent_path() == kCorpus) files.push_back(file);
  }
  return files;
}

/// Each file's note lists the faults that shrank to it.
std::map<std::string, std::string> corpus_by_fault() {
  std::map<std::string, std::string> files;
  for (const std::string& file : corpus_files()) {
    std::istringstream note(nlohmann::json::parse(test::read_text(file)).value("note", ""));
    for (std::string name; note >> name;) files[name] = file;
  }
  return files;
}

TEST(Corpus, HasACaseThatFailsOnEachFault) {
  const auto files = corpus_by_fault();
  EXPECT_GE(faults().size(), 100);
  for (const Fault* fault : faults()) {
    if (!needs_case(*fault)) continue;
    ASSERT_TRUE(files.contains(fault->name)) << fault->name;
    const test::Result result = run(fault->name, {"replay", files.at(fault->name)});
    EXPECT_EQ(result.status, 1) << fault->name << "\n" << result.output;
  }
}

TEST(Corpus, PassesOnTheCorrectKernels) {
  std::vector<std::string> arguments = corpus_files();
  arguments.insert(arguments.begin(), "replay");
  const auto is_first_for_its_type = [](const Kernel& kernel) { return kernel.own_name.empty(); };
  const test::Result result = run(correct_kernels(is_first_for_its_type), arguments);
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_EQ(result.report["cases"], corpus_files().size());
}

TEST(Corpus, HasNoCaseBelowItsFaultsMinimum) {
  const auto files = corpus_by_fault();
  for (Fault* fault : faults()) {
    if (!needs_case(*fault)) continue;
    fault->draw(0);
    EXPECT_GE(read_case(files.at(fault->name)).input_elements(), fault->minimum()) << fault->name;
  }
}

TEST(Corpus, IsNamedAsTheStoreNamesIt) {
  for (const std::filesystem::path file : corpus_files())
    EXPECT_EQ(file, kCorpus / case_name(read_case(file)));
}

TEST(CorrectKernels, GiveNoFinding) {
  const test::Result result =
      run(correct_kernels(std::not_fn(is_costly)), {"check", "--cases", "1000"});
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(CorrectKernels, GiveNoFindingOnBackwardPassesAndFurtherOperators) {
  const test::Result result = run(correct_kernels(is_costly), {"check", "--cases", "64"});
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(Shrinking, ReachesTheFirstSizeWithAFaultyRemainderOnEverySeed) {
  for (int seed = 0; seed < 20; ++seed) {
    const test::Result result = run("swiglu_wrong_tail,swiglu_crashing_tail",
                                    {"check", "--cases", "200", "--seed", std::to_string(seed)});
    ASSERT_EQ(result.report["findings"].size(), 2) << result.output;
    for (const auto& finding : result.report["findings"])
      EXPECT_EQ(finding["input_elements"], 2 * 23) << result.output;
  }
}

/// Faults in one kernel, joined by "+".
class Grouping : public testing::TestWithParam<std::string> {};

TEST_P(Grouping, GivesOneFindingForEachBug) {
  const test::Result result = run(GetParam(), {"check"});
  EXPECT_EQ(result.report["findings"].size(), 1 + std::ranges::count(GetParam(), '+'))
      << result.output;
}

INSTANTIATE_TEST_SUITE_P(, Grouping,
                         testing::Values("tanh_stores_packed", "pad_reflects_once",
                                         "gather_negative_index", "softmax_no_maximum",
                                         "exp_tail_writes_past",
                                         "relu_loses_nan+relu_tail_reads_past",
                                         "swiglu_wrong_tail+swiglu_offset_past_2_31",
                                         "silu_drops_tail+silu_counts_in_16_bits",
                                         "pad_reflects_once+pad_wraps_once",
                                         "add_one_layout_for_both+add_copies_b_first",
                                         "matmul_second_panel_overwrites+matmul_empty_k_unwritten",
                                         "reduce_sum_tail_counts_twice+reduce_sum_rank_0",
                                         "sigmoid_keeps_count+sigmoid_inf_over_inf"));

TEST(Benchmark, ShowsWhatOnlyOpfuzzFinds) {
  const test::Result result =
      test::shell(OPFUZZ_BINARY_DIR "/bin/zoo_bench --seeds 1 --faults gemm_beta_0");
  EXPECT_THAT(result.output, testing::ContainsRegex("found +2 of 2 +0 of 2 +0 of 2"));
}

TEST(Benchmark, HasBaselinesThatFindAndSurviveACrash) {
  const test::Result result =
      test::shell(OPFUZZ_BINARY_DIR "/bin/zoo_bench --seeds 1 --faults swiglu_crashing");
  EXPECT_THAT(result.output, testing::ContainsRegex("found +1 of 1 +1 of 1 +1 of 1"));
}

TEST(Benchmark, CountsNoQuantizedFaultAgainstTheBaselines) {
  const test::Result result =
      test::shell(OPFUZZ_BINARY_DIR "/bin/zoo_bench --seeds 1 --faults _i8_truncates");
  EXPECT_THAT(result.output, testing::ContainsRegex("found +2 of 2 +1 of 1 +[01] of 1"));
}

TEST(Benchmark, ReportsBackwardPassesAndFurtherOperatorsApart) {
  const std::string bench = OPFUZZ_BINARY_DIR "/bin/zoo_bench --seeds 1 --faults as_dense --sizes ";
  EXPECT_THAT(test::shell(bench + "backward").output, testing::ContainsRegex("found +2 of 2\n"));
  EXPECT_THAT(test::shell(bench + "further").output,
              testing::AllOf(testing::HasSubstr("write_cache_tokens"),
                             testing::Not(testing::HasSubstr("_backward"))));
}

TEST(Benchmark, HasABaselineOnLongRows) {
  const std::string bench = OPFUZZ_BINARY_DIR "/bin/zoo_bench --seeds 1 --baseline-cases 0 ";
  EXPECT_THAT(test::shell(bench + "--faults matmul_undeclared_tf32").output,
              testing::HasSubstr("usual test, long rows: finds 1 of 1"));
  EXPECT_THAT(test::shell(bench + "--faults softmax_no_maximum").output,
              testing::HasSubstr("usual test, long rows: finds 0 of 1"));
}

}  // namespace
}  // namespace zoo
