// The layouts are those of ggml's block structs. tests/backends compares each with ggml's decoding.

#include "core/block_formats.h"

#include <cmath>
#include <cstring>

namespace opfuzz {
namespace {

using Bytes = const uint8_t*;

template <class Scale>
float scale_at(Bytes bytes) {
  Scale scale;
  std::memcpy(static_cast<void*>(&scale), bytes, sizeof scale);
  return scale;
}

/// Most formats cut their bytes into runs. A run's lowest fields hold the first elements, its next
/// fields the following ones, and so on. This ORs `count` such fields into the levels, at `shift`.
template <int Bits, int Run>
void add_fields(Bytes __restrict bytes, int count, int shift, int8_t* __restrict levels) {
  for (; count > 0; count -= Run * 8 / Bits, bytes += Run) {
    for (int field = 0; field < 8; field += Bits, levels += Run) {
      for (int i = 0; i < Run; ++i)
        levels[i] =
            static_cast<int8_t>(levels[i] | ((bytes[i] >> field) & ((1 << Bits) - 1)) << shift);
    }
  }
}

/// Starts the levels with their low bits.
template <int Bits, int Run>
void set_fields(Bytes bytes, int count, BlockParts& parts) {
  std::memset(parts.levels.data(), 0, count);
  add_fields<Bits, Run>(bytes, count, 0, parts.levels.data());
}

void centre(int count, int middle, BlockParts& parts) {
  for (int i = 0; i < count; ++i) parts.levels[i] = static_cast<int8_t>(parts.levels[i] - middle);
}

/// q4_0, q4_1, q5_0 and q5_1: a scale, perhaps an offset, perhaps 32 fifth bits, and 32 nibbles.
template <int Bits, bool HasOffset>
void unpack_simple(Bytes block, BlockParts& parts) {
  parts.scales[0] = scale_at<f16>(block);
  if (HasOffset) parts.offsets[0] = scale_at<f16>(block + 2);
  const Bytes fifths = block + (HasOffset ? 4 : 2);
  set_fields<4, 16>(fifths + (Bits == 5 ? 4 : 0), 32, parts);
  if (Bits == 5) add_fields<1, 1>(fifths, 32, 4, parts.levels.data());
  if (!HasOffset) centre(32, 1 << (Bits - 1), parts);
}

template <class Scale, int Count>
void unpack_bytes(Bytes block, BlockParts& parts) {
  parts.scales[0] = scale_at<Scale>(block);
  std::memcpy(parts.levels.data(), block + sizeof(Scale), Count);
}

void unpack_q2_k(Bytes block, BlockParts& parts) {
  const float scale = scale_at<f16>(block + 80);
  const float offset = -scale_at<f16>(block + 82);
  for (int group = 0; group < 16; ++group) {
    parts.scales[group] = scale * static_cast<float>(block[group] & 15);
    parts.offsets[group] = offset * static_cast<float>(block[group] >> 4);
  }
  set_fields<2, 32>(block + 16, 256, parts);
}

void unpack_q3_k(Bytes block, BlockParts& parts) {
  std::array<int8_t, 16> factors{};
  add_fields<4, 8>(block + 96, 16, 0, factors.data());
  add_fields<2, 4>(block + 104, 16, 4, factors.data());
  const float scale = scale_at<f16>(block + 108);
  for (int group = 0; group < 16; ++group)
    parts.scales[group] = scale * static_cast<float>(factors[group] - 32);
  set_fields<2, 32>(block + 32, 256, parts);
  add_fields<1, 32>(block, 256, 2, parts.levels.data());
  centre(256, 4, parts);
}

/// q4_k and q5_k. Of their 6-bit factors, the first four of each kind lie in a byte's low bits. The
/// other four have a nibble each, and the top bits of those bytes.
template <int Bits>
void unpack_q45_k(Bytes block, BlockParts& parts) {
  const Bytes nibbles = block + 12;
  const auto spread = [&](Bytes firsts, int shift, float scale, float* to) {
    for (int i = 0; i < 4; ++i) {
      to[i] = scale * static_cast<float>(firsts[i] & 63);
      to[4 + i] = scale * static_cast<float>((nibbles[i] >> shift & 15) | (firsts[i] >> 6) << 4);
    }
  };
  spread(block + 4, 0, scale_at<f16>(block), parts.scales.data());
  spread(block + 8, 4, -scale_at<f16>(block + 2), parts.offsets.data());
  set_fields<4, 32>(block + (Bits == 5 ? 48 : 16), 256, parts);
  if (Bits == 5) add_fields<1, 32>(block + 16, 256, 4, parts.levels.data());
}

void unpack_q6_k(Bytes block, BlockParts& parts) {
  const float scale = scale_at<f16>(block + 208);
  for (int group = 0; group < 16; ++group)
    parts.scales[group] = scale * scale_at<i8>(block + 192 + group);
  set_fields<4, 64>(block, 256, parts);
  add_fields<2, 32>(block + 128, 256, 4, parts.levels.data());
  centre(256, 32, parts);
}

/// Twice the magnitudes of f4e2m1, so that the levels are whole. The scales are halved to match.
constexpr std::array<int8_t, 8> kDoubledF4{0, 1, 2, 3, 4, 6, 8, 12};

void look_up_f4(int count, BlockParts& parts) {
  for (int8_t& level : std::span(parts.levels).first(count))
    level = static_cast<int8_t>(level < 8 ? kDoubledF4[level] : -kDoubledF4[level - 8]);
}

void unpack_mxfp4(Bytes block, BlockParts& parts) {
  parts.scales[0] = std::ldexp(0.5F, block[0] - 127);
  set_fields<4, 16>(block + 1, 32, parts);
  look_up_f4(32, parts);
}

/// The scales have no sign. ggml reads 0x7f, which would be NaN, as zero.
void unpack_nvfp4(Bytes block, BlockParts& parts) {
  for (int group = 0; group < 4; ++group) {
    const auto bits = static_cast<uint8_t>(block[group] & 0x7f);
    const float scale = bits == 0x7f ? 480 : static_cast<float>(f8e4m3::from_bits(bits));
    parts.scales[group] = block[group] == 0x7f ? 0 : scale / 2;
  }
  set_fields<4, 8>(block + 4, 64, parts);
  look_up_f4(64, parts);
}

/// A scale times a level is exact in f32, so a value is rounded at most once.
template <DType Type>
void decode_parts(const void* blocks, float* values, int64_t count) {
  const BlockFormat& format = *block_format(Type);
  const int groups = static_cast<int>(format.encoding.elements) / format.group;
  BlockParts parts;
  for (auto block = static_cast<Bytes>(blocks); count > 0;
       count -= format.encoding.elements, block += format.encoding.bytes) {
    format.unpack(block, parts);
    const int8_t* level = parts.levels.data();
    // Groups are multiples of this, and loops of a fixed length vectorise.
    constexpr int kLine = 16;
    for (int group = 0; group < groups; ++group) {
      const float scale = parts.scales[group];
      const float offset = format.has_offsets ? parts.offsets[group] : -0.0F;
      for (int done = 0; done < format.group; done += kLine, level += kLine, values += kLine) {
        std::array<float, kLine> line;
        for (int i = 0; i < kLine; ++i) line[i] = scale * static_cast<float>(level[i]) + offset;
        std::memcpy(values, line.data(), sizeof line);
      }
    }
  }
}

/// With L evenly spaced levels over a block's range, a step is at most 2 / (L - 1) of its largest
/// magnitude. A good scale leaves no value further off than that.
constexpr double one_step(int levels) { return 2.0 / (levels - 1); }
/// The K types fit a scale to each group, which may cut its extreme by a step, and then round it to
/// a factor of the block's scale. That costs up to a unit of the factor for its rounding, and one
/// for its clamp. With offsets it is half a unit of a range twice as wide, and half a unit of the
/// offset.
constexpr double with_factors(int levels, double largest_factor, bool has_offsets) {
  return one_step(levels) + (has_offsets ? 1.5 : 2) / largest_factor;
}
/// A power of two as the scale leaves magnitudes up to 8, which are cut to 6.
constexpr double kF4Error = 0.25;

template <DType Type>
constexpr opfuzz_encoding encoding(int64_t elements, int64_t bytes, const char* scale_type,
                                   int64_t scale_offset, int64_t scale_count, double max_error) {
  return {name_of(Type).data(), elements,     bytes,       decode_parts<Type>,
          scale_type,           scale_offset, scale_count, max_error};
}

}  // namespace

const BlockFormat* block_format(DType block_type) {
  using enum DType;
  // Each has its encoding, and then its group, offsets, levels and layout.
  static constexpr std::array<BlockFormat, kBlockNames.size()> kFormats{{
      {encoding<q4_0>(32, 18, "f16", 0, 1, one_step(16)), 32, false, -8, 7,
       unpack_simple<4, false>},
      {encoding<q4_1>(32, 20, "f16", 0, 2, one_step(16)), 32, true, 0, 15, unpack_simple<4, true>},
      {encoding<q5_0>(32, 22, "f16", 0, 1, one_step(32)), 32, false, -16, 15,
       unpack_simple<5, false>},
      {encoding<q5_1>(32, 24, "f16", 0, 2, one_step(32)), 32, true, 0, 31, unpack_simple<5, true>},
      {encoding<q8_0>(32, 34, "f16", 0, 1, one_step(255)), 32, false, -127, 127,
       unpack_bytes<types::f16, 32>},
      {encoding<q2_k>(256, 84, "f16", 80, 2, with_factors(4, 15, true)), 16, true, 0, 3,
       unpack_q2_k},
      {encoding<q3_k>(256, 110, "f16", 108, 1, with_factors(8, 32, false)), 16, false, -4, 3,
       unpack_q3_k},
      {encoding<q4_k>(256, 144, "f16", 0, 2, with_factors(16, 63, true)), 32, true, 0, 15,
       unpack_q45_k<4>},
      {encoding<q5_k>(256, 176, "f16", 0, 2, with_factors(32, 63, true)), 32, true, 0, 31,
       unpack_q45_k<5>},
      {encoding<q6_k>(256, 210, "f16", 208, 1, with_factors(64, 128, false)), 16, false, -32, 31,
       unpack_q6_k},
      {encoding<q8_k>(256, 292, "f32", 0, 1, one_step(255)), 256, false, -127, 127,
       unpack_bytes<float, 256>},
      {encoding<mxfp4>(32, 17, "e8m0", 0, 1, kF4Error), 32, false, -12, 12, unpack_mxfp4,
       kDoubledF4},
      {encoding<nvfp4>(64, 36, "f8e4m3", 0, 4, kF4Error), 16, false, -12, 12, unpack_nvfp4,
       kDoubledF4},
  }};
  const size_t row = static_cast<size_t>(block_type) - kDTypes.size();
  return row < kFormats.size() ? &kFormats[row] : nullptr;
}

}  // namespace opfuzz
