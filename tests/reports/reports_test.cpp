#include <set>

#include "faults.h"

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

std::string expect_nan(const Scratch& folder, std::string_view plugin = "faulty") {
  folder.write("known/case.json", relu_case(1, "nan"));
  return folder.write(
      "known/list.toml",
      fmt::format("[[expected]]\nplugin = '{}'\ncase = 'case.json'\nreason = 'ticket 12'\n",
                  plugin));
}

std::set<std::string> files_of(const Result& result) {
  std::set<std::string> files;
  for (const auto& finding : result.report["findings"])
    files.insert(finding["file"].get<std::string>());
  return files;
}

TEST(Expected, IsShownAndDoesNotFailTheRun) {
  const Scratch folder;
  set_faults("nan");
  const Result result = check_relu(folder, {"--expected", expect_nan(folder)});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("EXPECTED relu f32: wrong values\n  Reason: ticket 12"));
  EXPECT_EQ(opfuzz_report({"merge", folder.write("all.json", result.report.dump())})
                .report["expected"]
                .size(),
            1);
  EXPECT_EQ(check_relu(folder, {"--expected", expect_nan(folder, "another")}).status, 1);
}

TEST(Expected, DoesNotHideAnotherFault) {
  const Scratch folder;
  set_faults("nan tail");
  const Result result = check_relu(folder, {"--expected", expect_nan(folder)});
  EXPECT_EQ(result.status, 1);
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 17);
}

TEST(Expected, DoesNotEndTheSearchEvenIfMostCasesFail) {
  const Scratch folder;
  set_faults("nan tail");
  const std::string list = expect_nan(folder);
  folder.write("known/case.json", relu_case(17, kOne));
  const Result result = check_relu(folder, {"--expected", list, "--elements", "0:40"});
  EXPECT_EQ(result.report["cases"], 300);
  EXPECT_EQ(result.report["expected"].size(), 1);
  ASSERT_EQ(result.report["findings"].size(), 1) << result.output;
  EXPECT_EQ(result.report["findings"][0]["input_elements"], 1);
}

TEST(Expected, IsReportedOnceItPasses) {
  const Scratch folder;
  set_faults("");
  const Result result = check_relu(folder, {"--expected", expect_nan(folder)});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, HasSubstr("relu f32 now passes"));
}

TEST(Expected, NeedsAReason) {
  const Scratch folder;
  const Result result =
      check_relu(folder, {"--expected", folder.write("list.toml", "[[expected]]\nreason = ' '")});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("give a reason"));
}

void run_shards(const Scratch& folder) {
  for (const std::string shard : {"1", "2", "3"})
    folder.write(
        shard + ".json",
        check_relu(folder, {"--shard", shard + "/3", "--corpus", "corpus" + shard}).report.dump());
}

TEST(Shards, MergeToTheFindingsOfOneRun) {
  const Scratch folder;
  set_faults("nan rare");
  run_shards(folder);
  const Result whole = check_relu(folder);
  const Result merged = opfuzz_report(
      {"merge", "3.json", "1.json", "2.json", "corpus1", "corpus2", "corpus3", "--corpus", "all"},
      folder);
  EXPECT_EQ(merged.status, 1);
  EXPECT_TRUE(merged.report["errors"].empty()) << merged.output;
  EXPECT_EQ(files_of(whole).size(), 2);
  EXPECT_EQ(files_of(merged), files_of(whole)) << merged.output << whole.output;
  for (const std::string& file : files_of(merged))
    EXPECT_TRUE(fs::exists(folder / ("all/" + file)));
}

TEST(Shards, CoverEachCaseOnceAndAreAllAskedFor) {
  const Scratch folder;
  set_faults("");
  run_shards(folder);
  const Result whole = check_relu(folder);
  const Result merged = opfuzz_report({"merge", "1.json", "2.json", "3.json"}, folder);
  EXPECT_EQ(merged.status, 0) << merged.output;
  for (const char* key : {"cases", "elements", "tried"})
    EXPECT_EQ(merged.report["targets"][0][key], whole.report["targets"][0][key]) << key;

  folder.write("seed.json", check_relu(folder, {"--shard", "2/3", "--seed", "1"}).report.dump());
  folder.write("cut.json", "{");
  for (const auto& [middle, complaint] : {std::pair("1.json", "shard 1 of 3 is repeated"),
                                          {"seed.json", "from another run"},
                                          {"cut.json", "cut.json"}}) {
    const Result result = opfuzz_in(folder, {"merge", "1.json", middle, "3.json"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.output,
                testing::AllOf(HasSubstr(complaint), HasSubstr("missing 1 shard of 3: 2")));
  }
  for (const char* bad : {"0/3", "4/3", "3"})
    EXPECT_EQ(check_relu(folder, {"--shard", bad}).status, 2) << bad;
}

TEST(Shards, OfASweepMergeToTheWholeSweep) {
  const Scratch folder;

  const auto sweep = [&](const char* shard) {
    return opfuzz_report({"sweep", FAULTY_RELU, "--dtype", "f16", "--jobs", "1", "--shard", shard})
        .report;
  };
  const Result merged = opfuzz_report({"merge", folder.write("1.json", sweep("1/2").dump()),
                                       folder.write("2.json", sweep("2/2").dump())});
  ASSERT_EQ(merged.status, 0) << merged.output;
  EXPECT_EQ(merged.report["sweeps"][0]["inputs"], 65536);
  EXPECT_EQ(merged.report["sweeps"][0]["worst_ulp"], sweep("1/1")["sweeps"][0]["worst_ulp"]);
}

TEST(Corpus, ShowsAndShrinksACase) {
  const Scratch folder;
  set_faults("tail");
  const std::string large = folder.write("large.json", relu_case(500, kOne));
  const Result shrunk = opfuzz_report({"shrink", FAULTY_RELU, large}, folder);
  ASSERT_EQ(shrunk.report["findings"].size(), 1) << shrunk.output;
  EXPECT_EQ(shrunk.report["findings"][0]["input_elements"], 17);
  EXPECT_THAT(opfuzz_in(folder, {"show", large, "opfuzz-corpus"}).output,
              testing::AllOf(HasSubstr("[500]"), HasSubstr("[17]")));
}

TEST(Corpus, PruningRemovesOnlyExactCopies) {
  const Scratch folder;
  const std::string copy = folder.write("corpus/elsewhere/copy.json", relu_case(2, kOne) + "\n");
  const std::string original = folder.write("corpus/relu/original.json", relu_case(2, kOne));
  const std::string other = folder.write("corpus/relu/other.json", relu_case(3, kOne));
  const std::string nested = folder.write("corpus/library/relu/same.json", relu_case(2, kOne));
  fs::create_symlink(other, folder / "corpus/relu/link.json");
  EXPECT_THAT(opfuzz_in(folder, {"prune", "corpus", "--dry-run"}).output,
              HasSubstr("1 duplicate found"));
  EXPECT_THAT(opfuzz_in(folder, {"prune", "corpus"}).output, HasSubstr("1 duplicate removed"));
  EXPECT_FALSE(fs::exists(copy));
  EXPECT_TRUE(fs::exists(original) && fs::exists(other) && fs::exists(nested));
  folder.write("theirs/same.json", relu_case(2, kOne));
  folder.write("theirs/new.json", relu_case(4, kOne));
  EXPECT_THAT(opfuzz_in(folder, {"merge", "theirs", "--corpus", "corpus"}).output,
              HasSubstr("1 new case from"));
}

TEST(Corpus, ReplayReportsEachFileOfALargeFolder) {
  const Scratch folder;
  set_faults("tail");
  const std::string passing = folder.write("passing.json", relu_case(1, kOne));
  for (const char* name : {"corpus/a.json", "corpus/z.json"})
    folder.write(name, relu_case(20, kOne));
  for (int i = 0; i < 600; ++i) fs::copy_file(passing, folder / fmt::format("corpus/m{}.json", i));
  const Result result = opfuzz_report({"replay", FAULTY_RELU, "corpus"}, folder);
  EXPECT_EQ(result.report["cases"], 602);
  ASSERT_EQ(result.report["targets"].size(), 1);
  EXPECT_EQ(result.report["targets"][0]["findings"], 2);
}

TEST(Pages, KeepAKernelsWordsAsText) {
  const Scratch folder;
  set_faults("words");
  check_relu(folder, {"--junit", "report.xml", "--html", "report.html"});
  for (const char* name : {"report.xml", "report.html"}) {
    const std::string page = read_text(folder / name);
    EXPECT_THAT(page, HasSubstr("&#60;/pre&#62;&#60;script&#62;&#38;&#34;]]&#62; ?\xc3\xa9"));
    EXPECT_THAT(page, Not(HasSubstr("<script")));
  }
  EXPECT_THAT(read_text(folder / "report.xml"), HasSubstr(R"(tests="1" failures="1" errors="0")"));
}

TEST(Pages, MapTheWrongElementsEvenAfterAMerge) {
  const Scratch folder;
  set_faults("tail");
  const Result result =
      opfuzz_report({"replay", FAULTY_RELU, folder.write("case.json", relu_case(18, kOne))});
  EXPECT_EQ(result.report["findings"][0]["picture"]["map"][0], ".................#");
  opfuzz_in(folder,
            {"merge", folder.write("report.json", result.report.dump()), "--html", "report.html"});
  EXPECT_THAT(read_text(folder / "report.html"), testing::AllOf(HasSubstr(R"(<rect class="wrong")"),
                                                                HasSubstr("-1.678e+07 ULP at 1<")));
}

}  // namespace
}  // namespace opfuzz::test
