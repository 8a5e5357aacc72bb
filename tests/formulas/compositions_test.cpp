// Rare meetings of steps, which a quick share of random formulas seldom reaches.

#include <gmock/gmock.h>

#include "one_call.h"

namespace opfuzz::test {
namespace {

constexpr long double kInfinity = HUGE_VAL;

Elements f32s(std::initializer_list<long double> values) { return {DType::f32, values}; }

bool passes(const FormulaOfTwo& formula, const Elements& a, const Elements& b, long double result,
            const char* profile = "", DType dtype = DType::f32) {
  return OneCall(formula, a, b, dtype, profile).acceptance().admits(result);
}

TEST(Verdict, LetsAComputedZeroHaveEitherSign) {
  for (const long double infinity : {kInfinity, -kInfinity}) {
    EXPECT_TRUE(passes(FORMULA(1 / sum(a, {0})), f32s({-0.0}), f32s({0}), infinity));
    EXPECT_TRUE(passes(FORMULA(rsqrt(maximum(a, b))), f32s({-0.0}), f32s({0}), infinity));
    EXPECT_TRUE(
        passes(FORMULA(pow(a - a, b)), f32s({3}), f32s({-1}), infinity, "rounding = 'any'"));
  }
  EXPECT_FALSE(passes(FORMULA(1 / a), f32s({0}), f32s({0}), -kInfinity));
  EXPECT_FALSE(passes(FORMULA(rsqrt(sum(square(a), {0}))), f32s({-0.0}), f32s({0}), -kInfinity));
}

TEST(Verdict, LetsTheLastStepRoundToTheComputeType) {
  // 3.867 is a tie of f8e4m3 once it is rounded to bf16.
  EXPECT_TRUE(passes(FORMULA(a + b), f32s({3.75}), f32s({0.1171875}), 4, "compute = 'bf16'",
                     DType::f8e4m3));
  EXPECT_FALSE(passes(FORMULA(a + b), f32s({3.75}), f32s({0.1171875}), 4, "", DType::f8e4m3));
  EXPECT_TRUE(passes(FORMULA(a + 16777217), f32s({1e-9}), f32s({0}), 16777216, "compute = 'f64'"));
}

TEST(Verdict, LetsATypeWithNoInfinityOverflowToNan) {
  EXPECT_TRUE(passes(FORMULA(stored_as(DType::f8e4m3, a)), f32s({500}), f32s({0}), NAN));
  EXPECT_FALSE(passes(FORMULA(stored_as(DType::f8e4m3, a)), f32s({400}), f32s({0}), NAN));
}

TEST(Verdict, CountsAnAccumulatorsUnderflowBesideAWiderTypesFlush) {
  EXPECT_TRUE(passes(FORMULA(sum(a * b, {0})), f32s({1e-9, 1e-9}), f32s({3}), 0,
                     "accumulate = 'f16'\nflush_subnormals = ['f32']"));
}

TEST(Verdict, FreesTheArgmaxOfNanWhereTheProfileDoes) {
  EXPECT_TRUE(passes(FORMULA(argmax(a, 0)), f32s({1, NAN, 2}), f32s({0}), 2, "nan = 'unspecified'",
                     DType::i64));
  EXPECT_FALSE(passes(FORMULA(argmax(a, 0)), f32s({1, NAN, 2}), f32s({0}), 2, "", DType::i64));
}

TEST(Verdict, FindsWhatAPowerGivesBetweenTheEndsOfItsBase) {
  EXPECT_TRUE(passes(FORMULA(pow(any_of(a, 2), b)), f32s({0.5}), f32s({NAN}), 1));
  EXPECT_TRUE(passes(FORMULA(pow(any_of(a, 0), b)), f32s({-kInfinity}), f32s({0.5}), NAN));
}

/// Whether the oracle rejects a result in every element, and the verdict agrees. There are enough
/// elements for the estimate to be used.
bool is_rejected(const FormulaOfTwo& formula, long double a, long double result) {
  Elements values(DType::f32, 32);
  values.fill_bits(encode(DType::f32, a));
  const OneCall one(formula, values, values, DType::f32);
  Elements output(DType::f32, one.call.outputs[0].size());
  output.fill_bits(encode(DType::f32, result));
  return !one.acceptance().admits(output.value(0)) &&
         std::ssize(Oracle(one.op, one.call, one.numerics).judge(0, output).rejected) ==
             output.size();
}

TEST(Screen, TakesNoStandInForTheTrueValue) {
  EXPECT_TRUE(is_rejected(FORMULA(log(exp(a))), 600, 340));
  EXPECT_TRUE(is_rejected(FORMULA(log(pow(a, b))), 200, 400));
  const OneCall one(FORMULA(log(limit(a))), f32s({kInfinity}), f32s({0}), DType::f32);
  const Elements below = f32s({one.range().first - 1});
  EXPECT_THAT(Oracle(one.op, one.call, one.numerics).judge(0, below).rejected,
              testing::ElementsAre(0));
}

TEST(Screen, KeepsTheSmallEndOfAVeryWideInterval) {
  for (const long double large : {1e18, 3e18, 5e18, 7e18}) {
    EXPECT_TRUE(is_rejected(FORMULA(square(maximum(any_of(a, 1), 1))), large, 0.5));
    EXPECT_TRUE(is_rejected(FORMULA(sum(abs(a * b - a * b), {0})), large, -1));
  }
}

}  // namespace
}  // namespace opfuzz::test
