// The fixed-point schemes against gemmlowp's own functions.

#include <gemmlowp/fixedpoint/fixedpoint.h>
#include <gmock/gmock.h>
#include <opfuzz/oracles/oracle.h>

#include <cmath>
#include <random>

#include "model/profile.h"

namespace opfuzz {
namespace {

constexpr int kTotals = 256;

int32_t by_gemmlowp(int32_t total, float multiplier) {
  int exponent = 0;
  const auto fraction = static_cast<int32_t>(std::ldexp(std::frexp(multiplier, &exponent), 31));
  const int32_t high =
      gemmlowp::SaturatingRoundingDoublingHighMul(total * (1 << std::max(exponent, 0)), fraction);
  return std::clamp(gemmlowp::RoundingDivideByPOT(high, std::max(-exponent, 0)), -128, 127);
}

Operand filled(DType dtype, const Shape& shape, long double value) {
  Elements values(dtype, shape.product());
  values.fill_bits(encode(dtype, value));
  return dense_operand(shape, values);
}

/// A qlinear_gemm of zeros, whose totals are therefore its bias.
Call scaling_of(const Elements& totals, float multiplier) {
  const Operand zero = filled(DType::i8, {}, 0);
  const Operand one = filled(DType::f32, {}, 1);
  return {.attributes = {{.real = -HUGE_VAL}, {.real = HUGE_VAL}},
          .inputs = {filled(DType::i8, {1, 1}, 0), one, zero, filled(DType::i8, {kTotals, 1}, 0),
                     filled(DType::f32, {}, multiplier), zero, one, zero,
                     dense_operand({kTotals}, totals)},
          .outputs = {dense_operand(DType::i8, {1, kTotals})}};
}

class Gemmlowp : public testing::Test {
 protected:
  /// Counts gemmlowp's results that are rejected. Returns the share that are the only ones to pass.
  double share_pinned(const char* scheme, const std::vector<float>& multipliers) {
    const Numerics numerics = parse_numerics(std::string("requantize = '") + scheme + "'");
    int64_t pinned = 0;
    for (const float multiplier : multipliers) {
      const Elements totals = totals_for(multiplier);
      const Call call = scaling_of(totals, multiplier);
      Oracle oracle(find_operator("qlinear_gemm"), call, numerics);
      Elements results(DType::i8, kTotals);
      for (int i = 0; i < kTotals; ++i) {
        const int32_t result = by_gemmlowp(static_cast<int32_t>(totals.value(i)), multiplier);
        results.set_bits(i, encode(DType::i8, result));
        const Acceptance accepted = oracle.acceptance(0, i);
        pinned += accepted.low == result && accepted.high == result ? 1 : 0;
      }
      rejected += std::ssize(oracle.judge(0, results).rejected);
    }
    return static_cast<double>(pinned) / static_cast<double>(kTotals * multipliers.size());
  }

  std::vector<float> drawn_between(int low_exponent, int high_exponent) {
    std::uniform_real_distribution<double> exponent(low_exponent, high_exponent);
    std::vector<float> multipliers(200);
    for (float& each : multipliers) each = static_cast<float>(std::exp2(exponent(random_)));
    return multipliers;
  }

  static std::vector<float> powers_of_two() {
    std::vector<float> multipliers;
    for (int exponent = -23; exponent <= 6; ++exponent)
      multipliers.push_back(std::ldexp(1.0F, exponent));
    return multipliers;
  }

  int64_t rejected = 0;

 private:
  /// Each is at or beside a tie, where the schemes differ.
  Elements totals_for(float multiplier) {
    std::uniform_int_distribution<int> level(-130, 130);
    std::uniform_int_distribution<int> nudge(-2, 2);
    Elements totals(DType::i32, kTotals);
    for (int i = 0; i < kTotals; ++i) {
      const double tie = std::round((level(random_) + 0.5) / multiplier);
      totals.set_bits(i, encode(DType::i32, tie + nudge(random_)));
    }
    return totals;
  }

  std::mt19937 random_;
};

TEST_F(Gemmlowp, IsAllThatRoundingTwiceAcceptsForAnExactMultiplier) {
  EXPECT_EQ(share_pinned("fixed_twice", powers_of_two()), 1);
  EXPECT_EQ(rejected, 0);
}

// Here a kernel's multiplier may be a few roundings off, which matters for totals of many bits.
TEST_F(Gemmlowp, PassesUnderRoundingTwiceForAnyMultiplier) {
  EXPECT_GT(share_pinned("fixed_twice", drawn_between(-10, 6)), 0.98);
  share_pinned("fixed_twice", drawn_between(-23, -10));
  EXPECT_EQ(rejected, 0);
}

// From a half up, the high product is gemmlowp's only rounding.
TEST_F(Gemmlowp, PassesUnderRoundingOnceOnlyWhereItHasNoShift) {
  EXPECT_GT(share_pinned("fixed_once", drawn_between(-1, 6)), 0.98);
  EXPECT_EQ(rejected, 0);
  share_pinned("fixed_once", drawn_between(-6, -1));
  EXPECT_GT(rejected, 0);
}

}  // namespace
}  // namespace opfuzz
