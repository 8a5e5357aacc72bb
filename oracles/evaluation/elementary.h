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
    case Function::div:
    case Function::pow: break;
  }
  return 1 / x;
}

/// Past this, exp's result is far outside the range of every type that `Real` is used for. In long
/// double the argument is then clamped, so that the result is never 0 or infinity.
template <class Real>
inline constexpr Real kExpLimit = sizeof(Real) > 8 ? 5000 : 340;

inline void evaluate(Function function, const long double* from, int64_t count, long double* to) {
  const bool grows = function == Function::exp || function == Function::expm1;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_far =
        grows && std::isfinite(from[i]) && std::fabs(from[i]) > kExpLimit<long double>;
    to[i] =
        library_value(function, is_far ? std::copysign(kExpLimit<long double>, from[i]) : from[i]);
  }
}

/// Vectorised, and within 2^-40 of the truth, except that exp gives 0 or infinity past kExpLimit.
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
