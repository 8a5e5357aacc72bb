// Element-wise kernels whose arithmetic is not `ieee`.

#include "kernels/shipped/elements.h"

#include "kernels/shipped/kernel_limits.h"
#include "kernels/variants/elementwise.h"

using namespace shipped;

namespace {

float flushed_f32(float x) { return std::fabs(x) < 0x1p-126F ? std::copysign(0.0F, x) : x; }

/// The logarithm of a subnormal is a straight line between powers of two.
float log_poor_on_subnormals(float x) {
  if (!(x > 0 && x < 0x1p-126F)) return std::log(x);
  int exponent = 0;
  const float fraction = std::frexp(x, &exponent);
  return 0.693147181F * (static_cast<float>(exponent) + 2 * fraction - 2);
}

/// Abramowitz and Stegun's formula 7.1.25, which is within 2.5e-5.
float erf_by_three_terms(float x) {
  const float t = 1 / (1 + 0.47047F * std::fabs(x));
  const float tail = t * (0.3480242F + t * (-0.0958798F + t * 0.7478556F)) * std::exp(-x * x);
  return std::copysign(1 - tail, x);
}

}  // namespace

OPFUZZ_DECLARE(flushing, mul, kOneShape);
VARIANT_BINARY(flushing, mul, f32,
               [](float a, float b) { return flushed_f32(flushed_f32(a) * flushed_f32(b)); });
VARIANT_UNARY(flushing, exp, f32, [](float x) { return flushed_f32(std::exp(x)); });
VARIANT_UNARY(flushing, tanh, f16, [](float x) { return std::tanh(flushed_f16(x)); });

OPFUZZ_DECLARE(by_fmax, maximum, kOneShape);
VARIANT_BINARY(by_fmax, maximum, f16, [](float a, float b) { return std::fmax(a, b); });
VARIANT_UNARY(comparing, relu, bf16, [](float x) { return x > 0 ? x : 0; });

VARIANT_UNARY(comparing, abs, f32, [](float x) { return x < 0 ? -x : x; });
VARIANT_UNARY(from_zero, neg, f16, [](float x) { return x == 0 ? 0 : -x; });

VARIANT_UNARY(truncating, cast, f32 - bf16, truncated<bf16>);
OPFUZZ_DECLARE(truncating, add, kOneShape);
VARIANT_BINARY(truncating, add, f16, [](float a, float b) { return truncated<f16>(a + b); });

OPFUZZ_DECLARE(in_f32, mul, kOneShape);
VARIANT_BINARY(in_f32, mul, f64,
               [](double a, double b) { return static_cast<float>(a) * static_cast<float>(b); });
VARIANT_UNARY(unfused, sigmoid, bf16,
              [](float x) { return 1 / as_bf16(1 + as_bf16(std::exp(-x))); });
OPFUZZ_DECLARE(f16_table, gelu, R"(attributes.approximate = ["tanh"])");
VARIANT_UNARY(f16_table, gelu, f32, gelu_from_table);
VARIANT_BINARY(unfused_flushing, swiglu, f16, unfused_swiglu<as_flushed_f16>);

VARIANT_UNARY(newton, sqrt, f16, [](float x) {
  return x > 0 && std::isfinite(x) ? x * rsqrt_by_newton<2>(x) : std::sqrt(x);
});
VARIANT_UNARY(by_tanh, sigmoid, f16, sigmoid_by_tanh);
VARIANT_UNARY(by_exp2, exp, f32, exp_by_exp2);
VARIANT_UNARY(poor_subnormals, log, f32, log_poor_on_subnormals);
VARIANT_UNARY(by_exp, tanh, f32, tanh_by_exp);
VARIANT_UNARY(three_terms, erf, f32, erf_by_three_terms);
VARIANT_UNARY(by_log, log1p, f32, [](float x) { return std::log(1 + x); });

VARIANT_BINARY(stored, swiglu, bf16, swiglu_in_two_kernels<as_bf16>);
SHIPPED_QUANTIZE(stored, f16 - i8, nearest_even_of_f16);

OPFUZZ_TEST(numpy, slice, i32)(auto x, auto y, auto attrs) { numpy_slice(x, y, attrs); };
