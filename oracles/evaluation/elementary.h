#pragma once

#include <opfuzz/model/numerics.h>

#include <cmath>
#include <numeric>

namespace opfuzz::oracle {

/// The C library's value of a function of one argument.
template <class Real>
Real library_value(Function function, Real x) {
  switch (function) {
    case Function::sqrt: return std::sqrt(x);
    case Function::rsqrt: return 1 / std::sqrt(x);
    case Function::exp: return std::exp(x);
    case Function::expm1: return std::expm1(x);
    case Function::log: return std::log(x);
    case Function::log1p: return std::log1p(x);
    case Function::sin: return std::sin(x);
    case Function::cos: return std::cos(x);
    case Function::tanh: return std::tanh(x);
    case Function::erf: return std::erf(x);
    case Function::tan: return std::tan(x);
    case Function::asin: return std::asin(x);
    case Function::acos: return std::acos(x);
    case Function::atan: return std::atan(x);
    case Function::sinh: return std::sinh(x);
    case Function::cosh: return std::cosh(x);
    case Function::asinh: return std::asinh(x);
    case Function::acosh: return std::acosh(x);
    case Function::atanh: return std::atanh(x);
    case Function::log2: return std::log2(x);
    case Function::log10: return std::log10(x);
    case Function::exp2: return std::exp2(x);
    case Function::erfc: return std::erfc(x);
    case Function::div:
    case Function::atan2:
    case Function::pow: break;
  }
  return 1 / x;
}

/// Past this, exp's result is far outside the range of every type that `Real` is used for. In long
/// double the argument is then clamped, so that the result is never 0 or infinity.
template <class Real>
inline constexpr Real kExpLimit = sizeof(Real) > 8 ? 5000 : 340;

/// Past this magnitude of its argument, a function is treated as exp is past kExpLimit.
template <class Real>
Real argument_limit(Function function) {
  if (function == Function::erfc) return std::sqrt(kExpLimit<Real>);
  const bool grows = function == Function::exp || function == Function::expm1 ||
                     function == Function::exp2 || function == Function::sinh ||
                     function == Function::cosh;
  return grows ? kExpLimit<Real> : std::numeric_limits<Real>::infinity();
}

inline void evaluate(Function function, const long double* from, int64_t count, long double* to) {
  const auto limit = argument_limit<long double>(function);
  for (int64_t i = 0; i < count; ++i) {
    const bool is_far = std::fabs(from[i]) > limit && std::isfinite(from[i]);
    to[i] = library_value(function, is_far ? std::copysign(limit, from[i]) : from[i]);
  }
}

/// Vectorised, and within 2^-40 of the truth, but an argument past its limit counts as infinite.
/// It may finish its last vector, and the buffers must not overlap.
void evaluate(Function function, const double* from, int64_t count, double* to);

/// product[rows, columns] += a[rows, length] times the transpose of b[columns, length].
void add_product(const double* a, const double* b, int64_t rows, int64_t columns, int64_t length,
                 double* product);

inline void add_product(const long double* a, const long double* b, int64_t rows, int64_t columns,
                        int64_t length, long double* product) {
  for (const long double* row = a; rows-- > 0; row += length) {
    for (int64_t column = 0; column < columns; ++column, ++product)
      *product = std::inner_product(row, row + length, b + column * length, *product);
  }
}

}  // namespace opfuzz::oracle
