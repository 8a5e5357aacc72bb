#pragma once

// Textbook algorithms in the operands' own type. They share no code with the checks.

#include <opfuzz/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

namespace textbook {

using opfuzz::Tensor;

/// Whether products cut their f32 operands to TF32, as a matrix unit does.
inline thread_local bool uses_tf32 = false;

inline double times(double a, double b) { return a * b; }
inline float times(float a, float b) {
  const auto cut = [](float x) {
    return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & ~uint32_t{0x1fff});
  };
  return uses_tf32 ? cut(a) * cut(b) : a * b;
}

template <class T>
struct Dense {
  Dense(int64_t m, int64_t n, T diagonal = 0) : rows(m), columns(n), values(m * n) {
    for (int64_t i = 0; i < std::min(m, n); ++i) (*this)(i, i) = diagonal;
  }
  explicit Dense(const Tensor<const T>& from) : Dense(from.shape(0), from.shape(1)) {
    for (int64_t i = 0; i < rows * columns; ++i) values[i] = from(i / columns, i % columns);
  }

  T& operator()(int64_t i, int64_t j) { return values[i * columns + j]; }
  T operator()(int64_t i, int64_t j) const { return values[i * columns + j]; }
  Dense t() const {
    Dense result(columns, rows);
    for (int64_t i = 0; i < rows * columns; ++i) result(i % columns, i / columns) = values[i];
    return result;
  }
  Dense operator*(const Dense& b) const {
    Dense result(rows, b.columns);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t k = 0; k < columns; ++k) {
        for (int64_t j = 0; j < b.columns; ++j) result(i, j) += times((*this)(i, k), b(k, j));
      }
    }
    return result;
  }
  /// From the top left corner.
  void store(const Tensor<T>& to) const {
    for (int64_t i = 0; i < to.shape(0); ++i) {
      for (int64_t j = 0; j < to.shape(1); ++j) to(i, j) = (*this)(i, j);
    }
  }

  int64_t rows;
  int64_t columns;
  std::vector<T> values;
};

/// Makes `a` upper triangular by partial pivoting, does the same to `b`, and returns det(a).
template <class T>
T eliminate(Dense<T>& a, Dense<T>& b) {
  T determinant = 1;
  for (int64_t k = 0; k < a.rows; ++k) {
    int64_t pivot = k;
    for (int64_t i = k; i < a.rows; ++i)
      pivot = std::abs(a(i, k)) > std::abs(a(pivot, k)) ? i : pivot;
    for (Dense<T>* side : {&a, &b}) {
      for (int64_t j = 0; j < side->columns; ++j) std::swap((*side)(k, j), (*side)(pivot, j));
    }
    determinant *= pivot == k ? a(k, k) : -a(k, k);
    for (int64_t i = k + 1; i < a.rows && a(k, k) != 0; ++i) {
      const T factor = a(i, k) / a(k, k);
      for (int64_t j = k; j < a.columns; ++j) a(i, j) -= times(factor, a(k, j));
      for (int64_t j = 0; j < b.columns; ++j) b(i, j) -= times(factor, b(k, j));
    }
  }
  return determinant;
}

template <class T>
Dense<T> solved(Dense<T> a, Dense<T> b) {
  eliminate(a, b);
  for (int64_t i = a.rows - 1; i >= 0; --i) {
    if (a(i, i) == 0) throw std::runtime_error("the matrix is singular");
    for (int64_t j = 0; j < b.columns; ++j) {
      for (int64_t k = i + 1; k < a.rows; ++k) b(i, j) -= times(a(i, k), b(k, j));
      b(i, j) /= a(i, i);
    }
  }
  return b;
}

/// Householder's method. Leaves r in `a`, and returns the first `count` columns of q.
template <class T>
Dense<T> factor_qr(Dense<T>& a, int64_t count) {
  Dense<T> normals(a.columns, a.rows);
  const auto reflect = [&](int64_t k, Dense<T>& b) {
    for (int64_t j = 0; j < b.columns; ++j) {
      T along = 0;
      for (int64_t i = k; i < b.rows; ++i) along += times(normals(k, i), b(i, j));
      for (int64_t i = k; i < b.rows; ++i) b(i, j) -= 2 * times(along, normals(k, i));
    }
  };
  const auto normalise = [&](int64_t k) {
    T largest = 0;
    T squares = 0;
    T* normal = &normals(k, 0);
    for (int64_t i = k; i < a.rows; ++i) largest = std::max(largest, std::abs(normal[i]));
    if (largest == 0) return;
    for (int64_t i = k; i < a.rows; ++i) squares += normal[i] / largest * (normal[i] / largest);
    for (int64_t i = k; i < a.rows; ++i) normal[i] = normal[i] / largest / std::sqrt(squares);
  };
  const int64_t steps = std::min(a.rows, a.columns);
  for (int64_t k = 0; k < steps; ++k) {
    for (int64_t i = k; i < a.rows; ++i) normals(k, i) = a(i, k);
    normalise(k);
    normals(k, k) += std::copysign(T{1}, normals(k, k));
    normalise(k);
    reflect(k, a);
    for (int64_t i = k + 1; i < a.rows; ++i) a(i, k) = 0;
  }
  Dense<T> q(a.rows, count, 1);
  for (int64_t k = steps - 1; k >= 0; --k) reflect(k, q);
  return q;
}

/// Calls `routine` on each matrix of the batch, and on what belongs to it in the other operands.
template <class T, class Routine, class... Others>
void per_matrix(const Routine& routine, const Tensor<const T>& a, const Others&... others) {
  for (const opfuzz::Index& item : opfuzz::indices(a.shape().range(0, a.rank() - 2))) {
    const auto part = [&](auto tensor) {
      for (const int64_t coordinate : item) tensor = tensor.select(0, coordinate);
      return tensor;
    };
    routine(Dense<T>(part(a)), part(others)...);
  }
}

}  // namespace textbook
