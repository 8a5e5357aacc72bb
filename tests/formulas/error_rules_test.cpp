// Each error rule, as inputs and the interval that its derivation gives. Results are f64 and the
// arithmetic is f32, so that the store's rounding does not hide the rule.

#include <gmock/gmock.h>
#include <opfuzz/core/value_movement.h>
#include <opfuzz/operators/building_blocks.h>

#include "one_call.h"

namespace opfuzz::test {
namespace {

using Numbers = std::vector<long double>;

constexpr long double kU = 0x1p-24;      ///< Half a ULP of f32, relatively.
constexpr long double kU16 = 0x1p-11;    ///< The same of f16.
constexpr long double kStep = 0x1p-149;  ///< The smallest f32.
constexpr long double kMax = 0x1.fffffep127;
constexpr long double kInfinity = HUGE_VAL;
/// No sum of these is exact, since it has 24 significant bits.
constexpr long double kOdd = 1 + 0x1p-23;

struct Row {
  const char* what;
  FormulaOfTwo formula;
  Numbers a;
  Numbers b;
  long double exact;
  long double below;  ///< How far the interval reaches on each side.
  long double above;
  std::string profile;
};

Elements f32s(const Numbers& numbers) {
  Elements values(DType::f32, std::ssize(numbers));
  for (int64_t i = 0; const long double number : numbers) values.set(i++, number);
  return values;
}

/// The verdict widens each error by 2^-8 of itself, for its own rounding.
void expect_reach(long double got, long double derived) {
  if (derived == 0 || std::isinf(derived)) {
    EXPECT_EQ(got, derived);
  } else {
    EXPECT_THAT(static_cast<double>(got / derived),
                testing::AllOf(testing::Ge(1 - 1e-6), testing::Le(1.01)));
  }
}

void check_rows(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.what);
    OneCall one(row.formula, f32s(row.a), f32s(row.b), DType::f64, row.profile);
    one.numerics.compute = one.numerics.compute_dtype(false);
    one.numerics.accumulate = one.numerics.accumulate_dtype(false);
    const auto [low, high] = one.range();
    expect_reach(row.exact - low, row.below);
    expect_reach(high - row.exact, row.above);
  }
}

TEST(ErrorRules, OfOneRounding) {
  check_rows({
      {"to nearest", FORMULA(a * b), {3}, {5}, 15, 15 * kU, 15 * kU},
      {"either way", FORMULA(a * b), {3}, {5}, 15, 30 * kU, 30 * kU, "rounding = 'any'"},
      {"in f16", FORMULA(a + b), {3}, {5}, 8, 8 * kU16, 8 * kU16, "compute = 'f16'"},
      {"two in a row", FORMULA(a * b * b), {3}, {5}, 75, 150 * kU, 150 * kU},
      {"a product of three", FORMULA(product(a, b, b)), {3}, {5}, 75, 150 * kU, 150 * kU},
      {"a division, by the reciprocal", FORMULA(a / b), {3}, {4}, 0.75, 1.5 * kU, 1.5 * kU},
      {"a constant that f32 lacks", FORMULA(select(a, 0.1, b)), {1}, {0}, 0.1, 0.1 * kU, 0.1 * kU},
      {"an input that f16 lacks", FORMULA(-a), {kOdd}, {0}, -kOdd, kU16, kU16, "compute = 'f16'"},
      {"an input that f16 holds", FORMULA(-a), {3}, {0}, -3, 0, 0, "compute = 'f16'"},
      {"stored_as", FORMULA(stored_as(DType::f16, a)), {kOdd}, {0}, kOdd, kU16, kU16},
      {"further roundings", FORMULA(allow(a, {.roundings = 5})), {2}, {0}, 2, 10 * kU, 10 * kU},
  });
}

TEST(ErrorRules, AtTheEndsOfTheRange) {
  check_rows({
      {"a subnormal", FORMULA(a * b), {8 * kStep}, {0.5}, 4 * kStep, kStep / 2, kStep / 2},
      {"far below the smallest",
       FORMULA(a * b),
       {kStep},
       {0x1p-9},
       kStep / 512,
       kStep / 512,
       kStep / 512},
      {"a flush",
       FORMULA(a * b),
       {0x1p-126},
       {0.5},
       0x1p-127,
       0x1p-127,
       kStep / 2 + 0x1p-127 * kU,
       "flush_subnormals = ['f32']"},
      {"an overflow", FORMULA(a * b), {kMax}, {2}, 2 * kMax, 2 * kMax * kU, kInfinity},
      {"one that stops at the largest",
       FORMULA(a * b),
       {kMax},
       {2},
       2 * kMax,
       kMax,
       kInfinity,
       "rounding = 'any'"},
  });
}

TEST(ErrorRules, OfRemaindersAndAngles) {
  const long double angle = std::atan2(3.0L, -4.0L);
  check_rows({
      {"a remainder is exact", FORMULA(fmod(a, b)), {0x1p100}, {3}, 1, 0, 0},
      {"it hands on its dividend's error",
       FORMULA(fmod(a * b, b + 1)),
       {3},
       {5},
       3,
       27 * kU,
       27 * kU},
      {"beside a multiple, it may be either end", FORMULA(fmod(a * b, b)), {3}, {5}, 0, 0, 5},
      {"an angle", FORMULA(atan2(a, b)), {3}, {-4}, angle, 8 * angle * kU, 8 * angle * kU},
      {"across the cut",
       FORMULA(atan2(a - a, b)),
       {3},
       {-4},
       std::acos(-1.0L),
       2 * std::acos(-1.0L),
       8 * std::acos(-1.0L) * kU},
  });
}

TEST(ErrorRules, OfFunctions) {
  const long double e = std::exp(1.0L);
  check_rows({
      {"sqrt rounds correctly", FORMULA(sqrt(a)), {9}, {0}, 3, 3 * kU, 3 * kU},
      {"4 ULP", FORMULA(exp(a)), {1}, {0}, e, 8 * kU * e, 8 * kU * e},
      {"declared ULP",
       FORMULA(exp(a)),
       {1},
       {0},
       e,
       20 * kU * e,
       20 * kU * e,
       "functions.exp = { ulp = 7, ulp_per_x = 3 }"},
      {"an absolute error", FORMULA(log(a)), {1}, {0}, 0, 1e-3, 1e-3, "functions.log.abs = 1e-3"},
      {"the argument's error", FORMULA(exp(a * b)), {0.5}, {2}, e, 9 * kU * e, 9 * kU * e},
      {"further calls", FORMULA(allow(a, {.calls = 2})), {1}, {0}, 1, 16 * kU, 16 * kU},
      {"an operator's own",
       FORMULA(declared("sigmoid", a)),
       {1},
       {0},
       1,
       6 * kU,
       6 * kU,
       "functions.sigmoid.ulp = 3"},
      {"an operator's own, where its argument is in range",
       FORMULA(declared("sigmoid", a, b)),
       {1},
       {-80},
       1,
       1e-3,
       1e-3,
       "functions.sigmoid = { ulp = 0, abs = 1e-3, abs_range = [-88, -70] }"},
      {"an operator's own, where only its result is",
       FORMULA(declared("sigmoid", a, b)),
       {-80},
       {1},
       -80,
       80 * kU,
       80 * kU,
       "functions.sigmoid = { ulp = 0, abs = 1e-3, abs_range = [-88, -70] }"},
  });
}

TEST(ErrorRules, OfSums) {
  const Numbers odd{kOdd, -kOdd, kOdd, kOdd};
  const Numbers many(64, kOdd);
  const long double directed = 64 * 2 * kU16;
  check_rows({
      {"n u of the magnitudes", FORMULA(sum(a, {0})), odd, {0}, 2 * kOdd, 16 * kU, 16 * kU},
      {"zeros do not count",
       FORMULA(sum(a, {0})),
       {kOdd, 0, 0, kOdd},
       {0},
       2 * kOdd,
       4 * kU,
       4 * kU},
      {"every order is exact", FORMULA(sum(a, {0})), {0x1p22, -3, 0.5}, {0}, 0x1p22 - 2.5, 0, 0},
      {"one bit more, and it is not",
       FORMULA(sum(a, {0})),
       {0x1p23, -3, 0.5},
       {0},
       0x1p23 - 2.5,
       1.5,
       1.5},
      {"in f16",
       FORMULA(sum(a, {0})),
       odd,
       {0},
       2 * kOdd,
       16 * kU16,
       16 * kU16,
       "accumulate = 'f16'"},
      {"directed errors compound",
       FORMULA(sum(a, {0})),
       many,
       {0},
       64 * kOdd,
       64 * directed * (1 + directed),
       64 * directed * (1 + directed),
       "accumulate = 'f16'\nrounding = 'any'"},
      {"a running sum", FORMULA(slice(cumsum(a, 0), 0, {2, 1, 1})), odd, {0}, kOdd, 9 * kU, 9 * kU},
      {"a mean", FORMULA(mean(a, {0})), odd, {0}, kOdd / 2, 5.5 * kU, 5.5 * kU},
      {"a mean of an exact sum", FORMULA(mean(a, {0})), {4, 0, 0, 0}, {0}, 1, 3 * kU, 3 * kU},

      {"a mean that cancels exactly", FORMULA(mean(a, {0})), {3, -3, 1, -1}, {0}, 0, 0, 0},
      {"a running mean counts zeros",
       FORMULA(mean(a, {0})),
       {4, 0, 0, 0},
       {0},
       1,
       7 * kU,
       7 * kU,
       "means = 'running'"},
      // One term to a block, twice six levels, and an addend.
      {"a pairwise sum",
       FORMULA(sum(a, {0})),
       many,
       {0},
       64 * kOdd,
       14 * 64 * kU,
       14 * 64 * kU,
       "sum_order = 'pairwise'"},
      // Sixteen to a lane, twice three to join the lanes and a tail, and an addend.
      {"a sum in lanes",
       FORMULA(sum(a, {0})),
       many,
       {0},
       64 * kOdd,
       23 * 64 * kU,
       23 * 64 * kU,
       "sum_order = { lanes = 4 }"},
      {"a softmax's sum over zeros and masks",
       FORMULA(SoftmaxParts(a, {0}).total),
       {0, -kInfinity, 0, -1e4, 0},
       {0},
       3,
       0,
       0},
      // For each of the two: exp, an addition, and a rescaling by another exp.
      {"that sum counts only live terms",
       FORMULA(SoftmaxParts(a, {0}).total),
       {5, -kInfinity, 5, -1e4},
       {0},
       2,
       56 * kU,
       56 * kU},
      {"split operands",
       FORMULA(matmul(a, b)),
       {1 + 0x1p-12},
       {1},
       1 + 0x1p-12,
       28 * kU,
       28 * kU,
       "matmul_inputs = 'tf32x3'"},
      {"a contraction", FORMULA(matmul(a, b)), odd, {1, 1, 1, 1}, 2 * kOdd, 20 * kU, 20 * kU},
      {"an exact contraction", FORMULA(matmul(a, b)), {1, 2, 3}, {4, -5, 6}, 12, 0, 0},
      {"operands cut to tf32",
       FORMULA(matmul(a, b)),
       {1 + 0x1p-12},
       {1},
       1 + 0x1p-12,
       0x1p-12 + 2 * kU,
       26 * kU,
       "matmul_inputs = 'tf32'"},
  });
}

TEST(ErrorRules, OfTheStore) {
  const auto stored = [](long double x, DType dtype, const char* profile = "") {
    return OneCall(FORMULA(a + b), f32s({x}), f32s({0x1p-30}), dtype, profile).range();
  };
  EXPECT_EQ(stored(2049.5, DType::f16), Range(2050, 2050));
  // Rounded to f32 first, this is a tie, which then goes to even.
  EXPECT_EQ(stored(2049, DType::f16), Range(2048, 2050));
  EXPECT_EQ(stored(2049.5, DType::f16, "rounding = 'any'"), Range(2048, 2050));
  EXPECT_EQ(stored(65519, DType::f16), Range(65504, 65504));
  EXPECT_EQ(stored(65521, DType::f16), Range(kInfinity, kInfinity));
  EXPECT_EQ(stored(0x1p-15, DType::f16, "flush_subnormals = ['f16']"), Range(0, 0x1p-15));
  EXPECT_EQ(stored(2, DType::f32, "atol = 0.5\nrtol = 0.25"), Range(1, 3));
}

TEST(ErrorRules, LeaveALoneDivisionByAPowerOfTwoExact) {
  const auto halved = [](const FormulaOfTwo& formula) {
    return OneCall(formula, f32s({5}), f32s({2}), DType::f32).range();
  };
  EXPECT_EQ(halved(FORMULA(round(lone_quotient(a, b)))), Range(2, 2));
  EXPECT_EQ(halved(FORMULA(round(a / b))), Range(2, 3));
}

TEST(ErrorRules, ChargeAMeanOfExactSquaresOnlyForItsDivision) {
  const auto [low, high] =
      OneCall(FORMULA(mean(square(a), {0})), f32s(Numbers(4100, -1)), f32s({0}), DType::f32)
          .range();
  EXPECT_EQ(low, 1 - 3 * kU);
  EXPECT_EQ(high, 1 + 4 * kU);
}

TEST(ErrorRules, LetTheHighPartsOfASplitProductOverflow) {
  const auto may_overflow = [](long double x, const char* profile) {
    return OneCall(FORMULA(matmul(a, b)), f32s({x}), f32s({7.0449084e+37F}), DType::f32, profile)
        .acceptance()
        .admits(kInfinity);
  };
  EXPECT_TRUE(may_overflow(4.8286133F, "matmul_inputs = 'bf16x3'"));
  EXPECT_FALSE(may_overflow(4.7F, "matmul_inputs = 'bf16x3'"));
  EXPECT_FALSE(may_overflow(4.8286133F, ""));
}

TEST(ErrorRules, LeaveOutTheLowPartsProductForASubnormalOperandToo) {
  // Half of tf32's step splits into a step and minus a step, so only the low parts' product is
  // left.
  const Acceptance accepted = OneCall(FORMULA(matmul(a, b)), f32s({31694848}), f32s({0x1p-137}),
                                      DType::f32, "matmul_inputs = 'tf32x3'")
                                  .acceptance();
  EXPECT_TRUE(accepted.admits(-0x1p-123));
  EXPECT_FALSE(accepted.admits(-0x1p-118));
}

TEST(ErrorRules, KeepTheFiniteRangeOfASumThatMayOverflow) {
  const Acceptance accepted =
      OneCall(FORMULA(sum(a, {0})), f32s({0x3p126, 0x3p126, -0x3p126}), f32s({0}), DType::f32)
          .acceptance();
  EXPECT_TRUE(accepted.admits(0x3p126) && accepted.admits(kInfinity));
  EXPECT_FALSE(accepted.admits(0x2p126) || accepted.admits(-kInfinity) || accepted.nan);
}

}  // namespace
}  // namespace opfuzz::test
