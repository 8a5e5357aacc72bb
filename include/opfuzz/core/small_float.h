#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace opfuzz {

/// Which of a small float's bit patterns are not numbers.
enum class Specials : uint8_t {
  ieee,           ///< Those with the highest exponent.
  nan,            ///< The highest magnitude is NaN.
  unsigned_zero,  ///< Negative zero's pattern is NaN, and the exponent's bias is one more.
  none,
};

/// A trivially copyable float narrower than `float`. Arithmetic on it happens in `float`, and
/// assignment rounds once, to nearest even. A format without infinities overflows to NaN, and one
/// without NaN saturates.
template <class Bits, int FractionBits, Specials Kind = Specials::ieee,
          int Width = 8 * sizeof(Bits)>
struct SmallFloat {
  Bits bits;

  SmallFloat() = default;
  constexpr SmallFloat(float value) : bits(encode<uint32_t>(value)) {}
  constexpr SmallFloat(double value) : bits(encode<uint64_t>(value)) {}
  template <class Integer>
    requires std::is_integral_v<Integer>
  constexpr SmallFloat(Integer value) : SmallFloat(static_cast<double>(value)) {}

  static constexpr SmallFloat from_bits(Bits pattern) { return std::bit_cast<SmallFloat>(pattern); }

  constexpr operator float() const {
    constexpr int shift = 23 - FractionBits;
    const uint32_t magnitude = bits & (kSign - 1);
    uint32_t wide = magnitude << shift;
    if constexpr (kBias != 127) {
      const float subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) * kStep;
      [[maybe_unused]] const uint32_t special = wide | 0x7f800000U;
      wide += uint32_t{127 - kBias} << 23;
      wide = magnitude < (1U << FractionBits) ? std::bit_cast<uint32_t>(subnormal) : wide;
      if constexpr (Kind <= Specials::nan) wide = magnitude >= kOverflow ? special : wide;
      if constexpr (Kind == Specials::unsigned_zero) wide = bits == kSign ? 0x7fc00000U : wide;
    }
    return std::bit_cast<float>(wide | ((bits & kSign) << (32 - Width)));
  }

  constexpr SmallFloat& operator+=(float other) { return *this = *this + other; }
  constexpr SmallFloat& operator-=(float other) { return *this = *this - other; }
  constexpr SmallFloat& operator*=(float other) { return *this = *this * other; }
  constexpr SmallFloat& operator/=(float other) { return *this = *this / other; }

 private:
  static constexpr int kBias =
      (1 << (Width - FractionBits - 2)) - (Kind == Specials::unsigned_zero ? 0 : 1);
  static constexpr uint32_t kSign = 1U << (Width - 1);
  /// What too large a magnitude becomes.
  static constexpr uint32_t kOverflow = Kind == Specials::ieee
                                            ? kSign - (1U << FractionBits)
                                            : kSign - (Kind == Specials::unsigned_zero ? 0 : 1);
  static constexpr uint32_t kNan =
      kOverflow | (Kind == Specials::ieee ? 1U << (FractionBits - 1) : 0);
  static constexpr auto kStep =
      static_cast<float>(std::bit_cast<double>(uint64_t{1024 - kBias - FractionBits} << 52));

  // Selects, not branches, so that loops over it vectorise.
  template <class Word, class Wide>
  static constexpr Bits encode(Wide value) {
    constexpr int width = 8 * sizeof(Word);
    constexpr int fraction = std::numeric_limits<Wide>::digits - 1;
    constexpr int shift = fraction - FractionBits;
    constexpr Word rebias = std::numeric_limits<Wide>::max_exponent - 1 - kBias;
    const auto word = std::bit_cast<Word>(value);
    const Word magnitude = word & (~Word{0} >> 1);
    const Word half = (Word{1} << (shift - 1)) - 1 + ((magnitude >> shift) & 1);
    Word code = (magnitude - (rebias << fraction) + half) >> shift;
    if constexpr (rebias != 0) {
      // Adding this power of two leaves the subnormal's bits at the bottom of the sum.
      constexpr Word aligner = (rebias + shift + 1) << fraction;
      const Wide aligned = std::bit_cast<Wide>(magnitude) + std::bit_cast<Wide>(aligner);
      code = magnitude < (rebias + 1) << fraction ? std::bit_cast<Word>(aligned) - aligner : code;
    }
    code = code > kOverflow ? kOverflow : code;
    code = magnitude > std::bit_cast<Word>(std::numeric_limits<Wide>::infinity()) ? kNan : code;
    if (Kind == Specials::unsigned_zero && code == 0) return 0;
    return static_cast<Bits>(code | ((word >> (width - Width)) & kSign));
  }
};

/// The element types, under the names that manifests use.
inline namespace types {
using f64 = double;
using f32 = float;
using f16 = SmallFloat<uint16_t, 10>;
using bf16 = SmallFloat<uint16_t, 7>;
using f8e4m3 = SmallFloat<uint8_t, 3, Specials::nan>;
using f8e5m2 = SmallFloat<uint8_t, 2>;
using f8e4m3fnuz = SmallFloat<uint8_t, 3, Specials::unsigned_zero>;
using f8e5m2fnuz = SmallFloat<uint8_t, 2, Specials::unsigned_zero>;
using f4e2m1 = SmallFloat<uint8_t, 1, Specials::none, 4>;  ///< In the low half of its byte.
using i64 = int64_t;
using i32 = int32_t;
using i8 = int8_t;
using u8 = uint8_t;
}  // namespace types

}  // namespace opfuzz
