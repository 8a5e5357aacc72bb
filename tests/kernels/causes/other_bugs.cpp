// Wrong products, windows and functions, whose errors look like those of weak arithmetic.

#include "kernels/shipped/attention.h"
#include "kernels/shipped/bilinear.h"
#include "kernels/shipped/elements.h"
#include "kernels/shipped/kernel_limits.h"
#include "kernels/shipped/products.h"
#include "kernels/shipped/winograd.h"
#include "kernels/variants/elementwise.h"

using namespace shipped;

// A row whose maximum is NaN is taken for one with no key left.
VARIANT_ATTENTION(zero_for_nan, f32, [](const Weighing& w) {
  if (peak_of(w.scores) > -INFINITY) eager_attention(w);
});

// The scale is an estimate of 1 / sqrt(depth). For a scale of 0 it is not even finite.
OPFUZZ_TEST(coarse_scale, attention, f32)
(auto q, auto k, auto v, auto mask, auto bias, auto key_lengths, auto y, auto attrs) {
  attrs.scale = rsqrt_by_newton<1>(static_cast<float>(1 / (attrs.scale * attrs.scale)));
  attend(q, k, v, mask, bias, key_lengths, y, attrs, eager_attention<>);
};

// As x * rsqrt(x), where rsqrt takes a negative subnormal for -0.
VARIANT_UNARY(infinite_below_zero, sqrt, f32,
              [](float x) { return x < 0 && x > -0x1p-126F ? INFINITY : std::sqrt(x); });

VARIANT_UNARY(short_constant, hardswish, f32,
              [](float x) { return x * std::clamp((x + 3) * 0.1667F, 0.0F, 1.0F); });

SHIPPED_QUANTIZE(ties_away, f32 - i8, [](float quotient) { return std::round(quotient); });

VARIANT_MATMUL(overlapping_shares, bf16, stream_k<1>);
VARIANT_MATMUL(dropped_term, f16, [](const Product& p) { add_terms(p, p.k > 512 ? 1 : 0, p.k); });

// 1 / 24 is written with too few digits.
OPFUZZ_DECLARE(winograd_short_constant, conv2d, kWinogradLimits);
SHIPPED_CONV2D(winograd_short_constant, f32, [](const Convolution& c) {
  Transforms<4> transforms = kWinograd4;
  transforms.filter[3][0] = transforms.filter[4][0] = 0.0417F;
  winograd(c, transforms);
});

// The last row and column of each filter's transform are lost.
OPFUZZ_DECLARE(winograd_lost_tap, conv2d, kWinogradLimits);
SHIPPED_CONV2D(winograd_lost_tap, f32, [](const Convolution& c) {
  Transforms<2> transforms = kWinograd2;
  transforms.filter[3][2] = 0;
  winograd(c, transforms);
});

// A weight in 256ths is made by multiplying by 255.
OPFUZZ_DECLARE(short_weight, bilinear, kNoOverflow);
OPFUZZ_TEST(short_weight, bilinear, f32)(auto x, auto y, auto attrs) {
  bilinear_by_differences(x, y, attrs.down, attrs.across * 255 / 256);
};
