#include "properties/diagnosis/diagnosis.h"

#include <gmock/gmock.h>

#include <cmath>

#include "local_kernel.h"

namespace opfuzz::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }

class Diagnosing : public testing::Test {
 protected:
  /// The keys that explain the kernel's failure on this value.
  std::vector<std::string> keys_for(float value) {
    const Case c = kernel->case_of({value});
    EXPECT_TRUE(kernel->checker.check(kernel->target, c).failure);
    const Evidence evidence{c, kernel->checker.execution()};
    std::vector<std::string> keys;
    if (!diagnosis->explain(evidence, evidence).is_explained) return keys;
    for (const NumericsLine& line : diagnosis->explanation_of(evidence)) keys.push_back(line.key);
    return keys;
  }
  void use(const char* op, const std::function<float(float)>& function) {
    kernel.emplace(op, each(function));
    diagnosis.emplace(kernel->target, kernel->checker, time);
  }

  TimeCap time;
  std::optional<LocalKernel> kernel;
  std::optional<Diagnosis> diagnosis;
};

TEST_F(Diagnosing, NamesOnlyTheKeyThatEachFailureNeeds) {
  use("sqrt", [](float x) { return x < 0 ? 0 : std::sqrt(flushed(x)); });
  EXPECT_THAT(keys_for(1e-40F), ElementsAre("flush_subnormals"));
  EXPECT_THAT(keys_for(-1), ElementsAre("nan"));
  EXPECT_TRUE(diagnosis->relaxed().nan_unspecified);
  EXPECT_TRUE(diagnosis->relaxed().flush_subnormals.contains(DType::f32));
}

TEST_F(Diagnosing, NamesAnApproximateFunction) {
  use("exp",
      [](float x) { return std::exp(x) * (1 + 2e-6F * std::sin(1000 * std::fmod(x, 1.0F) + 1)); });
  EXPECT_THAT(keys_for(1), ElementsAre("functions.exp"));
}

TEST_F(Diagnosing, DoesNotExplainAWrongFactorThatANarrowTypeWouldAdmit) {
  use("exp", [](float x) { return std::exp(x) * 1.0005F; });
  EXPECT_THAT(keys_for(1), IsEmpty());
  EXPECT_EQ(diagnosis->relaxed(), kernel->target.numerics);
}

TEST_F(Diagnosing, IsAsItWasAfterAnException) {
  use("sqrt", [](float x) { return x < 0 ? 0 : std::sqrt(flushed(x)); });
  int checkpoints = 0;
  kernel->checker.checkpoint = [&] {
    if (++checkpoints == 20) throw Interrupted();
  };
  EXPECT_THROW(keys_for(-1), Interrupted);
  EXPECT_THAT(keys_for(1e-40F), ElementsAre("flush_subnormals"));
  EXPECT_FALSE(diagnosis->relaxed().nan_unspecified);
}

}  // namespace
}  // namespace opfuzz::test
