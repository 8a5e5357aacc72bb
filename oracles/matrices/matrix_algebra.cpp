#include "oracles/matrices/matrix_algebra.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opfuzz {
namespace {

using Wide = long double;

const Wide* row_of(const Matrix& a, int64_t row) { return a.values.data() + row * a.columns; }

Wide dot(const Wide* a, const Wide* b, int64_t length) {
  // Two sums, so that one addition need not wait for the last.
  Wide even = length % 2 == 1 ? a[length - 1] * b[length - 1] : 0;
  Wide odd = 0;
  for (int64_t i = 0; i + 1 < length; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd;
}

/// Makes two rows orthogonal by a plane rotation. Returns false if that changes nothing of note.
bool rotate_apart(Matrix& a, int64_t first, int64_t second, Matrix& squares, Wide negligible) {
  constexpr Wide kOrthogonal = 0x1p-59L;
  Wide& first_square = squares(0, first);
  Wide& second_square = squares(0, second);
  if (std::min(first_square, second_square) <= negligible) return false;
  const Wide overlap = dot(row_of(a, first), row_of(a, second), a.columns);
  if (overlap * overlap <= kOrthogonal * kOrthogonal * first_square * second_square) return false;
  const Wide cotangent = (second_square - first_square) / (2 * overlap);
  const Wide tangent = std::copysign(1.0L, cotangent) /
                       (std::fabs(cotangent) + std::sqrt(1 + cotangent * cotangent));
  const Wide cosine = 1 / std::sqrt(1 + tangent * tangent);
  const Wide sine = cosine * tangent;
  for (int64_t i = 0; i < a.columns; ++i) {
    const Wide x = a(first, i);
    const Wide y = a(second, i);
    a(first, i) = cosine * x - sine * y;
    a(second, i) = sine * x + cosine * y;
  }
  first_square = dot(row_of(a, first), row_of(a, first), a.columns);
  second_square = dot(row_of(a, second), row_of(a, second), a.columns);
  return true;
}

Matrix row_squares(const Matrix& a) {
  return matrix_of(1, a.rows, [&](int64_t, int64_t row) {
    return dot(row_of(a, row), row_of(a, row), a.columns);
  });
}

Matrix roots(Matrix a) {
  for (Wide& value : a.values) value = std::sqrt(value);
  return a;
}

Matrix times_transposed(const Matrix& a, const Matrix& b) {
  return matrix_of(a.rows, b.rows, [&](int64_t row, int64_t column) {
    return dot(row_of(a, row), row_of(b, column), a.columns);
  });
}

}  // namespace

Matrix identity_matrix(int64_t size) {
  return matrix_of(size, size, [](int64_t row, int64_t column) -> Wide { return row == column; });
}

Matrix operator+(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values.size(); ++i) a.values[i] += b.values[i];
  return a;
}

Matrix operator-(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values.size(); ++i) a.values[i] -= b.values[i];
  return a;
}

Matrix operator*(const Matrix& a, const Matrix& b) { return times_transposed(a, transposed(b)); }

Matrix scaled_columns(Matrix a, const Matrix& factors) {
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column < a.columns; ++column) a(row, column) *= factors(0, column);
  }
  return a;
}

Matrix corner(const Matrix& a, int64_t rows, int64_t columns) {
  return matrix_of(rows, columns, [&](int64_t row, int64_t column) { return a(row, column); });
}

Wide norm(const Matrix& a) {
  return std::sqrt(dot(a.values.data(), a.values.data(), std::ssize(a.values)));
}

Wide largest_magnitude(const Matrix& a) {
  Wide largest = 0;
  for (const Wide value : a.values) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::fabs(value));
  }
  return largest;
}

Matrix column_norms(const Matrix& a) { return roots(row_squares(transposed(a))); }

Wide estimated_2_norm(const Matrix& a) {
  constexpr int kSteps = 6;
  const Wide whole = norm(a);
  if (std::min(a.rows, a.columns) <= 1 || whole == 0 || !std::isfinite(whole)) return whole;
  const Matrix squares = row_squares(a);
  const int64_t longest = std::ranges::max_element(squares.values) - squares.values.begin();
  const Matrix other = transposed(a);
  Matrix vector = matrix_of(1, a.columns, [&](int64_t, int64_t i) { return a(longest, i); });
  for (int step = 0; step < kSteps; ++step) {
    const Wide length = norm(vector);
    for (Wide& value : vector.values) value /= length;
    vector = times_transposed(vector, step % 2 == 0 ? a : other);
  }
  // The longest row can lie across the longest direction.
  return std::max(norm(vector), largest_magnitude(roots(row_squares(other))));
}

Matrix singular_values(const Matrix& a) {
  // One-sided Jacobi: once the rows are orthogonal, their lengths are the singular values.
  constexpr int kMostSweeps = 60;
  Matrix rows = a.rows <= a.columns ? a : transposed(a);
  Matrix squares = row_squares(rows);
  const Wide negligible = 0x1p-122L * largest_magnitude(squares);
  bool has_changed = true;
  for (int sweep = 0; has_changed && sweep < kMostSweeps; ++sweep) {
    has_changed = false;
    for (int64_t first = 0; first < rows.rows; ++first) {
      for (int64_t second = first + 1; second < rows.rows; ++second)
        has_changed |= rotate_apart(rows, first, second, squares, negligible);
    }
  }
  std::ranges::sort(squares.values, std::greater{});
  return roots(std::move(squares));
}

bool is_positive_definite(Matrix a) {
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column <= row; ++column) {
      const Wide rest = a(row, column) - dot(row_of(a, row), row_of(a, column), column);
      if (column == row && !(rest > 0)) return false;
      a(row, column) = column == row ? std::sqrt(rest) : rest / a(column, column);
    }
  }
  return true;
}

Elimination::Elimination(const Matrix& a) : factors_(a), source_rows_(a.rows) {
  const int64_t size = a.rows;
  std::iota(source_rows_.begin(), source_rows_.end(), 0);
  Wide upper_squares = 0;
  for (int64_t step = 0; step < size; ++step) {
    int64_t best = step;
    for (int64_t row = step + 1; row < size; ++row) {
      if (std::fabs(factors_(row, step)) > std::fabs(factors_(best, step))) best = row;
    }
    if (best != step) {
      std::swap_ranges(&factors_(best, 0), &factors_(best, 0) + size, &factors_(step, 0));
      std::swap(source_rows_[best], source_rows_[step]);
      sign_ = -sign_;
    }
    upper_squares += dot(&factors_(step, step), &factors_(step, step), size - step);
    for (int64_t row = step + 1; row < size; ++row) {
      if (factors_(row, step) == 0) continue;
      const Wide multiplier = factors_(row, step) /= pivot(step);
      for (int64_t column = step + 1; column < size; ++column)
        factors_(row, column) -= multiplier * factors_(step, column);
    }
  }
  if (upper_squares > 0) growth_ = std::max(growth_, std::sqrt(upper_squares) / norm(a));
}

Wide Elimination::determinant() const {
  Wide product = sign_;
  for (int64_t i = 0; i < factors_.rows; ++i) product *= pivot(i);
  return product;
}

std::optional<Matrix> Elimination::inverse() const {
  const int64_t size = factors_.rows;
  Matrix columns(size, size);
  for (int64_t one = 0; one < size; ++one) {
    if (pivot(one) == 0) return std::nullopt;
  }
  for (int64_t one = 0; one < size; ++one) {
    Wide* x = &columns(source_rows_[one], 0);
    x[one] = 1;
    for (int64_t i = one + 1; i < size; ++i)
      x[i] = -dot(row_of(factors_, i) + one, x + one, i - one);
    for (int64_t i = size - 1; i >= 0; --i)
      x[i] = (x[i] - dot(row_of(factors_, i) + i + 1, x + i + 1, size - i - 1)) / pivot(i);
  }
  return transposed(columns);
}

}  // namespace opfuzz
