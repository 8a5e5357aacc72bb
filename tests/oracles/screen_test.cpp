// The vectorised screen, its cheap inner bound included, against the scalar verdict.

#include <gmock/gmock.h>
#include <opfuzz/oracles/oracle.h>

#include <cmath>

#include "generators/case.h"
#include "model/case_text.h"
#include "model/profile.h"

namespace opfuzz {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A value at or just beyond one end of what passes.
uint64_t near_an_end(Choices& choices, const Acceptance& acceptance, DType dtype) {
  const long double end = choices.pick({acceptance.low, acceptance.high, acceptance.reference});
  return encode(dtype, end) + choices.pick({0, 0, 1, -1, 2, -2});
}

class Screen : public testing::TestWithParam<const char*> {};

TEST_P(Screen, AgreesWithTheVerdictAtTheEndsOfEachInterval) {
  int64_t bounded_by_screen = 0;
  int64_t bounded_by_verdict = 0;
  // With --gtest_shuffle, each repetition has new cases.
  uint64_t seed =
      testing::UnitTest::GetInstance()->random_seed() * uint64_t{GTEST_FLAG_GET(shuffle)} << 8;
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16, DType::f64}) {
    for (const char* profile :
         {"", "compute = 'f16'", "flush_subnormals = ['f32', 'f16']", "rounding = 'any'",
          "matmul_inputs = 'tf32'", "accumulate = 'f16'", "compute = 'f64'",
          "means = 'running'\nmatmul_inputs = 'bf16x3'",
          "sum_order = 'pairwise'\nintermediates = 'stored'", "cancellation = 16",
          "functions = { div.domain = [0.01, 99], log = { local_ulp = 99, local_range = [0, 1] } }",
          "functions = { exp = { ulp = 99, abs = 1e-6 }, div.ulp = 2.5, sigmoid.ulp = 9 }"}) {
      Target target(GetParam(), dtype);
      target.numerics = parse_numerics(profile);
      CaseGenerator generator(target, {.max = 600});
      Choices choices(++seed);
      for (int64_t index = 0; index < 16; ++index) {
        Case c = generator.generate(seed, index);
        if (index % 4 == 3)
          generator.redraw_values(choices, c,
                                  choices.pick({ValueClass::exact_rows, ValueClass::few_terms}));
        const Call& call = c.calls[0];
        Oracle oracle(*target.op, call, target.numerics);
        Elements actual(call.outputs[0].dtype, call.outputs[0].size());
        std::vector<int64_t> rejected;
        for (int64_t i = 0; i < actual.size(); ++i) {
          const Acceptance acceptance = oracle.acceptance(0, i);
          actual.set_bits(i, near_an_end(choices, acceptance, actual.dtype()));
          if (!acceptance.admits(actual.value(i))) rejected.push_back(i);
          bounded_by_verdict += oracle.is_bounded(0, i) ? 1 : 0;
        }
        const Judgement judgement = oracle.judge(0, actual);
        ASSERT_EQ(judgement.rejected, rejected) << profile << "\n" << c;
        bounded_by_screen += judgement.bounded;
      }
    }
  }
  // Where values are extreme, the screen counts a sample.
  EXPECT_NEAR(bounded_by_screen, bounded_by_verdict,
              0.03 * static_cast<double>(bounded_by_verdict));
}

TEST_P(Screen, AcceptsTheReferenceOfLargeCases) {
  for (const DType dtype : {DType::f16, DType::f64}) {
    const Target target(GetParam(), dtype);
    CaseGenerator generator(target, {.min = 40000, .max = 50000});
    Case c = generator.generate(0, 0);
    Choices choices(0);
    // Values of every size leave the count of bounded elements to a sample.
    generator.redraw_values(choices, c, ValueClass::whole_range);
    Oracle oracle(*target.op, c.calls[0], target.numerics);
    EXPECT_THAT(oracle.judge(0, oracle.expected(0), 1).rejected, IsEmpty());
  }
}

TEST(Cast, MayNotRoundToF32OnTheWay) {
  // In f32 this is a tie, which then goes down.
  constexpr long double kPastATie = 0x1p30L + 0x1p22L + 1;
  const Target target("cast", DType::i32, DType::bf16);
  const Call call{.attributes = {{{0}}},
                  .inputs = {dense_operand({1}, Elements(DType::i32, {kPastATie}))},
                  .outputs = {dense_operand(DType::bf16, {1})}};
  Oracle oracle(*target.op, call, target.numerics);
  EXPECT_THAT(oracle.judge(0, Elements(DType::bf16, {0x1p30L + 0x1p23L})).rejected, IsEmpty());
  EXPECT_THAT(oracle.judge(0, Elements(DType::bf16, {0x1p30L})).rejected, ElementsAre(0));
}

/// The parameter is the number of rows. With few the oracle splits them, and with more it
/// transposes.
class WideProduct : public testing::TestWithParam<int64_t> {};
INSTANTIATE_TEST_SUITE_P(, WideProduct, testing::Values(3, 9));

TEST_P(WideProduct, IsJudgedElementByElement) {
  constexpr int64_t kLength = 35;
  constexpr int64_t kColumns = 2101;
  Choices choices(1);
  const int64_t rows = GetParam();
  for (const DType dtype : {DType::f32, DType::i32, DType::f64}) {
    const auto draw = [&](const Shape& shape) {
      Elements values(dtype, shape.product());
      for (int64_t i = 0; i < values.size(); ++i) values.set(i, choices.between(-9, 9));
      return dense_operand(shape, values);
    };
    // A convolution with one tap is a product with an addend.
    const Call call{
        .attributes = {{{1}}, {{1, 1}}, {{1, 1}}, {{0, 0, 0, 0}}},
        .inputs = {draw({2, kLength, 1, kColumns}), draw({rows, kLength, 1, 1}), draw({rows})},
        .outputs = {dense_operand(dtype, {2, rows, 1, kColumns})}};
    Elements y(dtype, call.outputs[0].size());
    for (int64_t i = 0; const Index& at : indices(call.outputs[0].shape)) {
      long double sum = call.inputs[2].values.value(at[1]);
      for (int64_t t = 0; t < kLength; ++t) {
        sum += call.inputs[0].values.value((at[0] * kLength + t) * kColumns + at[3]) *
               call.inputs[1].values.value(at[1] * kLength + t);
      }
      y.set(i++, sum);
    }
    const Target target("conv2d", dtype);
    Oracle oracle(*target.op, call, target.numerics);
    EXPECT_TRUE(oracle.expected(0) == y);
    const int64_t wrong = choices.below(y.size());
    y.set(wrong, y.value(wrong) + 1);
    EXPECT_THAT(oracle.judge(0, y).rejected, ElementsAre(wrong));
  }
}

TEST(Closeness, GrowsFromTheReferenceToTheEndOfTheInterval) {
  const Target target("reduce_sum", DType::f32);
  Elements terms(DType::f32, 1000);
  for (int64_t i = 0; i < terms.size(); ++i) terms.set(i, 1 / (i + 3.0L));
  const Call call{.attributes = {{{0}}, {{0}}},
                  .inputs = {dense_operand({terms.size()}, terms)},
                  .outputs = {dense_operand(DType::f32, {})}};
  Oracle oracle(*target.op, call, target.numerics);
  const Acceptance passing = oracle.acceptance(0, 0);
  for (const double share : {0.0, 0.25, -0.5, 1.0}) {
    const long double value = passing.reference + share * (passing.high - passing.reference);
    EXPECT_NEAR(oracle.closeness(0, Elements(DType::f32, {value})), std::fabs(share), 0.01);
  }
}

INSTANTIATE_TEST_SUITE_P(, Screen,
                         testing::Values("add", "div", "sqrt", "exp", "log", "tanh", "sigmoid",
                                         "gelu", "softplus", "elu", "hardswish", "swiglu", "geglu",
                                         "softmax", "log_softmax", "logsumexp", "layer_norm",
                                         "rms_norm", "reduce_sum", "cumsum", "matmul", "gemm",
                                         "conv2d", "avg_pool2d", "attention", "rope", "rope_at",
                                         "rsqrt", "reciprocal", "expm1", "log1p", "silu",
                                         "reduce_mean", "max_pool2d"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace opfuzz
