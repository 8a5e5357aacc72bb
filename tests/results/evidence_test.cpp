// What it takes to be `ok`.

#include "runs.h"
#include "support/npy_files.h"

namespace opfuzz::test {
namespace {

TEST(Evidence, IsEnoughForAKernelThatDeclaresItsLimits) {
  EXPECT_THAT(script(check_of("right.neg")), EndsAs("ok"));
  EXPECT_THAT(script(check_of("declares_97.neg", "--cases 500")), EndsAs("ok"));
}

TEST(Evidence, IsLackingWhereMostIsDeclinedOrUnbounded) {
  for (const auto& [kernel, advice] :
       {std::pair("only_97.neg", "it is not 97. Declare what it takes"),
        {"only_scalars.neg", "`min_rank`"},
        {"only_large.neg", "in cases of 0 to 8, 9 to 64, 65 to 512, 513 to 4,096 elements"},
        {"gives_zero.sin", "in place of any `atol`"},
        {"barely_bounded.neg", "a pass needs 10%"}}) {
    const Result result = script(check_of(kernel, "--cases 5000"));
    EXPECT_THAT(result, EndsAs("inconclusive")) << kernel;
    EXPECT_THAT(result.output, HasSubstr(advice));
  }
}

TEST(Evidence, IsLackingWhereAToleranceCoversAnExactResult) {
  const auto under = [](const char* numerics) {
    return opfuzz_report({"check", "demo", "--kernel", "correct.pad", "--dtype", "i8", "--cases",
                          "200", "--numerics", numerics});
  };
  EXPECT_THAT(under("atol = 300"), EndsAs("inconclusive"));
  EXPECT_THAT(under("atol = 0.001"), EndsAs("ok"));
}

TEST(Evidence, IsJudgedByOneRuleInEveryCommandAndForm) {
  const Scratch folder;
  folder.write("sin.json", R"({"format": 1, "op": "sin", "calls": [{
    "inputs": [{"dtype": "f32", "shape": [3], "fill": 1}],
    "outputs": [{"dtype": "f32", "shape": [3]}]}]})");
  for (const char* command : {R"(fuzz "$PLUGIN" --cases 500)", R"(replay "$PLUGIN" sin.json)",
                              R"(check "$PLUGIN" --cases 500 --junit x.xml --html x.html)"}) {
    EXPECT_THAT(
        script(fmt::format(R"("$OPFUZZ" {} --kernel gives_zero.sin --json report)", command),
               folder),
        EndsAs("inconclusive"));
  }
  EXPECT_THAT(read_text(folder / "x.xml"), HasSubstr(R"(<error message="inconclusive: only)"));
  EXPECT_THAT(read_text(folder / "x.html"), HasSubstr(">inconclusive"));
  std::filesystem::rename(folder / "report", folder / "one");
  const Result merged = script(R"("$OPFUZZ" merge one --json report)", folder);
  EXPECT_THAT(merged, EndsAs("inconclusive"));
  EXPECT_EQ(merged.report["errors"].size(), 1);
}

TEST(Evidence, CountsADeclinedLaterCall) {
  const Scratch folder;
  const Result found = script(check_of("second_call.neg", "--cases 300"), folder);
  ASSERT_EQ(found.status, 1) << found.output;
  for (const std::string& command :
       {found.report["findings"][0]["replay"].get<std::string>() + " --json report",
        check_of("second_call.neg", "--cases 300")}) {
    const Result result = script("UNRULY=declines " + command, folder);
    EXPECT_THAT(result, EndsAs("inconclusive"));
    EXPECT_GT(result.report["declined"], 0);
    EXPECT_THAT(result.output, HasSubstr("was not run: it was declined: it is the second call"));
  }
}

TEST(Evidence, IsLackingWhereOpfuzzCannotMapAnOperand) {
  const Scratch folder;
  const std::string limited = "ulimit -v 16000000; " + check_of("cuts_offsets.neg", "--cases 2000");
  const Result unfound = script(limited, folder);
  EXPECT_THAT(unfound, EndsAs("inconclusive"));
  EXPECT_THAT(unfound.output, HasSubstr("Raise `ulimit -v`, or declare `max_offset`"));
  ASSERT_EQ(script(check_of("cuts_offsets.neg", "--cases 2000"), folder).status, 1);
  EXPECT_THAT(script("ulimit -v 16000000; " + check_of("cuts_offsets.neg", "--cases 1"), folder),
              EndsAs("inconclusive"));
}

TEST(Evidence, IsLackingWhereThereWasTimeForFewCases) {
  const Result result = script(check_of("takes_50ms.neg", "--time 200ms"));
  EXPECT_THAT(result, EndsAs("inconclusive"));
  EXPECT_THAT(result.output, HasSubstr("Give a longer --time"));
}

TEST(Evidence, IsLackingWhereThereIsNoLibFuzzer) {
  const Result result = opfuzz_report({"fuzz", built("libodd_name.so"), "--cases", "50"});
  EXPECT_THAT(result, EndsAs("inconclusive"));
  EXPECT_THAT(result.output,
              testing::AllOf(HasSubstr("fuzzing needs libFuzzer"), Not(HasSubstr(" ok "))));
}

TEST(Skip, IsAResultOfItsOwnButOnlyForAWholeKernel) {
  const auto run = [](const char* command, const char* kernel) {
    return opfuzz_report({command, kernels("picky"), "--kernel", kernel, "--cases", "9000"});
  };
  for (const char* command : {"check", "fuzz"}) {
    const Result result = run(command, "needs_more.neg");
    EXPECT_THAT(result, EndsAs("skipped"));
    EXPECT_THAT(result.output, HasSubstr("skipped: this processor lacks XYZ"));
    EXPECT_LT(result.report["cases"], 200);
    EXPECT_THAT(run(command, "skips_some.neg"), EndsAs("inconclusive"));
  }
}

TEST(SavedCases, RunWhereverTheyAreInTheCorpus) {
  for (const char* place : {"a.json", "NEG/a.JSON", "old bugs/a.json"}) {
    const Scratch folder;
    folder.write("opfuzz-corpus/report.json", R"({"findings": []})");
    folder.write("opfuzz-corpus/theirs/a.json", R"({"format": 1, "op": "theirs", "calls": []})");
    folder.write(std::string("opfuzz-corpus/") + place, neg_case(20));
    const Result result = script("UNRULY=small " + check_of("many_bugs.neg", "--cases 1"), folder);
    EXPECT_THAT(result, EndsAs("findings")) << place;
    EXPECT_THAT(result.report["errors"], testing::IsEmpty());
  }
}

TEST(SavedCases, ThatCannotBeReadRuleAPassOut) {
  for (const char* damage : {"touch opfuzz-corpus", "ln -s nowhere opfuzz-corpus",
                             "mkdir opfuzz-corpus; echo { >opfuzz-corpus/a.json",
                             "mkdir opfuzz-corpus; ln -s neg opfuzz-corpus/neg"}) {
    const Result result = script(damage + ("; " + check_of("right.neg", "--cases 100")));
    EXPECT_THAT(result, EndsAs("inconclusive")) << damage;
    EXPECT_THAT(result.output, HasSubstr("opfuzz-corpus")) << damage;
  }
}

TEST(SavedCases, AreNamedIfTheyAreOutsideTheLimits) {
  const Scratch folder;
  folder.write("opfuzz-corpus/neg/a.json", neg_case(20));
  const Result result = script(check_of("declares_97.neg", "--cases 100"), folder);
  EXPECT_THAT(result, EndsAs("ok"));
  EXPECT_THAT(result.output, HasSubstr("neg/a.json was not run: it is outside what kernel"));
}

TEST(SavedCases, MayBeDeclinedOnlyIfTheyAreAnotherKernels) {
  const Scratch folder;
  const auto check_with = [&](const char* note) {
    folder.write("opfuzz-corpus/neg/a.json", neg_case(20, "1", "f32", note));
    return script(check_of("only_large.neg", "--cases 40 --elements 5000:9000"), folder);
  };
  EXPECT_THAT(check_with("right.neg: wrong values"), EndsAs("ok"));
  EXPECT_THAT(check_with("only_large.neg: wrong values"), EndsAs("inconclusive"));
}

class Comparing : public testing::Test {
 protected:
  Result compare(const std::string& arguments) {
    return script(R"("$OPFUZZ" compare --json report )" + arguments, folder);
  }
  Scratch folder;
};

TEST_F(Comparing, IsInconclusiveWhereTheIntervalsAreTooWide) {
  constexpr int kLength = 1 << 20;
  std::vector<float> rows(kLength);
  for (int i = 0; i < kLength; ++i) rows[i] = i % 2 == 0 ? 1.001F : -1.0F;
  folder.write("x.npy", npy<float>("<f4", fmt::format("({},)", kLength), rows));
  folder.write("zero.npy", npy<float>("<f4", "()", {0}));
  const Result result = compare(
      "zero.npy --op reduce_sum --input x.npy --attribute 'axes=[0]' --attribute keepdims=false");
  EXPECT_THAT(result, EndsAs("inconclusive"));
  EXPECT_THAT(result.output, HasSubstr("Bounded elements: 0.0%"));
}

TEST_F(Comparing, NeedsAToleranceThatIsSmallBesideTheValuesUnlessTheyAreEqual) {
  folder.write("zeros.npy", npy<float>("<f4", "(2,)", {0, 0}));
  folder.write("tiny.npy", npy<float>("<f4", "(2,)", {1e-7F, 2e-7F}));
  EXPECT_THAT(compare("zeros.npy zeros.npy"), EndsAs("ok"));
  EXPECT_THAT(compare("zeros.npy tiny.npy"), EndsAs("inconclusive"));
}

TEST_F(Comparing, TreatsNanAsTheProfilesLibraryDoes) {
  folder.write("nan.npy", npy<float>("<f4", "(2,)", {NAN, NAN}));
  const Result strict = compare("nan.npy nan.npy");
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.output, HasSubstr("`equal_nan` is false"));
  EXPECT_EQ(compare("nan.npy nan.npy --numerics equal_nan=true").status, 0);
  EXPECT_EQ(compare("nan.npy nan.npy --profile executorch").status, 0);
}

TEST_F(Comparing, ReadsSignedWordsAsTheStatedType) {
  // In f8e4m3 these are 0 and -0.
  folder.write("a.npy", npy<int8_t>("|i1", "(1,)", {0}));
  folder.write("b.npy", npy<int8_t>("|i1", "(1,)", {-128}));
  EXPECT_EQ(compare("a.npy b.npy").status, 1);
  EXPECT_EQ(compare("a.npy b.npy --dtype f8e4m3").status, 0);
  EXPECT_THAT(compare("a.npy b.npy --dtype bf16").output, HasSubstr("no file holds bf16"));
}

}  // namespace
}  // namespace opfuzz::test
