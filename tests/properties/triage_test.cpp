#include "properties/triage/triage.h"

#include <gmock/gmock.h>
#include <support/programs.h>

#include <cmath>

#include "local_kernel.h"

namespace opfuzz::test {
namespace {

using Handled = Triage::Handled;

class Triaging : public testing::Test {
 protected:
  void use(const char* op, LocalKernel::Body body) {
    kernel.emplace(op, std::move(body));
    triage.emplace(kernel->target, kernel->worker, options);
  }
  Handled add(const std::vector<float>& values) {
    const Case c = kernel->case_of(values);
    const Failure failure = kernel->checker.check(triage->current(), c).failure.value();
    return triage->add_generated({{c, kernel->checker.execution()}, failure}, {"a test", 1});
  }
  Report finish() {
    Report report;
    triage->finish(report);
    return report;
  }

  Scratch folder;
  RunProgress progress;
  RunOptions options{.corpus = folder.path(), .progress = &progress};
  std::optional<LocalKernel> kernel;
  std::optional<Triage> triage;
};

constexpr float kHuge = 1e30F;

/// Wrong on a huge value, and from five elements on.
void negate_with_two_bugs(Tensor<const float> x, Tensor<float> y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = i == 4 || x[i] > 1e20F ? 7 : -x[i];
}

TEST_F(Triaging, GivesOneSavedFindingForEachBug) {
  use("neg", negate_with_two_bugs);
  for (const std::vector<float>& values :
       {std::vector<float>(40, 1), {1, kHuge}, std::vector<float>(9, 2), {kHuge, 3, 4}})
    add(values);
  const Report report = finish();
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].c.input_elements(), 5);
  EXPECT_EQ(report.findings[1].c.input_elements(), 1);
  for (const Finding& finding : report.findings) {
    EXPECT_EQ(finding.occurrences, 2);
    EXPECT_EQ(read_case(finding.path), finding.c);
  }
  EXPECT_EQ(case_files(folder.path()).size(), 2);
}

TEST_F(Triaging, GoesOnUnderAnExplanation) {
  use("sqrt", each([](float x) { return std::sqrt(std::fabs(x) < 1e-38F ? 0 * x : x); }));
  EXPECT_EQ(add({4, 1e-40F}), Handled::explained);
  EXPECT_FALSE(kernel->checker.check(triage->current(), kernel->case_of({3e-41F})).failure);
}

TEST_F(Triaging, HasSeenEnoughOnceFailuresOnlyRepeat) {
  use("neg", negate_with_two_bugs);
  int failures = 0;
  for (; failures < 5000 && !triage->has_seen_enough(); ++failures) add({kHuge});
  EXPECT_THAT(failures, testing::AllOf(testing::Gt(100), testing::Lt(5000)));
}

TEST_F(Triaging, ExcusesAnExpectedBugWithoutSavingIt) {
  use("neg", negate_with_two_bugs);
  options.expectations = {{.reason = "known", .c = kernel->case_of({1, 1, 1, 1, 1})}};
  triage->expect_findings();
  EXPECT_EQ(add(std::vector<float>(300, 1)), Handled::excused);
  EXPECT_THAT(case_files(folder.path()), testing::IsEmpty());
  EXPECT_EQ(add({kHuge}), Handled::reported);
}

/// Wherever the run is stopped, the finding's file holds a case that fails.
TEST_F(Triaging, KeepsAFindingAtWhicheverCallItIsInterrupted) {
  for (int last_call = 2; last_call < 40; ++last_call) {
    int calls = 0;
    progress.stop = false;
    use("neg", [&](Tensor<const float> x, Tensor<float> y) {
      if (++calls == last_call) progress.stop = true;
      negate_with_two_bugs(x, y);
    });
    EXPECT_THROW(add(std::vector<float>(500, 3)), Interrupted);
    const Report report = finish();
    ASSERT_EQ(report.findings.size(), 1) << last_call;
    EXPECT_TRUE(kernel->checker.check(kernel->target, read_case(report.findings[0].path)).failure);
  }
}

}  // namespace
}  // namespace opfuzz::test
