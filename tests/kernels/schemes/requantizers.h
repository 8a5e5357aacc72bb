#pragma once

// The ways in which runtimes turn a 32-bit total into a level, which is yet to be clamped.

#include <opfuzz/gtest.h>

#include "bench/zoo/quantized/fixed_point.h"

namespace schemes {

using namespace quantized;

/// The multiplier is a * b / y.
struct Scales {
  float a;
  float b;
  float y;

  float single() const { return a * b / y; }
  double wide() const { return double{a} * b / y; }
};

using Requantizer = int64_t (*)(int32_t total, Scales scales, int zero_point);
using Scheme = TableKernel<Requantizer>;

inline int64_t to_even(double steps) { return whole(std::nearbyint(steps)); }

inline int64_t product_first(int32_t total, Scales scales, int zero_point) {
  return to_even(static_cast<float>(total) * scales.single()) + zero_point;
}

inline int64_t ratio_first(int32_t total, Scales scales, int zero_point) {
  return to_even(static_cast<float>(total) * (scales.a * (scales.b / scales.y))) + zero_point;
}

inline int64_t by_reciprocal(int32_t total, Scales scales, int zero_point) {
  return to_even(static_cast<float>(total) * (scales.a * scales.b * (1 / scales.y))) + zero_point;
}

inline int64_t dequantizing(int32_t total, Scales scales, int zero_point) {
  return to_even(static_cast<float>(total) * scales.a * scales.b / scales.y) + zero_point;
}

/// Adding 1.5 * 2^23 leaves the rounded value in the low bits.
inline int64_t magic_bias(int32_t total, Scales scales, int zero_point) {
  constexpr float kMagic = 0x1.8p23F;
  const float steps = std::clamp(static_cast<float>(total) * scales.single(), -512.0F, 512.0F);
  return std::bit_cast<int32_t>(steps + kMagic) - (std::bit_cast<int32_t>(kMagic) - zero_point);
}

inline int64_t zero_point_first(int32_t total, Scales scales, int zero_point) {
  return to_even(static_cast<float>(total) * scales.single() + static_cast<float>(zero_point));
}

inline int64_t in_double(int32_t total, Scales scales, int zero_point) {
  return to_even(total * scales.wide()) + zero_point;
}

inline int64_t ties_away(int32_t total, Scales scales, int zero_point) {
  return whole(std::round(static_cast<float>(total) * scales.single())) + zero_point;
}

/// Rounds by adding a half and truncating.
inline int64_t adds_half(int32_t total, Scales scales, int zero_point) {
  const float steps = static_cast<float>(total) * scales.single();
  return whole(std::trunc(steps + std::copysign(0.5F, steps))) + zero_point;
}

inline int64_t rounds_once(int32_t total, Scales scales, int zero_point) {
  return scaled_once(total, multiplier_of(scales.wide())) + zero_point;
}

/// The mantissa of an f32 multiplier, as in XNNPACK's rndnu kernels.
inline int64_t rounds_once_24_bits(int32_t total, Scales scales, int zero_point) {
  return scaled_once(total, multiplier_of(scales.single(), 24)) + zero_point;
}

inline int64_t rounds_once_away(int32_t total, Scales scales, int zero_point) {
  const Multiplier by = multiplier_of(scales.single());
  return shift_ties_away(total * by.mantissa, 31 - by.exponent) + zero_point;
}

inline int64_t rounds_twice(int32_t total, Scales scales, int zero_point) {
  return scaled_twice(total, multiplier_of(scales.wide())) + zero_point;
}

/// As where the input's and the weights' scales are multiplied in f32 first.
inline int64_t rounds_twice_f32_product(int32_t total, Scales scales, int zero_point) {
  return rounds_twice(total, {scales.a * scales.b, 1, scales.y}, zero_point);
}

/// A table's row, which declares its scheme and takes a fused clamp.
template <class Function>
TableKernel<Function> row(const char* name, Function function,
                          const std::string& scheme = "float") {
  return {.name = name,
          .function = function,
          .declaration = "clamp = true\nnumerics.requantize = '" + scheme + "'\n"};
}

inline const Scheme kCommonSchemes[] = {row("float", product_first),
                                        row("fixed_twice", rounds_twice, "fixed_twice")};

}  // namespace schemes
