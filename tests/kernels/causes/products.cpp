// Products and windows whose arithmetic is not `ieee`.

#include "kernels/shipped/products.h"

#include "kernels/shipped/attention.h"
#include "kernels/shipped/bilinear.h"
#include "kernels/shipped/kernel_limits.h"
#include "kernels/shipped/pooling.h"
#include "kernels/shipped/winograd.h"

using namespace shipped;

VARIANT_MATMUL(flushing, f16, in_order<multiply_add<flushed_f16>>);

SHIPPED_CONV2D(bf16_operands, f32, im2col<multiply_add<as_bf16>>);
VARIANT_MATMUL(tf32x3, f32, split_product<truncated_to_tf32>);
VARIANT_MATMUL(bf16x3, f32, split_product<as_bf16>);

// Without the low part of a, the product is only as good as plain TF32.
VARIANT_MATMUL(lost_part, f32, [](const Product& p) {
  const Split left(p.a, p.m * p.k, rounded_to_tf32);
  split_product<rounded_to_tf32>({left.high.data(), p.b, p.y, p.m, p.n, p.k});
});

VARIANT_MATMUL(split_k_in_f16, f16, split_k<as_f16>);

VARIANT_ATTENTION(stored, bf16, eager_attention<as_bf16>, Hidden::weighed);
SHIPPED_CONV2D(late_bias, f16, im2col<>, as_f16);

OPFUZZ_DECLARE(winograd_2, conv2d, kWinogradLimits);
SHIPPED_CONV2D(winograd_2, f32, winograd_2);
OPFUZZ_DECLARE(winograd_4, conv2d, kWinogradLimits);
SHIPPED_CONV2D(winograd_4, f32, winograd_4);

OPFUZZ_DECLARE(running_sums, avg_pool2d, kNoOverflow);
SHIPPED_AVG_POOL2D(running_sums, running_sums);
OPFUZZ_DECLARE(integral_image, avg_pool2d, kNoOverflow);
SHIPPED_AVG_POOL2D(integral_image, integral_image);

OPFUZZ_DECLARE(by_differences, bilinear, kNoOverflow);
OPFUZZ_TEST(by_differences, bilinear, f32)(auto x, auto y, auto attrs) {
  bilinear_by_differences(x, y, attrs.down, attrs.across);
};
