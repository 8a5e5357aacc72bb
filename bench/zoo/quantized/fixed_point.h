#pragma once

// Scaling by integer multipliers and shifts.

#include "levels.h"

namespace quantized {

/// The factor mantissa * 2^(exponent - 31).
struct Multiplier {
  int64_t mantissa = 0;
  int exponent = 0;
};

/// With a mantissa of `bits` bits. No 32-bit total tells factors beyond the limits apart.
inline Multiplier multiplier_of(double factor, int bits = 31) {
  if (factor < 0x1p-32) return {};
  int exponent = 0;
  const double fraction = std::frexp(std::min(factor, 0x1p29), &exponent);
  const int64_t mantissa = std::llround(std::ldexp(fraction, bits)) << (31 - bits);
  return mantissa >> 31 == 0 ? Multiplier{mantissa, exponent}
                             : Multiplier{mantissa / 2, exponent + 1};
}

inline int64_t shift_ties_up(int64_t value, int bits) {
  return bits == 0 ? value : ((value >> (bits - 1)) + 1) >> 1;
}

inline int64_t shift_ties_away(int64_t value, int bits) {
  return value < 0 ? -shift_ties_up(-value, bits) : shift_ties_up(value, bits);
}

/// The product of two Q31 numbers.
inline int64_t high_product(int64_t a, int64_t b) { return shift_ties_up(a * b, 31); }

inline int64_t scaled_once(int32_t total, Multiplier by) {
  return shift_ties_up(total * by.mantissa, 31 - by.exponent);
}

/// The first of two roundings. The left shift wraps, as in a 32-bit register.
inline int64_t scaled_by_mantissa(int32_t total, Multiplier by) {
  return high_product(static_cast<int32_t>(int64_t{total} << std::max(by.exponent, 0)),
                      by.mantissa);
}

inline int64_t scaled_twice(int32_t total, Multiplier by) {
  return shift_ties_away(scaled_by_mantissa(total, by), std::max(-by.exponent, 0));
}

/// The two factors of a sum, as integers with one shift.
struct SharedShift {
  /// `largest` gets a multiplier of `bits` bits.
  SharedShift(float a_factor, float b_factor, float largest, int bits = 21)
      : shift(std::clamp(bits - 1 - std::ilogb(largest), 0, 62)),
        a(whole(std::nearbyint(std::ldexp(a_factor, shift)))),
        b(whole(std::nearbyint(std::ldexp(b_factor, shift)))) {}

  int shift;
  int64_t a;
  int64_t b;
};

/// exp(-distance * scale) in Q31: a polynomial on the last quarter, and a factor for each bit
/// above.
inline int64_t fixed_exp(int distance, float scale) {
  constexpr int kQuarterBit = 24;
  const auto constant = [](double x) { return std::llround(std::exp(x) * 0x1p31); };
  if (distance == 0) return INT32_MAX;
  if (static_cast<float>(distance) * scale > 31) return 0;
  const int64_t argument = scaled_once(distance, multiplier_of(scale * 0x1p26));
  const int64_t x = (1 << 28) - ((argument % (1 << kQuarterBit)) << 5);
  int64_t series = 0;
  for (int order = 4; order > 0; --order)
    series = high_product(x, (int64_t{1} << 31) + series) / order;
  int64_t result = constant(-0.125) + high_product(constant(-0.125), series);
  for (int bit = 0; argument >> (kQuarterBit + bit) != 0; ++bit) {
    if ((argument >> (kQuarterBit + bit)) % 2 == 1)
      result = high_product(result, constant(-std::ldexp(0.25, bit)));
  }
  return std::min<int64_t>(result, INT32_MAX);
}

/// What a fixed-point softmax divides by: a sum of exponentials with 19 fraction bits.
struct SoftmaxSum {
  static int64_t term(int64_t exponential) { return shift_ties_away(exponential, 12); }

  explicit SoftmaxSum(uint64_t sum)
      : shift(static_cast<int>(std::bit_width(sum)) + 3),
        reciprocal(
            static_cast<int64_t>(std::bit_floor(sum) * 0x1p31 / std::max<uint64_t>(sum, 1))) {}

  int shift;  ///< From an exponential times the reciprocal, to steps of 1/256.
  int64_t reciprocal;
};

/// The only results that such a softmax gives.
inline constexpr const char* kFixedSoftmax = R"(
numerics.requantize = "fixed_twice"
inputs.y_scale.values = [0.00390625, 0.00390625]
inputs.y_zero_point.values = [-128, -128]
)";

}  // namespace quantized
