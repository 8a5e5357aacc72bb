// Formulas on integers, and on integers and reals together.

#include <gmock/gmock.h>
#include <opfuzz/operators/define.h>

#include "generators/case.h"
#include "one_call.h"

OPFUZZ_OPERATOR(referenced_difference, "a[n], b[n] -> y[n]") {
  op.types = kSignedIntegers;
  const auto subtract = [](Tensor<const double> a, Tensor<const double> b, Tensor<double> y) {
    for (int64_t i = 0; i < y.size(); ++i) y[i] = a[i] - b[i];
  };
  op.reference(subtract, {});
}

OPFUZZ_OPERATOR(referenced_identity, "x[n] -> y[n]") {
  op.types = kIntegers;
  op.reference(
      [](Tensor<const double> x, Tensor<double> y) { std::copy_n(x.data(), x.size(), y.data()); },
      {});
}

OPFUZZ_OPERATOR(rescale, "x[n] -> y", (Real, scale, real({0.25F, 2}, 0.01F, 1))) {
  op.types = kIntegers;
  op.formula([](const Value& x, const auto& attrs) { return round(x * attrs.scale); });
}

OPFUZZ_OPERATOR(referenced_lookup, "x[n], at[n]: i64 -> y[n]") {
  op.reference([](Tensor<const double>, Tensor<const double>, Tensor<double>) {}, {});
}

namespace opfuzz::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Numbers = std::initializer_list<long double>;

Elements i8s(Numbers values) { return {DType::i8, values}; }
Elements i32s(Numbers values) { return {DType::i32, values}; }
Elements i64s(Numbers values) { return {DType::i64, values}; }
Elements f32s(Numbers values) { return {DType::f32, values}; }

/// Checks a kernel on generated cases. It must pass, mostly bounded, and fail if it is off by 2^-7.
template <class Kernel>
void check_kernel(const char* op, DType dtype, const Kernel& kernel) {
  SCOPED_TRACE(name_of(dtype));
  const Target target(op, dtype);
  CaseGenerator generator(target, {.max = 200});
  int64_t elements = 0;
  int64_t bounded = 0;
  int64_t caught = 0;
  for (int64_t index = 0; index < 200; ++index) {
    const Call& call = generator.generate(0, index).calls[0];
    Elements y(dtype, call.outputs[0].size());
    for (int64_t i = 0; i < y.size(); ++i) y.set_bits(i, kernel(call, i));
    Oracle oracle(*target.op, call, target.numerics);
    const Judgement judgement = oracle.judge(0, y);
    ASSERT_THAT(judgement.rejected, IsEmpty()) << "case " << index;
    elements += judgement.elements;
    bounded += judgement.bounded;
    for (int64_t i = 0; i < y.size(); ++i) {
      const long double value = y.value(i);
      const long double error = 2 + std::fabs(value) / 128;
      y.set(i, value > 0 ? value - error : value + error);
    }
    caught += std::ssize(oracle.judge(0, y).rejected);
  }
  EXPECT_GE(bounded, 0.85 * static_cast<double>(elements));
  EXPECT_GE(caught, 0.85 * static_cast<double>(elements));
}

TEST(PlainReference, JudgesIntegers) {
  for (const DType dtype : kIntegers)
    check_kernel("referenced_identity", dtype,
                 [](const Call& call, int64_t i) { return call.inputs[0].values.bits(i); });
  for (const DType dtype : kSignedIntegers) {
    check_kernel("referenced_difference", dtype, [](const Call& call, int64_t i) {
      return call.inputs[0].values.bits(i) - call.inputs[1].values.bits(i);
    });
  }
}

TEST(PlainReference, DemandsNothingOfIntegersThatDoublesRound) {
  const Target target("referenced_difference", DType::i64);
  const Call call{
      .inputs = {dense_operand({1}, i64s({0x1p60L + 1})), dense_operand({1}, i64s({0x1p60L}))},
      .outputs = {dense_operand(DType::i64, {1})}};
  EXPECT_THAT(Oracle(*target.op, call, target.numerics).judge(0, i64s({1})).rejected, IsEmpty());
}

TEST(PlainReference, LeavesTheCasesOfOtherOperatorsAsTheyAre) {
  EXPECT_TRUE(find_operator("referenced_difference").adjust_values);
  EXPECT_FALSE(find_operator("referenced_lookup").adjust_values);
}

TEST(RealAttribute, ScalesIntegers) {
  for (const DType dtype : kIntegers) {
    check_kernel("rescale", dtype, [dtype](const Call& call, int64_t i) {
      const auto x = static_cast<float>(call.inputs[0].values.value(i));
      return encode(dtype, std::nearbyint(x * static_cast<float>(call.attributes[0].real)));
    });
  }
}

struct Row {
  const char* what;
  FormulaOfTwo formula;
  Elements a;
  Elements b;
  DType result;
  Range passing;
};

void check_rows(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.what);
    const OneCall one(row.formula, row.a, row.b, row.result);
    EXPECT_EQ(one.range(), row.passing);
    if (row.passing == kAnything) continue;
    Oracle oracle(one.op, one.call, one.numerics);
    for (const long double end : {row.passing.first, row.passing.second})
      EXPECT_THAT(oracle.judge(0, Elements(row.result, {end})).rejected, IsEmpty());
  }
}

constexpr DType kI8 = DType::i8;
constexpr DType kI32 = DType::i32;
constexpr DType kI64 = DType::i64;
constexpr DType kF16 = DType::f16;
constexpr DType kF32 = DType::f32;

TEST(IntegerCall, MayUseReals) {
  check_rows({
      {"a fraction", FORMULA(round(a * 0.25)), i32s({4}), i32s({0}), kI32, {1, 1}},
      {"a function", FORMULA(round(sqrt(a))), i32s({80}), i32s({0}), kI32, {9, 9}},
      {"a mean", FORMULA(round(mean(a, {0}))), i32s({1, 2, 5}), i32s({0}), kI32, {3, 3}},
      {"the store truncates", FORMULA(a * 0.25), i32s({-7}), i32s({0}), kI32, {-1, -1}},
      {"a real that does not fit", FORMULA(round(a * 2.0)), i8s({100}), i8s({0}), kI8, kAnything},
      {"integers still divide", FORMULA(a / b * 2.25), i32s({7}), i32s({2}), kI32, {6, 6}},
      {"a whole bound",
       FORMULA(minimum(a, 1e18) + b),
       i64s({0x1p55L + 1}),
       i64s({2}),
       kI64,
       {0x1p55L + 3, 0x1p55L + 3}},
      {"an extreme beyond the result's type",
       FORMULA(max(a - 300, {0}) + 300),
       i8s({1, 5}),
       i8s({0}),
       kI8,
       {5, 5}},
  });
}

TEST(IntegerCall, HasTheLatitudeOfFloats) {
  check_rows({
      {"any_of",
       FORMULA(any_of(shift_right(a, 1), (a + 1) / 2)),
       i32s({7}),
       i32s({0}),
       kI32,
       {3, 4}},
      {"any_of, then wrapped",
       FORMULA(any_of(a, a + 1) + b),
       i8s({100}),
       i8s({100}),
       kI8,
       {-56, -55}},
      {"any_of, across the wrap",
       FORMULA(any_of(a, a + 1)),
       i8s({127}),
       i8s({0}),
       kI8,
       {-128, 127}},
      {"stored_as an integer",
       FORMULA(stored_as(kI8, a + b) / 2),
       i32s({100}),
       i32s({100}),
       kI32,
       {-28, 100}},
      {"stored_as, and it fits",
       FORMULA(stored_as(kI8, a + b)),
       i32s({1}),
       i32s({2}),
       kI32,
       {3, 3}},
      {"stored_as a float",
       FORMULA(stored_as(kF16, a)),
       i32s({2049}),
       i32s({0}),
       kI32,
       {2048, 2050}},
      {"unspecified",
       FORMULA(select(b, a / b, unspecified(a))),
       i8s({7}),
       i8s({0}),
       kI8,
       {-128, 127}},
      {"specified", FORMULA(select(b, a / b, unspecified(a))), i8s({7}), i8s({2}), kI8, {3, 3}},
  });
}

TEST(Integers, ShiftAndSaturate) {
  check_rows({
      {"right rounds down", FORMULA(shift_right(a, b)), i32s({-5}), i32s({1}), kI32, {-3, -3}},
      {"right, all the way", FORMULA(shift_right(a, 64)), i32s({-5}), i32s({0}), kI32, {-1, -1}},
      {"left wraps at the store", FORMULA(shift_left(a, 7)), i8s({3}), i8s({0}), kI8, {-128, -128}},
      {"left, all the way", FORMULA(shift_left(a, b)), i64s({3}), i64s({64}), kI64, {0, 0}},
      {"a negative count", FORMULA(shift_left(a, b)), i32s({12}), i32s({-2}), kI32, {3, 3}},
      {"steps have 64 bits",
       FORMULA(shift_right(a * b, 31)),
       i32s({0x1p30L}),
       i32s({6}),
       kI32,
       {3, 3}},
      {"a cast wraps", FORMULA(cast(DType::u8, a + b)), i32s({200}), i32s({100}), kI32, {44, 44}},
      {"a sum saturates", FORMULA(saturate(kI8, a + b)), i8s({100}), i8s({100}), kI8, {127, 127}},
      {"i64 holds all",
       FORMULA(saturate(kI64, a)),
       i64s({INT64_MAX}),
       i64s({0}),
       kI64,
       {INT64_MAX, INT64_MAX}},
      {"a real saturates",
       FORMULA(saturate(kI32, a)),
       f32s({3e9}),
       f32s({0}),
       kI32,
       {INT32_MAX, INT32_MAX}},
      {"a cast does not",
       FORMULA(cast(kI32, a)),
       f32s({3e9}),
       f32s({0}),
       kI32,
       {INT32_MIN, INT32_MAX}},
      {"NaN is any integer", FORMULA(saturate(kI8, a)), f32s({NAN}), f32s({0}), kI32, {-128, 127}},
      {"a float saturates",
       FORMULA(saturate(kF16, a)),
       f32s({1e6}),
       f32s({0}),
       kF32,
       {65504, 65504}},
  });
}

TEST(MixedCall, ConvertsWhereItIsTold) {
  check_rows({
      {"a cast after an exact sum",
       FORMULA(cast(kF32, sum(a, {0})) * b),
       i32s({0x1p30L + 1, -0x1p30L}),
       f32s({0.5}),
       kF32,
       {0.5, 0.5}},
      {"integers wrap beside a float",
       FORMULA(a * a + cast(kI32, b)),
       i32s({0x1p16L + 1}),
       f32s({1.5}),
       kI32,
       {0x1p17L + 2, 0x1p17L + 2}},
      {"a true division", FORMULA(round(a / 4 + b)), i32s({7}), f32s({0}), kI32, {2, 2}},
      {"a quotient", FORMULA(quotient(a, 4) + b), i32s({7}), f32s({0}), kF32, {1, 1}},
      {"a tie goes either way",
       FORMULA(shift_left(cast(kI32, round(a * b)), 4)),
       f32s({5}),
       f32s({0.5}),
       kI32,
       {32, 48}},
      {"a product of such integers",
       FORMULA(matmul(cast(kI8, round(a * 0.5)), cast(kI8, b))),
       f32s({5, 8}),
       f32s({10, 1}),
       kI32,
       {24, 34}},
      {"a rounding that must happen",
       FORMULA(cast(kF16, a) * b),
       f32s({2049.5}),
       f32s({1}),
       kF32,
       {2050, 2050}},
  });
  // With no cast, a kernel may convert the terms, and so lose the 1.
  EXPECT_TRUE(OneCall(FORMULA(sum(a, {0}) * b), i32s({0x1p30L + 1, -0x1p30L}), f32s({0.5}), kF32)
                  .acceptance()
                  .admits(0));
  const Acceptance may_round =
      OneCall(FORMULA(stored_as(kF16, a) * b), f32s({2049.5}), f32s({1}), kF32).acceptance();
  EXPECT_TRUE(may_round.admits(2049.5) && may_round.admits(2050));
}

TEST(MixedCall, TracesAResultThroughItsExactPart) {
  const OneCall one(FORMULA(cast(kF32, shift_right(a, 1)) * b), i32s({1, 2, 3}), f32s({1}), kF32);
  EXPECT_THAT(Oracle(one.op, one.call, one.numerics).sources(0, 2, 4),
              ElementsAre(Source{0, 2}, Source{1, 0}));
}

TEST(FormulaError, NamesItsOperator) {
  EXPECT_THAT([] { OneCall(FORMULA(shift_left(a, 1)), f32s({1}), f32s({1}), kF32); },
              testing::ThrowsMessage<Error>(HasSubstr("operator 'mine': a shift")));
}

}  // namespace
}  // namespace opfuzz::test
