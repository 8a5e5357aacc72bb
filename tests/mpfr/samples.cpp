#include "samples.h"

#include <opfuzz/generators/values.h>
#include <opfuzz/properties/comparison.h>

#include <cmath>
#include <numbers>

namespace opfuzz::test {
namespace {

template <Exact::Unary* Function>
Exact unary(long double x, long double /*exponent*/) {
  return {Function, x};
}

// MPFR's own rec_sqrt drops the sign of zero.
Exact rsqrt(long double x, long double /*exponent*/) { return 1 / Exact(mpfr_sqrt, x); }
Exact reciprocal(long double x, long double /*exponent*/) { return 1 / Exact(x); }
Exact power(long double x, long double exponent) { return {mpfr_pow, x, exponent}; }
Exact angle(long double y, long double x) { return {mpfr_atan2, y, x}; }
Exact rest(long double a, long double b) { return {mpfr_fmod, a, b}; }
// Beyond this it is 0 or 2 to thousands of bits, and MPFR is slow.
Exact erfc(long double x, long double /*exponent*/) {
  return {mpfr_erfc, std::fabs(x) > 60 ? x * HUGE_VAL : x};
}
Exact sigmoid(long double x, long double /*exponent*/) { return 1 / (1 + Exact(mpfr_exp, -x)); }

Exact softplus(long double x, long double /*exponent*/) {
  return std::fmax(x, 0) + Exact(mpfr_log1p, Exact(mpfr_exp, -std::fabs(x)));
}

/// Beyond this, GELU's factor is 0 or 1 to thousands of bits, and MPFR is slow.
constexpr long double kGeluLimit = 60;

Exact gelu(long double x, long double /*exponent*/) {
  if (std::fabs(x) > kGeluLimit) return std::fmax(x, -0.0L);
  return Exact(x) / 2 * Exact(mpfr_erfc, -x / Exact(mpfr_sqrt, 2));
}

Exact gelu_tanh(long double x, long double /*exponent*/) {
  if (std::fabs(x) > kGeluLimit) return std::fmax(x, -0.0L);
  static const Exact factor(mpfr_sqrt, 8 / Exact(mpfr_acos, -1));
  return x / (1 + Exact(mpfr_exp, -factor * (x + Exact(44715) / 1e6 * x * x * x)));
}

std::vector<long double> landmarks(const Format& format) {
  std::vector<long double> places{0, 0x1p-6, 0x1p-4, 0.5, 1, 2, 6, 340, 5000, 0x1p20, HUGE_VAL};
  for (const long double limit : {format.max, format.min_normal, format.step}) {
    places.insert(places.end(), {limit, std::sqrt(limit), std::log(limit), std::log(limit / 2)});
  }
  const long double roundoff = format.unit_roundoff();
  places.insert(places.end(), {roundoff, std::log(roundoff), std::log(roundoff) / 2});
  for (long double turns = 1; turns < 1e9; turns = std::ceil(turns * 1.3L))
    places.push_back(turns * std::numbers::pi_v<long double> / 2);
  return places;
}

Elements arguments(Choices& choices, DType dtype) {
  std::vector<uint64_t> bits;
  if (size_of(dtype) == 2) {
    for (uint64_t pattern = 0; pattern <= UINT16_MAX; ++pattern) bits.push_back(pattern);
  } else {
    for (const long double place : landmarks(format_of(dtype))) {
      for (int step = -3; step <= 3; ++step)
        bits.insert(bits.end(), {encode(dtype, place) + step, encode(dtype, -place) + step});
    }
    for (int batch = 0; batch < 400; ++batch) {
      const Elements drawn = draw_values(choices, dtype, 24);
      for (int64_t i = 0; i < drawn.size(); ++i) bits.push_back(drawn.bits(i));
    }
  }
  Elements values(dtype, std::ssize(bits));
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, bits[i]);
  return values;
}

/// Small whole and half numbers, those that take the power to an end of the range, and any others.
Elements exponents_for(Choices& choices, const Elements& bases) {
  const Format& format = format_of(bases.dtype());
  Elements exponents(bases.dtype(), bases.size());
  for (int64_t i = 0; i < bases.size(); ++i) {
    if (choices.percent(30)) {
      exponents.set(i, static_cast<double>(choices.between(-8, 8)) / 2);
    } else if (choices.percent(50)) {
      const double power = choices.pick({format.max, format.min_normal, format.step, 3.0});
      exponents.set(i, std::log(power) / std::log(std::fabs(bases.value(i))));
    } else {
      exponents.set_bits(i, draw_values(choices, bases.dtype(), 1).bits(0));
    }
  }
  return exponents;
}

}  // namespace

const std::vector<TestedFunction>& tested_functions() {
  static const std::vector<TestedFunction> functions{
      {"exp", "exp", unary<mpfr_exp>},
      {"expm1", "expm1", unary<mpfr_expm1>},
      {"log", "log", unary<mpfr_log>},
      {"log1p", "log1p", unary<mpfr_log1p>},
      {"sqrt", "sqrt", unary<mpfr_sqrt>, 0},
      {"rsqrt", "rsqrt", rsqrt},
      {"reciprocal", "reciprocal", reciprocal, 0},
      {"sin", "sin", unary<mpfr_sin>},
      {"cos", "cos", unary<mpfr_cos>},
      {"tanh", "tanh", unary<mpfr_tanh>},
      {"erf", "erf", unary<mpfr_erf>},
      {"tan", "tan", unary<mpfr_tan>},
      {"asin", "asin", unary<mpfr_asin>},
      {"acos", "acos", unary<mpfr_acos>},
      {"atan", "atan", unary<mpfr_atan>},
      {"sinh", "sinh", unary<mpfr_sinh>},
      {"cosh", "cosh", unary<mpfr_cosh>},
      {"asinh", "asinh", unary<mpfr_asinh>},
      {"acosh", "acosh", unary<mpfr_acosh>},
      {"atanh", "atanh", unary<mpfr_atanh>},
      {"log2", "log2", unary<mpfr_log2>},
      {"log10", "log10", unary<mpfr_log10>},
      {"exp2", "exp2", unary<mpfr_exp2>},
      {"erfc", "erfc", erfc},
      {"atan2", "atan2", angle},
      {"fmod", "mod", rest, 0, 0, "fmod = true"},
      {"pow", "pow", power},
      // A call's 4 ULP can be 8 of a later result, and a rounding can be 1.
      {"sigmoid", "sigmoid", sigmoid, 8 + 4},
      {"softplus", "softplus", softplus, 4 * 8 + 2},
      {"gelu", "gelu", gelu, 8 + 8, 0.5, "approximate = 'none'"},
      {"gelu_tanh", "gelu", gelu_tanh, 8 + 12, 0.5, "approximate = 'tanh'"}};
  return functions;
}

Call sample_call(const TestedFunction& function, DType dtype) {
  Choices choices(1);
  const Elements x = arguments(choices, dtype);
  std::vector<Operand> inputs{dense_operand({x.size()}, x)};
  if (function.op == "pow" || function.op == "atan2" || function.op == "mod")
    inputs.push_back(dense_operand({x.size()}, exponents_for(choices, x)));
  return make_call(function.op, inputs, function.attributes, dtype);
}

}  // namespace opfuzz::test
