// Vectorised functions and matrix products: Eigen's where it has them right, and series elsewhere.

#include "oracles/evaluation/elementary.h"

#include <Eigen/Core>
#include <algorithm>
#include <numbers>
#include <utility>

#include "oracles/evaluation/lanes.h"

namespace opfuzz::oracle {
namespace {

using V = Doubles;
using Array = Eigen::Array<double, kWidth<V>, 1>;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <size_t Size>
OPFUZZ_INLINE V polynomial(V x, const std::array<double, Size>& coefficients) {
  V sum = splat<V>(coefficients.back());
#pragma GCC unroll 32
  for (size_t i = Size - 1; i > 0; --i) sum = sum * x + coefficients[i - 1];
  return sum;
}

/// The coefficients sign^i / (first + step * i)!.
template <size_t Size>
constexpr std::array<double, Size> taylor(int first, int step, int sign) {
  std::array<double, Size> coefficients{};
  double term = 1;
  for (int n = 0, i = 0; i < static_cast<int>(Size); term /= ++n) {
    if (n != first + step * i) continue;
    coefficients[i++] = term;
    term *= sign;
  }
  return coefficients;
}

/// Eigen's is wrong at both ends of its range, and spends a division on bits that are not needed.
OPFUZZ_INLINE V exp_of(V x) {
  // Adding this leaves a whole number in the low bits of the sum.
  constexpr double kShifter = 0x1.8p52;
  constexpr std::array<double, 2> kLn2{0x1.62e42feep-1, 0x1.a39ef35793c76p-33};
  constexpr auto kSeries = taylor<12>(0, 1, 1);
  const V shifted = x * std::numbers::log2e + kShifter;
  const V twos = shifted - kShifter;
  const V rest = x - twos * kLn2[0] - twos * kLn2[1];
  const V y = polynomial(rest, kSeries) * std::bit_cast<V>((bits_of(shifted) + 1023) << 52);
  return magnitude(x) <= kExpLimit<double> ? y : greater(V{}, x * kInfinity<V>);
}

OPFUZZ_INLINE V expm1_of(V x) {
  constexpr auto kSeries = taylor<7>(1, 1, 1);
  return magnitude(x) < 0x1p-6 ? x * polynomial(x, kSeries) : exp_of(x) - 1;
}

// Formulas on narrower types never reach double's subnormals, where Eigen's log is wrong.
OPFUZZ_INLINE V log_of(V x) {
  Array array;
  store(array.data(), x);
  array = array.log();
  return load<V>(array.data());
}

OPFUZZ_INLINE V log1p_of(V x) {
  const V shifted = 1 + x;
  const V corrected = log_of(shifted) * (x / (shifted - 1));
  return shifted == 1 || x == kInfinity<V> ? x : corrected;
}

OPFUZZ_INLINE V sqrt_of(V x) {
  for (int64_t i = 0; i < kWidth<V>; ++i) x[i] = std::sqrt(x[i]);
  return x;
}

OPFUZZ_INLINE V tanh_of(V x) {
  const V t = expm1_of(-2 * magnitude(x));
  return with_sign(magnitude(t / (t + 2)), x);
}

constexpr double kErfLimit = 6;
constexpr size_t kErfTerms = 24;

OPFUZZ_INLINE auto erf_variable(auto size) { return 3.5 * size / (size + 4.5) - 1; }

/// Chebyshev interpolation of erfc(x) exp(x^2) in erf_variable(x), which is -1 to 1 on [0, 6].
std::array<double, kErfTerms> erf_coefficients() {
  std::array<double, kErfTerms> coefficients{};
  for (size_t node = 0; node < kErfTerms; ++node) {
    const double angle = std::numbers::pi * (static_cast<double>(node) + 0.5) / kErfTerms;
    const double x = 4.5 * (std::cos(angle) + 1) / (2.5 - std::cos(angle));
    const double value = std::erfc(x) * std::exp(x * x) * 2 / kErfTerms;
    for (size_t i = 0; i < kErfTerms; ++i) {
      coefficients[i] += value * std::cos(static_cast<double>(i) * angle);
    }
  }
  return coefficients;
}

OPFUZZ_INLINE V erf_of(V x, const std::array<double, kErfTerms>& coefficients) {
  const V size = lesser(splat<V>(kErfLimit), magnitude(x));
  const V t = erf_variable(size);
  V next{};
  V current{};
  for (size_t i = kErfTerms - 1; i > 0; --i) {
    next = std::exchange(current, 2 * t * current + (coefficients[i] - next));
  }
  const V far = 1 - (t * current - next + coefficients[0] / 2) * exp_of(-size * size);
  constexpr std::array<double, 5> kNearZero{1, -1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216};
  const V near = 2 * std::numbers::inv_sqrtpi * size * polynomial(size * size, kNearZero);
  return with_sign(size < 0x1p-4 ? near : far, x);
}

constexpr double kSineLimit = 0x1p20;

/// sin(x + quarter_turns * pi / 2) for |x| up to kSineLimit.
OPFUZZ_INLINE V sine_of(V x, double quarter_turns) {
  // Pi in three parts, of which the first two are short enough for exact products.
  constexpr std::array<double, 3> kPi{0x1.921fb54p1, 0x1.10b46118p-29, 0x1.313198a2e037p-60};
  const V whole = nearest_multiple(x * std::numbers::inv_pi + quarter_turns / 2, splat<V>(1));
  const V turns = whole - quarter_turns / 2;
  const V rest = x - turns * kPi[0] - turns * kPi[1] - turns * kPi[2];
  constexpr auto kSeries = taylor<10>(1, 2, -1);
  const V sine = rest * polynomial(rest * rest, kSeries);
  return nearest_multiple(whole, splat<V>(2)) == whole ? sine : -sine;
}

template <class Function>
[[gnu::flatten]] void each(const double* from, int64_t count, double* to,
                           const Function& function) {
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; i += kWidth<V>) store(to + i, function(load<V>(from + i)));
}

}  // namespace

void evaluate(Function function, const double* from, int64_t count, double* to) {
  switch (function) {
    case Function::sqrt: return each(from, count, to, [](V x) { return sqrt_of(x); });
    case Function::rsqrt: return each(from, count, to, [](V x) { return 1 / sqrt_of(x); });
    case Function::exp: return each(from, count, to, [](V x) { return exp_of(x); });
    case Function::expm1: return each(from, count, to, [](V x) { return expm1_of(x); });
    case Function::log: return each(from, count, to, [](V x) { return log_of(x); });
    case Function::log1p: return each(from, count, to, [](V x) { return log1p_of(x); });
    case Function::tanh: return each(from, count, to, [](V x) { return tanh_of(x); });
    case Function::erf: {
      static const auto coefficients = erf_coefficients();
      return each(from, count, to, [](V x) { return erf_of(x, coefficients); });
    }
    case Function::sin:
    case Function::cos:
      each(from, count, to, [&](V x) { return sine_of(x, function == Function::cos ? 1 : 0); });
      for (int64_t i = 0; i < count; ++i) {
        if (!(std::fabs(from[i]) <= kSineLimit)) to[i] = library_value(function, from[i]);
      }
      return;
      // No model spends its time in these.
    case Function::tan:
    case Function::asin:
    case Function::acos:
    case Function::atan:
    case Function::sinh:
    case Function::cosh:
    case Function::asinh:
    case Function::acosh:
    case Function::atanh:
    case Function::log2:
    case Function::log10:
    case Function::exp2:
    case Function::erfc: {
      const auto limit = argument_limit<double>(function);
      for (int64_t i = 0; i < count; ++i)
        to[i] = library_value(function, std::fabs(from[i]) > limit ? from[i] * HUGE_VAL : from[i]);
      // A last vector that is partly filled must hold no stale subnormals, which are slow.
      std::fill(to + count, to + (count + kWidth<V> - 1) / kWidth<V> * kWidth<V>, 0);
      return;
    }
    case Function::div:
    case Function::atan2:
    case Function::pow: break;
  }
  each(from, count, to, [](V x) { return 1 / x; });
}

void add_product(const double* a, const double* b, int64_t rows, int64_t columns, int64_t length,
                 double* product) {
  Eigen::Map<Matrix>(product, rows, columns).noalias() +=
      Eigen::Map<const Matrix>(a, rows, length) *
      Eigen::Map<const Matrix>(b, columns, length).transpose();
}

}  // namespace opfuzz::oracle
