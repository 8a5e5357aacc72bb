// Declarations mean what they say, and reports say what happened.

#include <set>

#include "generators/case.h"
#include "runs.h"

namespace opfuzz::test {
namespace {

TEST(FiniteValues, BindAnInputOfFixedType) {
  EXPECT_EQ(script(check_of("needs_finite.half_copy", "--cases 2000")).status, 0);
}

TEST(FiniteValues, AreTheUsualOnesLessTheSpecialOnes) {
  const auto share_of_wide_tensors = [](std::optional<ValueLimit> limit) {
    constexpr int kCases = 1000;
    Target target("attention", DType::f16);
    target.limits.inputs[0].values = limit;
    CaseGenerator generator(target);
    int wide = 0;
    for (int index = 0; index < kCases; ++index) {
      const Elements& q = generator.generate(0, index).calls[0].inputs[0].values;
      for (int64_t i = 0; i < q.size(); ++i) EXPECT_TRUE(!limit || std::isfinite(q.value(i)));
      wide += q.size() > 0 && std::fabs(q.value(0)) > 1000 ? 1 : 0;
    }
    return static_cast<double>(wide) / kCases;
  };
  EXPECT_NEAR(share_of_wide_tensors(ValueLimit{}), share_of_wide_tensors(std::nullopt), 0.02);
}

TEST(Layouts, CanPromiseALeadingDimension) {
  const Result result = opfuzz_report({"check", kernels("picky"), "--kernel", "like_blas.neg"});
  EXPECT_THAT(result, EndsAs("ok"));
  const json& target = result.report["targets"][0];
  EXPECT_THAT(target["tried"]["layouts"], testing::IsSupersetOf({"padded", "past 2^31"}));
  EXPECT_THAT(target["not_tried"]["layouts"],
              testing::IsSupersetOf({"permuted", "negative", "zero"}));
}

TEST(Layouts, AreListedAsTriedIfTheKernelHasMetThem) {
  const Scratch folder;
  folder.write("a.json", R"({"format": 1, "op": "neg", "calls": [{
    "inputs": [{"dtype": "f32", "shape": [1, 2], "strides": [0, 1], "fill": 1}],
    "outputs": [{"dtype": "f32", "shape": [1, 2], "strides": [-1, 1]}]}]})");
  const Result result =
      script(R"("$OPFUZZ" replay "$PLUGIN" a.json --kernel takes_rows.neg --json report)", folder);
  EXPECT_THAT(result.report["targets"][0]["tried"]["layouts"],
              testing::IsSupersetOf({"zero", "negative"}));
}

TEST(Reports, NameTheOperandWhoseFillerWasRead) {
  const Result result = script(check_of("reads_gaps.add"));
  EXPECT_THAT(result.output, HasSubstr("It read filler in a stride gap of, or beside, input 'b'"));
  EXPECT_THAT(result.output, Not(HasSubstr("input 'a'")));
}

TEST(Reports, GiveOneVerdictForOneCase) {
  for (int seed = 0; seed < 6; ++seed) {
    const Result result = script(check_of("approximate.log", fmt::format("--seed {}", seed)));
    std::set<std::string> files;
    for (const json& finding : result.report["findings"])
      EXPECT_TRUE(files.insert(finding["file"]).second) << result.output;
    EXPECT_FALSE(files.empty());
  }
}

TEST(Reports, KeepAnIntegersIntervalWithinItsType) {
  EXPECT_THAT(script(check_of("wraps.quantize", "--cases 2000 --numerics qtol=1")).output,
              HasSubstr("accepted [126, 127]"));
}

TEST(Reports, ShowNoCallAfterTheOneThatFails) {
  for (int seed = 0; seed < 2; ++seed) {
    const Result result =
        script(check_of("stays_broken.neg", fmt::format("--seed {} --cases 30", seed)));
    ASSERT_EQ(result.status, 1);
    for (const json& finding : result.report["findings"]) {
      const json saved = json::parse(finding["case"].get<std::string>());
      const Scratch folder;
      folder.write("a.json", saved.dump());
      EXPECT_EQ(
          script(R"("$OPFUZZ" replay "$PLUGIN" a.json --kernel stays_broken.neg)", folder).status,
          1);
      EXPECT_EQ(finding["call"].get<size_t>() + 1, saved["calls"].size()) << result.output;
    }
  }
}

TEST(Reports, KeepTheRowOfAKernelThatCannotBeSearched) {
  const Result result = script(check_of("declares_97.neg", "--elements 1:5"));
  EXPECT_THAT(result, EndsAs("inconclusive"));
  EXPECT_THAT(result.output, HasSubstr("declares_97.neg f32: inconclusive: no neg case meets"));
}

TEST(Reports, ReplayAKernelWithACommaInItsName) {
  const Scratch folder;
  const Result result = opfuzz_report({"check", built("libodd_name.so"), "--cases", "50"}, folder);
  EXPECT_EQ(shell(result.report["findings"][0]["replay"]).status, 1);
  EXPECT_EQ(opfuzz_report({"list", built("libodd_name.so"), "--kernel", "gemm<8,16>,gemm<4,16>"})
                .report.size(),
            2);
}

TEST(Shards, OfCorrectKernelsMergeAsTheDocsShow) {
  const std::string page = read_text(OPFUZZ_SOURCE_DIR "/docs/clusters.md");
  const size_t start = page.find("    opfuzz check");
  const Scratch folder;
  folder.write("docs.sh", page.substr(start, page.find("\n\n", start) - start));
  const Result result =
      script(R"(opfuzz() { "$OPFUZZ" "$@"; }; ln -s "$PLUGIN" my_plugin.so; set -e;)"
             R"(sed -i 's/--cases [0-9]*/--cases 500 --kernel right.neg/' docs.sh; . ./docs.sh)",
             folder);
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(read_text(folder / "report.html"), HasSubstr("500 ok"));
}

TEST(PluginHeader, GivesEachTypesCode) {
  const std::string header = read_text(OPFUZZ_SOURCE_DIR "/include/opfuzz/plugin.h");
  for (const DTypeInfo& type : kDTypes) {
    if (type.bits < 8) continue;  // It comes as u8.
    EXPECT_THAT(header,
                testing::ContainsRegex(fmt::format("[ ,]{}[ ,][a-z0-9, ]* {} [^\n]* {}[ ,\n]",
                                                   type.name, type.dlpack_code, 8 * type.size)));
  }
  EXPECT_THAT(header, HasSubstr("e4m3fn"));
}

}  // namespace
}  // namespace opfuzz::test
