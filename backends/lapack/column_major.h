#pragma once

#include <opfuzz/gtest.h>

#include <algorithm>
#include <complex>
#include <vector>

// LAPACKE would otherwise use C's complex types.
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

/// Calls the routine for the element type `T`, and throws if it reports failure.
#define LAPACK(routine, ...)                                                             \
  lapack::succeed(#routine, lapack::for_type<T>(LAPACKE_s##routine, LAPACKE_d##routine)( \
                                LAPACK_COL_MAJOR, __VA_ARGS__))

namespace lapack {

template <class T, class Single, class Double>
auto for_type(Single for_f32, Double for_f64) {
  return std::get<std::is_same_v<T, double>>(std::pair(for_f32, for_f64));
}

inline void succeed(const std::string& routine, lapack_int info) {
  if (info != 0) throw std::runtime_error(routine + " gave info = " + std::to_string(info));
}

/// A matrix as LAPACK wants it.
template <class T>
struct ColumnMajor {
  ColumnMajor(int64_t row_count, int64_t column_count)
      : rows(static_cast<lapack_int>(row_count)),
        columns(static_cast<lapack_int>(column_count)),
        leading(std::max(rows, 1)),
        values(static_cast<size_t>(leading) * std::max(columns, 1)) {}
  explicit ColumnMajor(const opfuzz::Tensor<const T>& from)
      : ColumnMajor(from.shape(0), from.shape(1)) {
    for (const opfuzz::Index& i : from.indices()) (*this)(i[0], i[1]) = from[i];
  }

  T& operator()(int64_t row, int64_t column) { return values[row + column * leading]; }
  T* data() { return values.data(); }
  /// Fills a matrix from the top left corner, or a vector from the first column.
  void store(const opfuzz::Tensor<T>& to) {
    for (const opfuzz::Index& i : to.indices()) to[i] = (*this)(i[0], to.rank() == 1 ? 0 : i[1]);
  }
  /// The same, with zeros outside one triangle.
  void store_triangle(const opfuzz::Tensor<T>& to, bool upper) {
    for (const opfuzz::Index& i : to.indices())
      to[i] = (upper ? i[0] <= i[1] : i[0] >= i[1]) ? (*this)(i[0], i[1]) : 0;
  }

  lapack_int rows;
  lapack_int columns;
  lapack_int leading;
  std::vector<T> values;
};

/// Calls `routine` on each matrix of the batch, and on the other operands' parts that go with it.
template <class Routine, class T, class... Others>
void each_matrix(const Routine& routine, const opfuzz::Tensor<const T>& a,
                 const Others&... others) {
  if (a.rank() == 2) return routine(ColumnMajor<T>(a), others...);
  for (int64_t i = 0; i < a.shape(0); ++i)
    each_matrix(routine, a.select(0, i), others.select(0, i)...);
}

}  // namespace lapack
