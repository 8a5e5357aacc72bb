// The 8- and 16-bit floats against MPFR.

#include <gmock/gmock.h>
#include <opfuzz/core/elements.h>
#include <opfuzz/generators/values.h>

#include <cmath>

#include "exact.h"

namespace opfuzz::test {
namespace {

bool same(long double a, long double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

class SmallFloats : public testing::TestWithParam<DType> {
 protected:
  /// What the bits mean, read field by field. An exponent of all ones is an ordinary one here.
  long double value_of_fields(uint64_t magnitude) const {
    const int fraction_bits = format.precision - 1;
    const auto exponent = static_cast<int>(magnitude >> fraction_bits);
    const uint64_t hidden = uint64_t{1} << fraction_bits;
    const uint64_t significand = magnitude % hidden + (exponent > 0 ? hidden : 0);
    return std::ldexp(format.step * static_cast<long double>(significand),
                      std::max(exponent - 1, 0));
  }

  /// Through `encode`, and through each constructor whose argument can hold the value.
  void check_rounding(long double value) const {
    long double wanted = Exact(value).rounded_to(format);
    if (wanted == 0 && !has_negative_zero(dtype)) wanted = 0;
    ASSERT_TRUE(same(rounded_to(dtype, value), wanted)) << std::hexfloat << value;
    visit_dtype(dtype, [&]<class T>(T) {
      const auto check = [&](auto narrow) {
        if (!same(narrow, value)) return;
        ASSERT_TRUE(same(static_cast<T>(narrow), wanted)) << std::hexfloat << value;
      };
      check(static_cast<double>(value));
      check(static_cast<float>(value));
      if (std::fabs(value) < 0x1p63L) check(static_cast<int64_t>(value));
    });
  }

  const DType dtype = GetParam();
  const Format format = format_of(dtype);
  const uint64_t sign = uint64_t{1} << (8 * size_of(dtype) - 1);
};

TEST_P(SmallFloats, DecodeEveryBitPattern) {
  for (uint64_t bits = 0; bits < 2 * sign; ++bits) {
    long double wanted = value_of_fields(bits % sign);
    if (bits == sign && !has_negative_zero(dtype)) wanted = NAN;
    if (wanted > format.max) {
      const bool is_first_past_max = value_of_fields(bits % sign - 1) == format.max;
      wanted = is_first_past_max && format.has_infinity ? HUGE_VALL : NAN;
    }
    ASSERT_TRUE(same(decode(dtype, bits), bits < sign ? wanted : -wanted)) << std::hex << bits;
    ASSERT_TRUE(std::isnan(wanted) || encode(dtype, decode(dtype, bits)) == bits) << bits;
  }
}

TEST_P(SmallFloats, RoundOnceAtAndAroundEveryMidpoint) {
  for (uint64_t bits = 0; value_of_fields(bits) <= format.max && !HasFailure(); ++bits) {
    const long double midpoint = (value_of_fields(bits) + value_of_fields(bits + 1)) / 2;
    const long double signed_midpoint = bits / 2 % 2 == 0 ? midpoint : -midpoint;
    check_rounding(midpoint);
    check_rounding(-midpoint);
    // The last bit of a float, a double and a long double.
    for (const int last_bit : {23, 52, 63}) {
      const long double nudge = std::ldexp(1.0L, std::ilogb(midpoint) - last_bit);
      check_rounding(signed_midpoint + nudge);
      check_rounding(signed_midpoint - nudge);
    }
  }
}

TEST_P(SmallFloats, RoundTheEdgesOfWiderTypes) {
  Choices choices(1);
  for (int batch = 0; batch < 300 && !HasFailure(); ++batch) {
    const Elements values =
        draw_values(choices, choices.pick({DType::f64, DType::f32, DType::i64}), 64);
    for (int64_t i = 0; i < values.size(); ++i) check_rounding(values.value(i));
  }
  for (const long double value : {0x1p-16000L, 0x1p16000L, HUGE_VALL, 0.0L}) {
    check_rounding(value);
    check_rounding(-value);
  }
}

INSTANTIATE_TEST_SUITE_P(, SmallFloats,
                         testing::Values(DType::f16, DType::bf16, DType::f8e4m3, DType::f8e5m2,
                                         DType::f8e4m3fnuz, DType::f8e5m2fnuz),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace opfuzz::test
