// Wrong element-wise kernels, whose errors look like those of narrow arithmetic.

#include "kernels/variants/arithmetic.h"

using namespace variants;

namespace {

float silu(float x) { return x / (1 + std::exp(-x)); }

}  // namespace

OPFUZZ_TEST(wrong_constant, swiglu, f32, f16, bf16)(auto gate, auto up, auto y) {
  apply(gate, up, y, [](float g, float u) { return 1.01F * silu(g) * u; });
};

OPFUZZ_TEST(wrong_constant, silu, f32, f16)(auto x, auto y) {
  apply(x, y, [](float value) { return 1.002F * silu(value); });
};

OPFUZZ_TEST(wrong_constant, exp, f32, f16, bf16)(auto x, auto y) {
  apply(x, y, [](float value) { return 0.99F * std::exp(value); });
};

OPFUZZ_TEST(wrong_index, swiglu, f32, f16, bf16)(auto gate, auto up, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = silu(gate[i]) * up[i % 16 == 15 ? i - 1 : i];
};

// Flushes subnormals, which is a quirk, and forgets `up` in one remainder, which is a bug.
OPFUZZ_TEST(quirk_and_bug, swiglu, f16)(auto gate, auto up, auto y) {
  apply(gate, up, y, [](float g, float u) { return flushed_f16(silu(g) * u); });
  if (const int64_t last = y.size() - 1; last % 16 == 12) y[last] = silu(gate[last]);
};

OPFUZZ_TEST(truncating, swiglu, f16, bf16)(auto gate, auto up, auto y) {
  apply(gate, up, y,
        [](float g, float u) { return truncated<typename decltype(y)::value_type>(silu(g) * u); });
};

// Cutting off a NaN's low bits can leave infinity.
OPFUZZ_TEST(cuts_nan, cast, f32 - bf16)(auto x, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) {
    const auto top = static_cast<uint16_t>(std::bit_cast<uint32_t>(x[i]) >> 16);
    y[i] = std::isnan(x[i]) ? opfuzz::bf16::from_bits(top) : opfuzz::bf16(x[i]);
  }
};
