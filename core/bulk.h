#pragma once

#include <opfuzz/core/dtype.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace opfuzz {

// Loops that the compiler vectorises for whichever instruction set includes them.

/// Converts whole vectors of f16 where the processor can, and returns how many elements that was.
inline int64_t convert_vectors(const auto* /*from*/, int64_t /*count*/, auto* /*to*/) { return 0; }

#ifdef __F16C__
using EightFloats = float __attribute__((vector_size(32)));
using EightDoubles = double __attribute__((vector_size(64)));

inline int64_t convert_vectors(const f16* from, int64_t count, double* to) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const EightFloats floats =
        _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
    const auto doubles = __builtin_convertvector(floats, EightDoubles);
    __builtin_memcpy(to + i, &doubles, sizeof doubles);
  }
  return i;
}

inline int64_t convert_vectors(const double* from, int64_t count, f16* to) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    EightDoubles doubles;
    __builtin_memcpy(&doubles, from + i, sizeof doubles);
    _mm_storeu_si128(
        reinterpret_cast<__m128i*>(to + i),
        _mm256_cvtps_ph(__builtin_convertvector(doubles, EightFloats), _MM_FROUND_TO_NEAREST_INT));
  }
  return i;
}
#endif

template <class Number>
void decode_all(DType dtype, const std::byte* from, int64_t count, Number* __restrict to) {
  visit_dtype(dtype == DType::boolean ? DType::u8 : dtype, [&](auto zero) {
    using Element = decltype(zero);
    const auto* elements = reinterpret_cast<const Element*>(from);
    for (int64_t i = convert_vectors(elements, count, to); i < count; ++i)
      to[i] = static_cast<Number>(elements[i]);  // NOLINT(bugprone-signed-char-misuse): a number.
  });
}

/// A float that is narrower than f32 is rounded to f32 first, which is several times quicker.
/// For an integer type, the numbers must lie within its range.
inline void encode_all(DType dtype, const double* __restrict from, int64_t count, std::byte* to) {
  visit_dtype(dtype, [&](auto zero) {
    using Element = decltype(zero);
    // Doubles become bytes a vector at a time only by way of 32 bits.
    constexpr bool kIsByte = std::is_same_v<Element, i8> || std::is_same_v<Element, u8>;
    using Between =
        std::conditional_t<kIsByte, i32,
                           std::conditional_t<std::is_arithmetic_v<Element>, double, float>>;
    // Copies, since a store of a byte could change what the lambda refers to.
    auto* __restrict elements = reinterpret_cast<Element*>(to);
    const double* __restrict numbers = from;
    for (int64_t i = convert_vectors(from, count, elements), end = count; i < end; ++i)
      elements[i] = static_cast<Element>(static_cast<Between>(numbers[i]));
  });
}

}  // namespace opfuzz
