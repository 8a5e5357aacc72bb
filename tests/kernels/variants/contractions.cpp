#include "contractions.h"

using namespace variants;

// https://github.com/scipy/scipy/pull/25571
VARIANT_MATMUL(fma, f32, in_order<fused>);

// The error follows the partial sums: https://github.com/hw-native-sys/pypto/pull/2326
VARIANT_MATMUL(blocked, f32, [](const Product& p) { in_blocks(p, 16); });
VARIANT_MATMUL(split_k, f16, [](const Product& p) { in_blocks(p, (p.k + 3) / 4); });

// Long matrix-vector products in another order: https://github.com/pytorch/pytorch/pull/167069
VARIANT_MATMUL(pairwise, bf16, pairwise_dots);

OPFUZZ_DECLARE(tf32_rounded, matmul, R"(numerics.matmul_inputs = "tf32")");
VARIANT_MATMUL(tf32_rounded, f32, in_order<multiply_add<rounded_to_tf32>>);

OPFUZZ_DECLARE(tf32_truncated, matmul, R"(numerics.matmul_inputs = "tf32")");
VARIANT_MATMUL(tf32_truncated, f32, in_order<multiply_add<truncated_to_tf32>>);

OPFUZZ_DECLARE(bf16_operands, matmul, R"(numerics.matmul_inputs = "bf16")");
VARIANT_MATMUL(bf16_operands, f32, in_order<multiply_add<as_bf16>>);

OPFUZZ_DECLARE(f16_accumulator, matmul, R"(numerics.accumulate = "f16")");
VARIANT_MATMUL(f16_accumulator, f16, in_order<multiply_add<as_f32, as_f16>>);

#ifdef __SSE__
OPFUZZ_DECLARE(ftz, matmul, R"(numerics.flush_subnormals = ["f32"])");
VARIANT_MATMUL(ftz, f32, [](const Product& p) {
  const FlushMode mode;
  in_order<multiply_add<>>(p);
});
#endif

OPFUZZ_TEST(packed, gemm, f32)(auto a, auto b, auto c, auto y, auto attrs) {
  packed_gemm<multiply_add<>>(a, b, c, y, attrs);
};

// TF32 whose sums round down: https://github.com/pytorch/pytorch/pull/180926
OPFUZZ_DECLARE(tf32_downward, gemm, R"(numerics = { matmul_inputs = "tf32", rounding = "any" })");
OPFUZZ_TEST(tf32_downward, gemm, f32)(auto a, auto b, auto c, auto y, auto attrs) {
  const Direction direction(FE_DOWNWARD);
  packed_gemm<multiply_add<truncated_to_tf32>>(a, b, c, y, attrs);
};

// https://github.com/tensorflow/tensorflow/pull/60550
OPFUZZ_DECLARE(tf32, conv2d, R"(numerics.matmul_inputs = "tf32")");
OPFUZZ_TEST(tf32, conv2d, f32)(auto x, auto weight, auto bias, auto y, auto attrs) {
  const int64_t filters = weight.shape(0) / attrs.group;
  for (const Index& at : y.indices()) {
    const int64_t first_channel = at[1] / filters * weight.shape(1);
    float total = bias.present() ? bias(at[1]) : 0;
    for (int64_t i = 0; i < weight.shape(2); ++i) {
      const int64_t row = at[2] * attrs.strides[0] + i * attrs.dilations[0] - attrs.pads[0];
      for (int64_t j = 0; j < weight.shape(3) && row >= 0 && row < x.shape(2); ++j) {
        const int64_t column = at[3] * attrs.strides[1] + j * attrs.dilations[1] - attrs.pads[1];
        for (int64_t c = 0; c < weight.shape(1) && column >= 0 && column < x.shape(3); ++c) {
          total = multiply_add<rounded_to_tf32>(x(at[0], first_channel + c, row, column),
                                                weight(at[1], c, i, j), total);
        }
      }
    }
    y[at] = total;
  }
};
