#pragma once

// Weights and activations in groups, such as ggml's blocks of 32 values.

#include <cstring>
#include <vector>

#include "levels.h"

namespace quantized {

inline constexpr int kBlock = 32;
using Values = std::array<float, kBlock>;

/// Each value is level * step + offset.
struct Block {
  float step = 0;
  float offset = 0;
  std::array<int, kBlock> levels{};
};

template <class T>
T load(const u8* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// An f16 step, perhaps an f16 offset, perhaps a word of fifth bits, and then the levels.
struct BlockFormat {
  int bits;
  bool has_offset = false;

  constexpr int header() const { return has_offset ? 4 : 2; }
  constexpr int bytes() const { return header() + kBlock * bits / 8; }
  /// What is added to a level before it is stored in 4 or 5 bits.
  constexpr int excess() const { return has_offset ? 0 : 1 << (bits - 1); }

  Block unpack(const u8* from) const {
    Block block{load<f16>(from), has_offset ? float{load<f16>(from + 2)} : 0};
    const uint32_t fifth_bits = bits == 5 ? load<uint32_t>(from + header()) : 0;
    const u8* low = from + bytes() - kBlock / 2;
    for (int i = 0; i < kBlock; ++i) {
      block.levels[i] = bits == 8 ? static_cast<i8>(from[header() + i])
                                  : nibble(low, i % 16 * 2 + i / 16) +
                                        static_cast<int>(fifth_bits >> i & 1) * 16 - excess();
    }
    return block;
  }

  /// For 4 and 8 bits. A level out of range spills into its neighbour.
  void pack(const Block& block, u8* to) const {
    const std::array<f16, 2> scales{block.step, block.offset};
    std::memcpy(to, scales.data(), header());
    for (int i = 0; i < bytes() - header(); ++i) {
      to[header() + i] = static_cast<u8>(bits == 8 ? block.levels[i]
                                                   : (block.levels[i] + excess()) |
                                                         (block.levels[i + 16] + excess()) << 4);
    }
  }
};
inline constexpr BlockFormat kQ4_0{4}, kQ4_1{4, true}, kQ5_0{5}, kQ5_1{5, true}, kQ8_0{8};

/// Block `index` of a tensor, in row-major order.
inline Values values_of(const Tensor<const float>& x, int64_t index) {
  Values values;
  for (int i = 0; i < kBlock; ++i) values[i] = x[index * kBlock + i];
  return values;
}

/// The value of the largest magnitude, with its sign.
inline float extreme_of(std::span<const float> values) {
  return std::ranges::max(values, {}, [](float value) { return std::fabs(value); });
}

inline float nearest(float value) { return std::round(value); }

/// The levels come from the step as it is given, before it is rounded for storing.
inline Block on_grid(const Values& values, float step, float offset, int lowest, int highest,
                     float (*round)(float) = nearest) {
  Block block{step, offset};
  const float inverse = step == 0 ? 0 : 1 / step;
  for (int i = 0; i < kBlock; ++i) {
    block.levels[i] = static_cast<int>(
        std::clamp<int64_t>(whole(round((values[i] - offset) * inverse)), lowest, highest));
  }
  return block;
}

inline Block to_q8_0(const Values& values) {
  return on_grid(values, std::fabs(extreme_of(values)) / 127, 0, -127, 127);
}

inline Block to_q4_0(const Values& values) {
  return on_grid(values, extreme_of(values) / -8, 0, -8, 7);
}

inline void quantize_blocks(const Tensor<const float>& x, const Tensor<u8>& y, BlockFormat format,
                            Block (*quantize)(const Values&)) {
  for (int64_t i = 0; i < x.size() / kBlock; ++i)
    format.pack(quantize(values_of(x, i)), &y[i * format.bytes()]);
}

inline float dot(const Values& x, const Block& w) {
  float products = 0;
  float sum = 0;
  for (int i = 0; i < kBlock; ++i) {
    products += x[i] * static_cast<float>(w.levels[i]);
    sum += x[i];
  }
  return products * w.step + (w.offset == 0 ? 0 : sum * w.offset);
}

inline float level_products(const Block& x, const Block& w) {
  int sum = 0;
  for (int i = 0; i < kBlock; ++i) sum += x.levels[i] * w.levels[i];
  return static_cast<float>(sum);
}

inline float level_sum(const Block& x) {
  int sum = 0;
  for (const int level : x.levels) sum += level;
  return static_cast<float>(sum);
}

/// With activations whose step is stored as f16.
inline float dot(const Block& x, const Block& w) {
  const float step = f16(x.step);
  return level_products(x, w) * (step * w.step) + w.offset * (step * level_sum(x));
}

inline constexpr const char* kQ8Activations =
    "numerics.activations = { block = 32, scale = 'f16' }\n";

/// Each block of x goes through `prepare` once, and `product` takes that and a block's bytes.
void linear_by_blocks(const Tensor<const float>& x, const Tensor<const u8>& weight,
                      const Tensor<const float>& bias, const Tensor<float>& y, BlockFormat format,
                      const auto& prepare, const auto& product) {
  const int64_t blocks = x.shape(1) / kBlock;
  std::vector<decltype(prepare(Values{}))> row(blocks);
  for (int64_t m = 0; m < y.shape(0); ++m) {
    for (int64_t b = 0; b < blocks; ++b) row[b] = prepare(values_of(x, m * blocks + b));
    for (int64_t n = 0; n < y.shape(1); ++n) {
      float sum = 0;
      for (int64_t b = 0; b < blocks; ++b)
        sum += product(row[b], row_of(weight, n) + b * format.bytes());
      y(m, n) = sum + or_zero(bias, n);
    }
  }
}

/// y[m, n] is the bias plus `group_product(m, n, group)` for each group.
void by_groups(auto y, auto bias, int64_t groups, const auto& group_product) {
  for (const Index& i : y.indices()) {
    float sum = or_zero(bias, i[1]);
    for (int64_t group = 0; group < groups; ++group) sum += group_product(i[0], i[1], group);
    y[i] = sum;
  }
}

/// A row of activations as bytes, on the grid that spans it and zero.
struct AsymmetricRow {
  AsymmetricRow(const Tensor<const float>& x, float low, float high)
      : step(high == low ? 1 : (high - low) / 255),
        zero_point(saturated<i8>(whole(std::nearbyint(-128 - low / step)))) {
    for (int64_t i = 0; i < x.size(); ++i)
      levels.push_back(saturated<i8>(whole(std::nearbyint(x[i] / step)) + zero_point));
  }

  float step;
  int zero_point;
  std::vector<i8> levels;
};

/// The least and the greatest of a row and of `start`.
inline std::pair<float, float> range_of(const Tensor<const float>& x, float start = 0) {
  std::pair range{start, start};
  for (int64_t i = 0; i < x.size(); ++i)
    range = {std::min(range.first, x[i]), std::max(range.second, x[i])};
  return range;
}

}  // namespace quantized
