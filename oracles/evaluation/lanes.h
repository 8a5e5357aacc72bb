#pragma once

// The oracle's arithmetic is written once over a type V, which is a `long double`, a `double` or
// a vector of doubles. Comparisons, `&&`, `||` and `?:` mean the same for all three.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace opfuzz::oracle {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using Words = int64_t __attribute__((vector_size(kVectorBytes)));

/// Elements past the end of every buffer, so that a loop may finish its last vector.
inline constexpr int64_t kPadding = 8;

template <class V>
inline constexpr bool kIsVector = std::is_same_v<V, Doubles>;
template <class V>
using Scalar = std::conditional_t<kIsVector<V>, double, V>;
template <class V>
inline constexpr int64_t kWidth = kIsVector<V> ? kVectorBytes / 8 : 1;
template <class V>
inline constexpr Scalar<V> kInfinity = std::numeric_limits<Scalar<V>>::infinity();
template <class V>
inline constexpr Scalar<V> kNan = std::numeric_limits<Scalar<V>>::quiet_NaN();
/// Finite, and so far above every element type's range that products with it still are.
template <class V>
inline constexpr Scalar<V> kHuge =
    static_cast<Scalar<V>>(sizeof(Scalar<V>) > 8 ? 0x1p8000L : 0x1p500L);

#define OPFUZZ_INLINE [[gnu::always_inline]] inline

template <class V>
OPFUZZ_INLINE V splat(Scalar<V> value) {
  return value - V{};  // Unlike adding zero, this keeps a negative zero.
}

template <class V>
OPFUZZ_INLINE V load(const Scalar<V>* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
OPFUZZ_INLINE void store(Scalar<V>* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

/// Stores no more than `count` lanes.
template <class V>
OPFUZZ_INLINE void store_some(Scalar<V>* to, V value, int64_t count) {
  if constexpr (kIsVector<V>) {
    if (count < kWidth<V>) {
      for (int64_t i = 0; i < count; ++i) to[i] = value[i];
      return;
    }
  }
  store(to, value);
}

/// Lanes from `count` on repeat the first.
template <class V>
OPFUZZ_INLINE V load_strided(const Scalar<V>* from, int64_t stride, int64_t count) {
  V value = splat<V>(from[0]);
  if constexpr (kIsVector<V>) {
    if (count >= kWidth<V>) {
      if (stride == 1) return load<V>(from);
      for (int64_t i = 1; i < kWidth<V>; ++i) value[i] = from[i * stride];
      return value;
    }
    for (int64_t i = 1; i < kWidth<V>; ++i) value[i] = from[i < count ? i * stride : 0];
  }
  return value;
}

/// 0, 1, 2, ...
template <class V>
OPFUZZ_INLINE V lane_numbers() {
  constexpr std::array<Scalar<V>, 8> numbers{0, 1, 2, 3, 4, 5, 6, 7};
  return load<V>(numbers.data());
}

/// Lanes from `count` on become `filler`.
template <class V>
OPFUZZ_INLINE V first_lanes(V value, int64_t count, V filler) {
  if (count >= kWidth<V>) return value;
  return lane_numbers<V>() < static_cast<Scalar<V>>(count) ? value : filler;
}

template <class Mask>
OPFUZZ_INLINE bool any_lane(Mask condition) {
  if constexpr (std::is_same_v<Mask, bool>) {
    return condition;
  } else {
#if defined(__AVX512F__)
    return _mm512_movepi64_mask(std::bit_cast<__m512i>(condition)) != 0;
#elif defined(__AVX2__)
    return _mm256_movemask_pd(std::bit_cast<Doubles>(condition)) != 0;
#else
    return (condition[0] | condition[1]) != 0;
#endif
  }
}

/// Combines all lanes into every lane, by `combine`, which must be symmetric.
template <class V, class Combine>
OPFUZZ_INLINE V fold(V value, const Combine& combine) {
  if constexpr (kWidth<V> == 8) {
    value = combine(value, __builtin_shufflevector(value, value, 4, 5, 6, 7, 0, 1, 2, 3));
    value = combine(value, __builtin_shufflevector(value, value, 2, 3, 0, 1, 6, 7, 4, 5));
    return combine(value, __builtin_shufflevector(value, value, 1, 0, 3, 2, 5, 4, 7, 6));
  } else if constexpr (kWidth<V> == 4) {
    value = combine(value, __builtin_shufflevector(value, value, 2, 3, 0, 1));
    return combine(value, __builtin_shufflevector(value, value, 1, 0, 3, 2));
  } else if constexpr (kWidth<V> == 2) {
    return combine(value, __builtin_shufflevector(value, value, 1, 0));
  } else {
    return value;
  }
}

/// `condition ? a : b` for each member of a struct of vectors.
template <class V, class Mask, class Vectors>
OPFUZZ_INLINE Vectors blend(Mask condition, const Vectors& a, const Vectors& b) {
  if constexpr (kIsVector<V>) {
    using Members = std::array<V, sizeof(Vectors) / sizeof(V)>;
    const auto chosen = std::bit_cast<Members>(a);
    auto members = std::bit_cast<Members>(b);
    for (size_t i = 0; i < members.size(); ++i) members[i] = condition ? chosen[i] : members[i];
    return std::bit_cast<Vectors>(members);
  } else {
    return condition ? a : b;
  }
}

template <class V, class Vectors>
OPFUZZ_INLINE Vectors with_lane(const Vectors& vectors, int64_t lane, const Vectors& other) {
  return blend<V>(lane_numbers<V>() == static_cast<Scalar<V>>(lane), other, vectors);
}

template <class V>
OPFUZZ_INLINE Scalar<V> first_lane(V value) {
  if constexpr (kIsVector<V>) {
    return value[0];
  } else {
    return value;
  }
}

/// These two return `b` if either is NaN, as the x86 instructions do.
template <class V>
OPFUZZ_INLINE V lesser(V a, V b) {
  return a < b ? a : b;
}
template <class V>
OPFUZZ_INLINE V greater(V a, V b) {
  return a > b ? a : b;
}

// g++ would compare and blend. The forms with a mask read no undefined vector, so it does not warn.
#if defined(__AVX512F__)
OPFUZZ_INLINE Doubles lesser(Doubles a, Doubles b) { return _mm512_maskz_min_pd(0xff, a, b); }
OPFUZZ_INLINE Doubles greater(Doubles a, Doubles b) { return _mm512_maskz_max_pd(0xff, a, b); }
#elif defined(__AVX2__)
OPFUZZ_INLINE Doubles lesser(Doubles a, Doubles b) { return _mm256_min_pd(a, b); }
OPFUZZ_INLINE Doubles greater(Doubles a, Doubles b) { return _mm256_max_pd(a, b); }
#endif

template <class V>
OPFUZZ_INLINE V total(V value) {
  return fold(value, [](V a, V b) { return a + b; });
}
template <class V>
OPFUZZ_INLINE V least(V value) {
  return fold(value, [](V a, V b) { return lesser(a, b); });
}
template <class V>
OPFUZZ_INLINE V greatest(V value) {
  return fold(value, [](V a, V b) { return greater(a, b); });
}

template <class V>
OPFUZZ_INLINE auto is_nan(V value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

/// 1 where the condition holds, and otherwise 0.
template <class V, class Mask>
OPFUZZ_INLINE V flag(Mask condition) {
  return condition ? splat<V>(1) : V{};
}

template <class V>
OPFUZZ_INLINE auto bits_of(V value) {
  return std::bit_cast<std::conditional_t<kIsVector<V>, Words, int64_t>>(value);
}

template <class V>
OPFUZZ_INLINE V magnitude(V value) {
  if constexpr (kIsVector<V>) {
    return std::bit_cast<V>(bits_of(value) & INT64_MAX);
  } else {
    return std::fabs(value);
  }
}

/// `size`, which must not be negative, with the sign of `sign`.
template <class V>
OPFUZZ_INLINE V with_sign(V size, V sign) {
  if constexpr (kIsVector<V>) {
    return std::bit_cast<V>(bits_of(size) | (bits_of(sign) & INT64_MIN));
  } else {
    return std::copysign(size, sign);
  }
}

/// True for negative zero too.
template <class V>
OPFUZZ_INLINE auto has_sign(V value) {
  return with_sign(splat<V>(1), value) < 0;
}

/// The largest power of two that is at most |value|. Zero and infinity stay as they are.
template <class V>
OPFUZZ_INLINE V binade(V value) {
  if constexpr (std::is_same_v<V, long double>) {
    // Truncating the significand is far quicker than the library's ilogb and ldexp.
    const auto narrow = static_cast<double>(std::fabs(value));
    if (narrow > 0x1p-1000 && narrow < 0x1p1000) {
      const V power = binade(narrow);
      return power > std::fabs(value) ? power / 2 : power;
    }
    if (value == 0 || !std::isfinite(value)) return value == 0 ? 0 : kInfinity<V>;
    return std::scalbn(1.0L, std::ilogb(value));
  } else {
    return std::bit_cast<V>(bits_of(value) & 0x7ff0000000000000);
  }
}

/// The largest power of two that divides the value. Infinite for zero, which all of them divide.
template <class V>
OPFUZZ_INLINE V granule_of(V value) {
  const V size = magnitude(value);
  if constexpr (std::is_same_v<V, long double>) {
    const auto narrow = static_cast<double>(size);
    return narrow == size ? granule_of(narrow) : 0;
  } else {
    const auto bits = bits_of(size);
    const V lowest = size == binade(size) ? size : size - std::bit_cast<V>(bits & (bits - 1));
    return size == 0 ? splat<V>(kInfinity<V>) : lowest;
  }
}

/// The nearest multiple of `quantum`, a power of two, with ties to even.
template <class V>
OPFUZZ_INLINE V nearest_multiple(V value, V quantum) {
  const V aligner = quantum / std::numeric_limits<Scalar<V>>::epsilon();
  const V size = magnitude(value);
  return with_sign(size < aligner ? (size + aligner) - aligner : size, value);
}

template <class V>
OPFUZZ_INLINE V multiple_below(V value, V quantum) {
  const V nearest = nearest_multiple(value, quantum);
  return nearest > value ? nearest - quantum : nearest;
}

template <class V>
OPFUZZ_INLINE V multiple_above(V value, V quantum) {
  return -multiple_below(-value, quantum);
}

}  // namespace opfuzz::oracle
