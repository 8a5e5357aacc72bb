#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace opfuzz {

/// A dense, row-major matrix that owns its values, and starts as zeros.
template <class Number>
struct MatrixOf {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<Number> values;

  MatrixOf(int64_t row_count, int64_t column_count)
      : rows(row_count), columns(column_count), values(static_cast<size_t>(rows * columns)) {}

  Number& operator()(int64_t row, int64_t column) { return values[row * columns + column]; }
  Number operator()(int64_t row, int64_t column) const { return values[row * columns + column]; }
};

/// The matrix whose elements are `rule(row, column)`, called in row-major order.
template <class Rule>
auto matrix_of(int64_t rows, int64_t columns, const Rule& rule) {
  MatrixOf<decltype(rule(rows, columns))> result(rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) result(row, column) = rule(row, column);
  }
  return result;
}

template <class Number>
MatrixOf<Number> transposed(const MatrixOf<Number>& a) {
  return matrix_of(a.columns, a.rows, [&](int64_t row, int64_t column) { return a(column, row); });
}

/// What checks compute in: at least 11 bits wider than f64.
using Matrix = MatrixOf<long double>;

}  // namespace opfuzz
