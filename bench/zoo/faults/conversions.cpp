// Casts and quantization.

#include <algorithm>
#include <cmath>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

constexpr const char* kTopExponent = "sgl-project/sglang/pull/40581";
constexpr const char* kHardwareTies = "tenstorrent/tt-metal/issues/56525";

Fault top_exponent("cast_f32_f8e4m3", "top_exponent", band, 1, kTopExponent);
Fault ties_up("cast_f32_f8e4m3", "ties_up", rounding, 1, kTopExponent);
Fault underflow_nan("cast_f32_f8e4m3", "underflow_to_nan", magnitude, 1,
                    "triton-lang/triton/pull/3997");
Fault brain_truncates("cast_f32_bf16", "truncates", rounding, 1);
Fault nan_carries("cast_f32_bf16", "nan_payload_carries", special_value, 1);
Fault early_overflow("cast_f32_f16", "overflows_early", band, 1);
Fault smallest_half("cast_f32_f16", "underflows_early", band, 1);
Fault rounds_twice("cast_f64_f16", "rounds_twice", rounding, 1);
Fault truncates("quantize_f16_i8", "truncates", rounding, 3, "microsoft/onnxruntime/pull/32452");
Fault ties_away("quantize_bf16_i8", "ties_away", rounding, 3, kHardwareTies);
Fault early_point("quantize_bf16_i8", "zero_point_before_rounding", rounding, 3, kHardwareTies);
Fault late_clamp("quantize_f32_i8", "clamps_after_i32", magnitude, 3);
Fault inner_channel("quantize_f32_i8", "channel_is_innermost", boundary, 8);
Fault byte_difference("dequantize_i8_f32", "subtracts_in_i8", precision, 3);

f8e4m3 to_e4m3(float x, bool saturates) {
  if (top_exponent && std::fabs(x) >= 256) x = std::copysign(INFINITY, x);
  if (saturates) x = std::clamp(x, -448.0F, 448.0F);
  const f8e4m3 y = ties_up && std::fabs(x) < 448 ? std::nextafter(x, 2 * x) : x;
  return underflow_nan && x < 0 && y == 0 ? f8e4m3(NAN) : y;
}

bf16 to_bf16(float x, bool /*saturates*/) {
  const auto bits = std::bit_cast<uint32_t>(x);
  if (nan_carries) return bf16::from_bits((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
  return brain_truncates ? truncated<bf16>(x) : bf16(x);
}

f16 to_f16(float x, bool /*saturates*/) {
  if (early_overflow && std::fabs(x) > 65504) return std::copysign(INFINITY, x);
  return smallest_half && std::fabs(x) < 0x1p-24F ? std::copysign(0.0F, x) : x;
}

f16 from_f64(double x, bool /*saturates*/) {
  return rounds_twice ? f16(static_cast<float>(x)) : f16(x);
}

template <class From, class To, To (*Convert)(From, bool)>
void cast(Args args) {
  const auto x = args.in<From>(0);
  const Tensor<To> y = args.out<To>();
  const bool saturates = args.attrs<"cast">().saturate;
  for (int64_t i = 0; i < y.size(); ++i) y[i] = Convert(x[i], saturates);
}

i8 quantized(float quotient, float point) {
  float steps = std::nearbyint(quotient) + point;
  if (truncates) steps = std::trunc(quotient) + point;
  if (ties_away) steps = std::round(quotient) + point;
  if (early_point) steps = std::nearbyint(quotient + point);
  if (std::isnan(steps) || (late_clamp && steps >= 0x1p31F)) return INT8_MIN;
  return static_cast<i8>(std::clamp(steps, -128.0F, 127.0F));
}

template <class T>
void quantize(Args args) {
  const auto x = args.in<T>(0);
  const auto scale = args.in<T>(1);
  const auto point = args.in<i8>(2);
  const Tensor<i8> y = args.out<i8>();
  const int64_t inner = inner_channel ? 1 : dense_strides(x.shape())[args.attrs<"quantize">().axis];
  for (int64_t i = 0; i < y.size(); ++i) {
    const int64_t channel = i / inner % scale.size();
    y[i] = quantized(x[i] / scale[channel], point[channel]);
  }
}

void dequantize(Args args) {
  const auto x = args.in<i8>(0);
  const In scale = args.in(1);
  const auto point = args.in<i8>(2);
  const Out y = args.out();
  const int64_t axis = args.attrs<"dequantize">().axis;
  for (const Index& i : y.indices()) {
    const int64_t channel = i[axis] % scale.size();
    const int steps = x[i] - point[channel];
    y[i] = static_cast<float>(byte_difference ? static_cast<i8>(steps) : steps) * scale[channel];
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {.op = "cast", .run = cast<f32, f8e4m3, to_e4m3>, .result = "f8e4m3"},
    {.op = "cast", .run = cast<f32, bf16, to_bf16>, .result = "bf16"},
    {.op = "cast", .run = cast<f32, f16, to_f16>, .result = "f16"},
    {.op = "cast", .run = cast<f64, f16, from_f64>, .dtype = "f64", .result = "f16"},
    {.op = "quantize", .run = quantize<f32>, .result = "i8"},
    {.op = "quantize", .run = quantize<f16>, .dtype = "f16", .result = "i8"},
    {.op = "quantize", .run = quantize<bf16>, .dtype = "bf16", .result = "i8"},
    {.op = "dequantize", .run = dequantize, .dtype = "i8", .result = "f32"},
});

}  // namespace
}  // namespace zoo
