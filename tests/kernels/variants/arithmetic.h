#pragma once

// The kinds of arithmetic that devices have, made from float.

#include <opfuzz/gtest.h>

#include <cfenv>
#include <cmath>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace variants {

using namespace opfuzz;

/// What happens to the result of each step.
using Round = float (*)(float);

inline float as_f32(float x) { return x; }
inline float as_f16(float x) { return f16(x); }
inline float as_bf16(float x) { return bf16(x); }

inline float flushed_f16(float x) { return std::fabs(x) < 0x1p-14F ? std::copysign(0.0F, x) : x; }
inline float as_flushed_f16(float x) { return as_f16(flushed_f16(x)); }

/// Adds `carry` to the bits of x, and clears the lowest `dropped`.
inline float cut(float x, int dropped, uint32_t carry) {
  if (std::isnan(x)) return x;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(x) + carry) >> dropped << dropped);
}
inline float rounded_to_tf32(float x) { return cut(x, 13, 1U << 12); }
inline float truncated_to_tf32(float x) { return cut(x, 13, 0); }

/// The value of a 16-bit type that is next toward zero.
template <class T>
float truncated(float x) {
  const T nearest = x;
  return std::fabs(nearest) > std::fabs(x) ? T::from_bits(nearest.bits - 1) : nearest;
}

/// Sets the processor's rounding direction while it lives.
class Direction {
 public:
  explicit Direction(int direction) { std::fesetround(direction); }
  Direction(const Direction&) = delete;
  Direction& operator=(const Direction&) = delete;
  ~Direction() { std::fesetround(FE_TONEAREST); }
};

#ifdef __SSE__
/// Sets the processor's FTZ and DAZ flags while it lives.
class FlushMode {
 public:
  FlushMode() { _mm_setcsr(saved_ | kFlushToZero | kDenormalsAreZero); }
  FlushMode(const FlushMode&) = delete;
  FlushMode& operator=(const FlushMode&) = delete;
  ~FlushMode() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushToZero = 0x8000;
  static constexpr unsigned kDenormalsAreZero = 0x40;
  unsigned saved_ = _mm_getcsr();
};
#endif

/// Taylor's series up to `Degree`, after taking out a power of two.
template <int Degree>
float polynomial_exp(float x) {
  if (std::isnan(x)) return x;
  x = std::fmin(std::fmax(x, -110.0F), 90.0F);
  const float twos = std::nearbyint(x * 1.44269504F);
  const float rest = x - twos * 0.693359375F + twos * 2.12194440e-4F;
  float series = 1;
  for (int power = Degree; power > 0; --power)
    series = 1 + series * rest / static_cast<float>(power);
  return std::ldexp(series, static_cast<int>(twos));
}

inline float exp_by_exp2(float x) { return std::exp2(x * 1.44269504F); }
inline float library_exp(float x) { return std::exp(x); }

/// NaN wins.
inline float larger(float a, float b) { return a > b || std::isnan(a) ? a : b; }

template <class T>
std::vector<float> floats_of(const Tensor<const T>& x) {
  return {x.data(), x.data() + x.size()};
}

template <class T, class U, class Function>
void apply(const Tensor<const T>& x, const Tensor<U>& y, const Function& function) {
  for (int64_t i = 0; i < y.size(); ++i) y.data()[i] = function(x.data()[i]);
}

/// The operands have one shape.
template <class T, class Function>
void apply(const Tensor<const T>& a, const Tensor<const T>& b, const Tensor<T>& y,
           const Function& function) {
  for (int64_t i = 0; i < y.size(); ++i) y.data()[i] = function(a.data()[i], b.data()[i]);
}

}  // namespace variants

#define VARIANT_UNARY(suite, op, type, ...) \
  OPFUZZ_TEST(suite, op, type)(auto in, auto out) { variants::apply(in, out, __VA_ARGS__); }

#define VARIANT_BINARY(suite, op, type, ...)                      \
  OPFUZZ_TEST(suite, op, type)(auto left, auto right, auto out) { \
    variants::apply(left, right, out, __VA_ARGS__);               \
  }
