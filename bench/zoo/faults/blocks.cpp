// Products with ggml's blocks, and their decoders and quantizers.

#include "zoo/quantized/blocks.h"

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;
using namespace quantized;

// A block counts as its bytes.
constexpr int64_t blocks(int64_t count, BlockFormat format) {
  return count * (kBlock + format.bytes());
}
constexpr int kQ4KBytes = 144;
constexpr int kMxfp4Bytes = 17;

Fault interleaved("linear_q4_0", "nibbles_interleaved", packing, blocks(1, kQ4_0));
Fault odd_block("linear_q4_0", "drops_odd_block", packing, blocks(3, kQ4_0),
                "ggml-org/llama.cpp/issues/29131");
Fault flushed("linear_q4_0", "subnormal_scale_is_0", packing, blocks(1, kQ4_0));
Fault unsigned_scale("linear_q4_0", "scale_loses_sign", packing, blocks(1, kQ4_0));
Fault half_weights("linear_q4_0", "weights_overflow_f16", packing, blocks(1, kQ4_0));
Fault last_fifth("linear_q5_0", "loses_last_fifth_bit", packing, blocks(1, kQ5_0));
Fault no_offset("linear_q4_1", "no_offset_term", packing, blocks(1, kQ4_1),
                "huggingface/candle/pull/776");
Fault byte_sum("linear_q4_1", "level_sum_in_12_bits", overflow, blocks(1, kQ4_1));
Fault fly_truncates("linear_q8_0", "activations_truncated", quantizer, blocks(1, kQ8_0));
Fault zero_block("linear_q8_0", "zero_activations_give_nan", quantizer, blocks(1, kQ8_0));
Fault signed_top("linear_q8_0", "step_from_signed_maximum", quantizer, blocks(1, kQ8_0));
Fault last_lane("linear_q8_0", "step_misses_last_lane", quantizer, blocks(1, kQ8_0));
Fault step_128("linear_q8_0", "top_activation_wraps", quantizer, blocks(1, kQ8_0));
Fault brain_step("linear_q8_0", "step_stored_as_bf16", quantizer, blocks(1, kQ8_0));
Fault factor_bits("cast_q4_k_f32", "factors_lose_high_bits", packing, kQ4KBytes,
                  "paiml/trueno/issues/182");
Fault minimum_bits("cast_q4_k_f32", "minimum_takes_factor_bits", packing, kQ4KBytes);
Fault lowest_exponent("cast_mxfp4_f32", "exponent_0_is_zero", packing, kMxfp4Bytes);
Fault half_exponent("cast_mxfp4_f32", "small_scales_flushed", packing, kMxfp4Bytes,
                    "1CatAI/1Cat-vLLM/pull/222");
Fault truncates("quantize_blocks_f32_q8_0", "truncates", quantizer, kBlock,
                "sgl-project/sglang-jax/pull/1598");
Fault half_inverse("quantize_blocks_f32_q8_0", "inverse_in_f16", quantizer, kBlock);
Fault running_top("quantize_blocks_f32_q8_0", "maximum_not_reset", quantizer, 2 * kBlock);
Fault level_16("quantize_blocks_f32_q4_0", "level_16_spills", quantizer, kBlock);
Fault half_block("quantize_blocks_f32_q4_0", "step_from_first_half", quantizer, kBlock);

float toward_zero(float value) { return std::trunc(value); }

Block weights_of(BlockFormat format, const u8* bytes) {
  Block w = format.unpack(bytes);
  for (int i = 0; interleaved && i < kBlock; ++i) w.levels[i] = nibble(bytes + 2, i) - 8;
  if (flushed && std::fabs(w.step) < 0x1p-14F) w.step = 0;
  if (unsigned_scale) w.step = std::fabs(w.step);
  if (last_fifth && w.levels.back() >= 0) w.levels.back() -= 16;
  if (no_offset) w.offset = 0;
  return w;
}

template <const BlockFormat& Format>
void on_floats(Args args) {
  In rows = args.in(0);
  if (odd_block && rows.shape(1) > kBlock) rows = rows.slice(1, 0, rows.shape(1) / 64 * 64);
  const auto product = [](const Values& x, const u8* bytes) {
    const Block w = weights_of(Format, bytes);
    if (half_weights && std::ranges::any_of(w.levels, [&](int level) {
          return std::isinf(f16(static_cast<float>(level) * w.step));
        }))
      return NAN;
    return dot(x, w);
  };
  linear_by_blocks(
      rows, args.in<u8>(1), args.in(2), args.out(), Format, [](const Values& x) { return x; },
      product);
}

Block activations_of(const Values& x) {
  float top = std::fabs(extreme_of(std::span(x).first(last_lane ? kBlock - 1 : kBlock)));
  if (signed_top) top = std::fabs(std::ranges::max(x));
  Block block = on_grid(x, top / (step_128 ? 127.5F : 127), 0, -128, step_128 ? 128 : 127,
                        fly_truncates ? toward_zero : nearest);
  for (int& level : block.levels) level = ((level & 0xff) ^ 0x80) - 0x80;
  if (zero_block && top == 0) block.step = NAN;
  if (brain_step) block.step = float{bf16(block.step)};
  return block;
}

template <const BlockFormat& Format>
void on_bytes(Args args) {
  const auto product = [](const Block& x, const u8* bytes) {
    const Block w = weights_of(Format, bytes);
    const float lost = byte_sum ? 4096 * std::floor((level_sum(x) + 2048) / 4096) : 0;
    return dot(x, w) - (lost == 0 ? 0 : lost * x.step * w.offset);
  };
  linear_by_blocks(args.in(0), args.in<u8>(1), args.in(2), args.out(), Format, activations_of,
                   product);
}

/// Eight groups of 32, each with a factor and a minimum of six bits.
float q4_k_value(const u8* block, int position) {
  const u8* six_bits = block + 4;
  const int group = position / kBlock;
  int factor = six_bits[group] & 63;
  int minimum = six_bits[group + 4] & 63;
  if (group >= 4) {
    factor = (six_bits[group + 4] & 15) | (factor_bits ? 0 : six_bits[group - 4] >> 6 << 4);
    minimum = six_bits[group + 4] >> 4 | six_bits[minimum_bits ? group - 4 : group] >> 6 << 4;
  }
  const int level = nibble(block + 16 + group / 2 * kBlock, position % kBlock * 2 + group % 2);
  return load<f16>(block) * static_cast<float>(factor) * static_cast<float>(level) -
         load<f16>(block + 2) * static_cast<float>(minimum);
}

float mxfp4_value(const u8* block, int position) {
  if (block[0] == 255) return NAN;
  if (lowest_exponent && block[0] == 0) return 0;
  if (half_exponent && block[0] >= 103 && block[0] <= 112) return 0;
  const auto level = static_cast<u8>(nibble(block + 1, position % 16 * 2 + position / 16));
  return std::ldexp(float{f4e2m1::from_bits(level)}, block[0] - 127);
}

template <int Elements, int Bytes, float (*Decode)(const u8*, int)>
void decode(Args args) {
  const auto bytes = args.in<u8>(0);
  const Out y = args.out();
  for (int64_t i = 0; i < y.size(); ++i)
    y[i] = Decode(&bytes[i / Elements * Bytes], static_cast<int>(i % Elements));
}

void quantize_q8_0(Args args) {
  const In x = args.in(0);
  const Tensor<u8> y = args.out<u8>();
  float top = 0;
  for (int64_t i = 0; i < x.size() / kBlock; ++i) {
    const Values values = values_of(x, i);
    if (!running_top || i * kBlock % x.shape(-1) == 0) top = 0;
    top = std::max(top, std::fabs(extreme_of(values)));
    const float step = top / 127;
    Block block = on_grid(values, half_inverse ? 1 / f16(1 / step) : step, 0, -127, 127,
                          truncates ? toward_zero : nearest);
    block.step = step;
    kQ8_0.pack(block, &y[i * kQ8_0.bytes()]);
  }
}

void quantize_q4_0(Args args) {
  quantize_blocks(args.in(0), args.out<u8>(), kQ4_0, [](const Values& values) {
    const float extreme = extreme_of(std::span(values).first(half_block ? kBlock / 2 : kBlock));
    return on_grid(values, extreme / -8, 0, -8, level_16 ? 8 : 7);
  });
}

[[maybe_unused]] const bool added = add_kernels({
    {.op = "linear", .run = on_floats<kQ4_0>, .weights = "q4_0"},
    {.op = "linear", .run = on_floats<kQ5_0>, .weights = "q5_0"},
    {.op = "linear", .run = on_bytes<kQ4_1>, .weights = "q4_1", .declaration = kQ8Activations},
    {.op = "linear", .run = on_bytes<kQ8_0>, .weights = "q8_0", .declaration = kQ8Activations},
    {.op = "cast", .run = decode<256, kQ4KBytes, q4_k_value>, .dtype = "q4_k", .result = "f32"},
    {.op = "cast",
     .run = decode<kBlock, kMxfp4Bytes, mxfp4_value>,
     .dtype = "mxfp4",
     .result = "f32"},
    {.op = "quantize_blocks", .run = quantize_q8_0, .result = "q8_0"},
    {.op = "quantize_blocks", .run = quantize_q4_0, .result = "q4_0"},
});

}  // namespace
}  // namespace zoo
