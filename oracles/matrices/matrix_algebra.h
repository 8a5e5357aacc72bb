#pragma once

// The arithmetic of checks. Its own error is 2^-11 of an f64 kernel's, and its range holds the
// square of any f64.

#include <opfuzz/core/matrix.h>

#include <optional>

namespace opfuzz {

Matrix identity_matrix(int64_t size);
Matrix operator+(Matrix a, const Matrix& b);
Matrix operator-(Matrix a, const Matrix& b);
Matrix operator*(const Matrix& a, const Matrix& b);
/// `a` times the diagonal matrix of a row vector.
Matrix scaled_columns(Matrix a, const Matrix& factors);
/// The first rows and columns.
Matrix corner(const Matrix& a, int64_t rows, int64_t columns);

// Norms. NaN wins in each.

/// Frobenius.
long double norm(const Matrix& a);
long double largest_magnitude(const Matrix& a);
/// A row vector of 2-norms.
Matrix column_norms(const Matrix& a);
/// From below, by a few steps of power iteration. Good to a small factor, and quick.
long double estimated_2_norm(const Matrix& a);

/// A row vector, largest first. The matrix must be finite.
Matrix singular_values(const Matrix& a);
/// Reads the lower triangle.
bool is_positive_definite(Matrix a);

/// The powers of two d, as a row vector, that give d^-1 a d rows and columns of like lengths.
Matrix balancing_scales(Matrix a);

/// Gaussian elimination of a square matrix, with partial pivoting.
class Elimination {
 public:
  explicit Elimination(const Matrix& a);

  long double pivot(int64_t i) const { return factors_(i, i); }
  long double determinant() const;
  /// How much larger than the matrix its upper factor is, and at least 1. Errors grow with it.
  long double growth() const { return growth_; }
  /// Empty if a pivot is zero.
  std::optional<Matrix> inverse() const;

 private:
  Matrix factors_;
  std::vector<int64_t> source_rows_;
  long double sign_ = 1;
  long double growth_ = 1;
};

}  // namespace opfuzz
