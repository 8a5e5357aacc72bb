#include <gmock/gmock.h>

#include "generators/case.h"
#include "model/case_text.h"
#include "model/files/case_file.h"
#include "model/validation.h"
#include "properties/shrinking/shrinker.h"
#include "support/targets.h"

namespace opfuzz {
namespace {

class EveryOperator : public testing::TestWithParam<std::string> {
 protected:
  /// A gradient's cases are its operator's with more inputs, so one type is enough.
  static std::vector<Target> targets() {
    const std::vector<Target> all = test::targets_of(GetParam());
    return all[0].op->forward == nullptr
               ? all
               : std::vector{*std::ranges::find(all, DType::f32, &Target::dtype)};
  }
};

TEST_P(EveryOperator, GetsValidCasesThatItsKernelAdmits) {
  for (const Target& target : targets()) {
    CaseGenerator generator(target);
    for (int64_t index = 0; index < 200; ++index) {
      const Case& c = generator.generate(1, index);
      ASSERT_NO_THROW(validate(c)) << c;
      ASSERT_STREQ(target.refuses(c), nullptr) << c;
    }
  }
}

TEST_P(EveryOperator, HasCasesThatSurviveTheirFile) {
  for (const Target& target : targets()) {
    CaseGenerator generator(target, {.max = 256});
    for (int64_t index = 0; index < 20; ++index) {
      const Case& c = generator.generate(2, index);
      ASSERT_EQ(case_from_text(case_to_text(c), "case.json"), c);
    }
  }
}

TEST_P(EveryOperator, ShrinksToAFewElementsWhenEverythingFails) {
  const Target target = targets().front();
  // A table and a block cannot shrink.
  const int64_t most = GetParam() == "lookup" ? 257
                       : GetParam() == "quantize_blocks"
                           ? 32
                           : 8 * (target.op->forward != nullptr ? 2 : 1);
  CaseGenerator generator(target);
  for (int64_t index = 0; index < 12; ++index) {
    const Case c = generator.generate(3, index);
    const Shrunk shrunk = shrink_case(target, c, {}, [](const Case&) { return Failure{}; });
    EXPECT_LE(shrunk.c.input_elements(), most) << shrunk.c;
    EXPECT_EQ(shrunk.c.calls.size(), 1);
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryOperator, testing::ValuesIn(test::operators_and_gradients()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace opfuzz
