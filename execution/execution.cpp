#include "execution/execution.h"

#include <cmath>

namespace opfuzz {
namespace {

uint64_t make_poison(DType dtype, Poison poison, bool is_input) {
  const Format& format = format_of(dtype);
  const uint64_t pattern = is_input ? 0x5b5b5b5b5b5b5b5b : 0xa5a5a5a5a5a5a5a5;
  const uint64_t bits = poison == Poison::nan ? pattern : ~pattern;
  // The low half of a byte of poison.
  if (is_packed(dtype)) return dtype == DType::i4 ? (((bits & 15) ^ 8) - 8) & 255 : bits & 15;
  if (!is_float(dtype)) return bits >> (64 - 8 * size_of(dtype));
  if (poison == Poison::number) return encode(dtype, format.max * (is_input ? 0.7431 : 0.3571));
  if (!has_negative_zero(dtype)) return encode(dtype, NAN);
  const uint64_t infinity = encode(dtype, std::numeric_limits<double>::infinity());
  const uint64_t payload = (pattern >> (64 - (format.precision - 2))) | 1U;
  return infinity | payload | (is_input ? uint64_t{1} << (8 * size_of(dtype) - 1) : 0);
}

}  // namespace

uint64_t poison_bits(DType dtype, Poison poison, bool is_input) {
  static const auto table = [] {
    std::array<std::array<uint64_t, 4>, kDTypes.size()> bits{};
    for (const DType each : kAllTypes | kFourBitTypes) {
      for (size_t i = 0; i < 4; ++i)
        bits[static_cast<size_t>(each)][i] =
            make_poison(each, static_cast<Poison>(i / 2), i % 2 == 1);
    }
    return bits;
  }();
  return table[static_cast<size_t>(is_block(dtype) ? DType::u8 : dtype)]
              [2 * static_cast<size_t>(poison) + (is_input ? 1 : 0)];
}

}  // namespace opfuzz
