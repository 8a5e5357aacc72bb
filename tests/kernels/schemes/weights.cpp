// Float results from quantized weights, and the quantizers that make such weights.

#include <opfuzz/gtest.h>

#include "bench/zoo/quantized/blocks.h"

using namespace quantized;

namespace {

void on_floats(auto x, auto weight, auto bias, auto y, BlockFormat format) {
  linear_by_blocks(
      x, weight, bias, y, format, [](const Values& values) { return values; },
      [=](const Values& values, const u8* w) { return dot(values, format.unpack(w)); });
}

void on_bytes(auto x, auto weight, auto bias, auto y, BlockFormat format) {
  linear_by_blocks(x, weight, bias, y, format, to_q8_0,
                   [=](const Block& block, const u8* w) { return dot(block, format.unpack(w)); });
}

/// Each block's products are summed as `Sum`, and then scaled.
template <class Sum>
void scaled_matmul(auto a, auto b, auto a_scale, auto b_scale, auto bias, auto y, auto attrs) {
  if (y.size() == 0) return;
  const int64_t blocks = a.shape(1) / attrs.block;
  const auto of_rows = a_scale.broadcast_to({a.shape(0), blocks});
  const auto of_panels = b_scale.broadcast_to({b.shape(0) / attrs.panel, blocks});
  by_groups(y, bias, blocks, [&](int64_t m, int64_t n, int64_t block) {
    Sum sum = 0;
    for (int64_t k = block * attrs.block; k < (block + 1) * attrs.block; ++k)
      sum += a(m, k) * b(n, k);
    return static_cast<float>(sum) * (of_rows(m, block) * of_panels(n / attrs.panel, block));
  });
}

Block to_q4_1(const Values& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return on_grid(values, (high - low) / 15, low, 0, 15);
}

}  // namespace

#define BLOCK_LINEAR(suite, type, format)                               \
  OPFUZZ_TEST(suite, linear, type)(auto x, auto w, auto bias, auto y) { \
    suite(x, w, bias, y, format);                                       \
  }

BLOCK_LINEAR(on_floats, f32 - q4_0 - f32, kQ4_0);
BLOCK_LINEAR(on_floats, f32 - q4_1 - f32, kQ4_1);
BLOCK_LINEAR(on_floats, f32 - q8_0 - f32, kQ8_0);

OPFUZZ_DECLARE(on_bytes, linear, kQ8Activations);
BLOCK_LINEAR(on_bytes, f32 - q4_0 - f32, kQ4_0);
BLOCK_LINEAR(on_bytes, f32 - q5_1 - f32, kQ5_1);
BLOCK_LINEAR(on_bytes, f32 - q8_0 - f32, kQ8_0);

// ggml's q8_1 also stores each block's sum as f16, from the step before that is rounded.
OPFUZZ_DECLARE(stored_sums, linear, kQ8Activations);
OPFUZZ_TEST(stored_sums, linear, f32 - q4_1 - f32)(auto x, auto weight, auto bias, auto y) {
  linear_by_blocks(x, weight, bias, y, kQ4_1, to_q8_0, [](const Block& block, const u8* bytes) {
    const Block w = kQ4_1.unpack(bytes);
    return level_products(block, w) * (f16(block.step) * w.step) +
           w.offset * f16(block.step * level_sum(block));
  });
};

// The zero point comes off after each group's sum.
OPFUZZ_TEST(raw_levels, quantized_linear, f32 - u4 - f32)(auto x, auto w, auto scale, auto zero,
                                                          auto bias, auto y, auto attrs) {
  by_groups(y, bias, scale.shape(1), [&](int64_t m, int64_t n, int64_t group) {
    float products = 0;
    float sum = 0;
    for (int64_t k = group * attrs.block; k < (group + 1) * attrs.block; ++k) {
      products += x(m, k) * static_cast<float>(nibble(row_of(w, n), k));
      sum += x(m, k);
    }
    const int middle = zero.present() ? nibble(row_of(zero, n), group) : 8;
    return (products - sum * static_cast<float>(middle)) * scale(n, group);
  });
};

OPFUZZ_DECLARE(asymmetric_rows, quantized_linear, "numerics.activations = { zero_point = true }");
OPFUZZ_TEST(asymmetric_rows, quantized_linear,
            f32 - i8 - f32)(auto x, auto w, auto scale, auto zero, auto bias, auto y, auto attrs) {
  std::vector<AsymmetricRow> rows;
  for (int64_t m = 0; m < y.shape(0); ++m) {
    const auto [low, high] = range_of(x.select(0, m));
    rows.emplace_back(x.select(0, m), low, high);
  }
  by_groups(y, bias, scale.shape(1), [&](int64_t m, int64_t n, int64_t group) {
    const auto w_zero = +or_zero(zero, n * scale.shape(1) + group);
    int64_t total = 0;
    for (int64_t k = group * attrs.block; k < (group + 1) * attrs.block; ++k)
      total += int64_t{rows[m].levels[k] - rows[m].zero_point} * (w(n, k) - w_zero);
    return static_cast<float>(total) * rows[m].step * scale(n, group);
  });
};

OPFUZZ_TEST(float_blocks, scaled_matmul, f8e4m3 - f8e4m3 - f32,
            f8e5m2 - f8e4m3 - bf16)(auto... arguments) {
  scaled_matmul<float>(arguments...);
};

OPFUZZ_TEST(integer_blocks, scaled_matmul, i8 - i8 - f32)(auto... arguments) {
  scaled_matmul<int64_t>(arguments...);
};

OPFUZZ_TEST(quantizer, quantize_blocks, f32 - q8_0)(auto x, auto y) {
  quantize_blocks(x, y, kQ8_0, to_q8_0);
};
OPFUZZ_TEST(quantizer, quantize_blocks, f32 - q4_0)(auto x, auto y) {
  quantize_blocks(x, y, kQ4_0, to_q4_0);
};
OPFUZZ_TEST(quantizer, quantize_blocks, f32 - q4_1)(auto x, auto y) {
  quantize_blocks(x, y, kQ4_1, to_q4_1);
};
