#pragma once

// The error model and the properties that the checks of linear algebra share.

#include <opfuzz/oracles/inspection.h>

#include "oracles/matrices/matrix_algebra.h"

namespace opfuzz {

/// How often an algorithm goes over its data, which decides how its errors add up.
enum class Method : uint8_t {
  elimination,  ///< LU, Cholesky, and products.
  reflection,   ///< One orthogonal reduction.
  iteration,    ///< A reduction, and then sweeps until convergence.
};

/// The backward error that a stable method may have on a matrix of this order, relatively.
long double stable_error(const Precision& precision, Method method, int64_t order);

/// The same for a given matrix, with what underflow may cost at its scale. Empty if the matrix is
/// not finite, or is so large that the method may overflow: reflections and iterations square it.
std::optional<long double> stable_error(const Precision& precision, Method method, const Matrix& a);

/// The columns must be orthogonal unit vectors. They come from that output.
void expect_orthonormal(Inspection& it, std::string_view property, size_t output,
                        const Matrix& columns, long double tolerance);

/// The largest magnitude below the diagonal.
long double largest_below_diagonal(const Matrix& a);

/// A matrix that is far enough from singular for any stable elimination to succeed.
struct Invertible {
  /// Empty if rounding could make the matrix singular, or its inverse overflow.
  static std::optional<Invertible> from(const Precision& precision, const Matrix& a);

  Matrix inverse;
  long double norm = 0;  ///< These two are 2-norms.
  long double inverse_norm = 0;
  long double backward_error = 0;

  long double forward_error() const { return backward_error * norm * inverse_norm; }
};

/// Says what share of `stable_error` is typical for a plain random matrix of this size.
void expect_random_roundings(Inspection& it, Method method, const Matrix& a);

}  // namespace opfuzz
