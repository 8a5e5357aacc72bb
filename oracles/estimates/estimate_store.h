#pragma once

// Which stored values a block of estimates accepts. Each `mark_open` sets a byte to 1 for the
// elements that it does not, and to 0 for the others, and says whether any is open.

#include "oracles/estimates/estimate.h"
#include "oracles/intervals/interval_screen.h"

namespace opfuzz::oracle {

/// A tie gives the end, and so the sign of its zero.
template <class Real>
OPFUZZ_INLINE Real closest_between(Real value, Real low, Real high) {
  return greater(lesser(value, high), low);
}

template <class T, class Word>
[[gnu::flatten, gnu::noinline]] bool mark_outside(const T* actual, const float* lows,
                                                  const float* highs, int64_t count,
                                                  bool checks_zero_sign,
                                                  uint8_t* __restrict is_open) {
  constexpr Word kAll = std::numeric_limits<Word>::max();
  const Word of_zero = checks_zero_sign ? kAll : kAll >> 1;
  Word any = 0;
  for (int64_t i = 0; i < count; ++i) {
    const float value = actual[i];
    const float low = lows[i];
    const T stored = closest_between(value, low, highs[i]);
    const Word differing = std::bit_cast<Word>(stored) ^ std::bit_cast<Word>(actual[i]);
    const Word counted = value == 0 ? of_zero : kAll;
    const Word wrong = is_nan(value) && is_nan(low) ? 0 : differing & counted;
    is_open[i] = wrong != 0 ? 1 : 0;
    any |= wrong;
  }
  return any != 0;
}

[[gnu::noinline]] inline bool mark_unequal(const double* __restrict references, DType dtype,
                                           const std::byte* actual, int64_t count,
                                           uint8_t* __restrict is_open) {
  return visit_dtype(dtype == DType::boolean ? DType::u8 : dtype, [&](auto zero) {
    using Element = decltype(zero);
    const auto* values = reinterpret_cast<const Element*>(actual);
    int64_t open = 0;
    if constexpr (std::is_integral_v<Element>) {
      for (int64_t i = 0; i < count; ++i)
        open += references[i] != static_cast<double>(int64_t{values[i]});
      for (int64_t i = 0; open > 0 && i < count; ++i)
        is_open[i] = references[i] != static_cast<double>(values[i]);
    }
    return open > 0;
  });
}

/// For integers, and floats no wider than f32. A narrower result may be rounded to f32 first, so
/// its ends are too.
[[gnu::flatten]] inline bool mark_open(const Estimates<Doubles> expected, const OutputJob& job,
                                       const std::byte* actual, int64_t count, uint8_t* is_open) {
  if (!is_float(job.dtype))
    return mark_unequal(expected.middles, job.dtype, actual, count, is_open);
  // In a narrow type, a kernel's errors seldom show at all.
  if (job.dtype != DType::f32 && are_nearest(job.dtype, actual, expected.middles, count))
    return false;
  using Singles = float __attribute__((vector_size(kVectorBytes / 2)));
  alignas(64) std::array<float, IntervalDomain<Doubles>::kBlock> lows;
  alignas(64) decltype(lows) highs;
  for (int64_t i = 0; i < count; i += kWidth<Doubles>) {
    const Interval<Doubles> ends = expected.interval(i);
    const auto low = __builtin_convertvector(ends.lo, Singles);
    const auto high = __builtin_convertvector(ends.hi, Singles);
    std::memcpy(&lows[i], &low, sizeof low);
    std::memcpy(&highs[i], &high, sizeof high);
  }
  const auto mark = [&]<class T, class Word>(T, Word) {
    return mark_outside<T, Word>(reinterpret_cast<const T*>(actual), lows.data(), highs.data(),
                                 count, job.checks_zero_sign, is_open);
  };
  switch (job.dtype) {
    case DType::f32: return mark(f32{}, uint32_t{});
    case DType::f16: return mark(f16{}, uint16_t{});
    case DType::bf16: return mark(bf16{}, uint16_t{});
    case DType::f8e4m3: return mark(f8e4m3{}, uint8_t{});
    case DType::f8e5m2: return mark(f8e5m2{}, uint8_t{});
    default: std::fill_n(is_open, count, 1); return true;
  }
}

/// Other types than f64 and f32 pass only where no rounding is needed.
inline bool mark_open(const Estimates<long double> expected, const OutputJob& job,
                      const std::byte* actual, int64_t count, uint8_t* is_open) {
  std::array<long double, IntervalDomain<long double>::kBlock> values;
  decode_all(job.dtype, actual, count, values.data());
  bool any = false;
  for (int64_t i = 0; i < count; ++i) {
    const Interval<long double> ends = expected.interval(i);
    long double stored = closest_between(values[i], ends.lo, ends.hi);
    if (job.dtype == DType::f64) stored = static_cast<double>(stored);
    if (job.dtype == DType::f32) stored = static_cast<float>(stored);
    const bool has_right_sign =
        !job.checks_zero_sign || std::signbit(stored) == std::signbit(values[i]);
    const bool passes = is_nan(values[i]) ? is_nan(stored) : stored == values[i] && has_right_sign;
    is_open[i] = passes ? 0 : 1;
    any |= !passes;
  }
  return any;
}

}  // namespace opfuzz::oracle
