#pragma once

// Textbook iterations. Each starts from, or ends with, products that may run in TF32.

#include <algorithm>
#include <complex>

#include "dense.h"

namespace textbook {

/// The rotation that makes [[p, r], [r, q]] diagonal.
template <class T>
struct Rotation {
  Rotation(T p, T q, T r) {
    const T cotangent = (q - p) / (2 * r);
    const T tangent =
        std::copysign(T{1}, cotangent) / (std::abs(cotangent) + std::hypot(T{1}, cotangent));
    cosine = 1 / std::hypot(T{1}, tangent);
    sine = cosine * tangent;
  }
  void apply(T& x, T& y) const {
    std::tie(x, y) = std::pair(cosine * x - sine * y, sine * x + cosine * y);
  }

  T cosine;
  T sine;
};

template <class T>
T frobenius(const Dense<T>& a) {
  return std::sqrt(std::inner_product(a.values.begin(), a.values.end(), a.values.begin(), T{0}));
}

/// Calls `rotate` on each pair, until it has nothing left to do.
template <class Rotate>
void sweep(int64_t count, const Rotate& rotate) {
  bool is_busy = true;
  for (int pass = 0; is_busy && pass < 50; ++pass) {
    is_busy = false;
    for (int64_t p = 0; p < count; ++p) {
      for (int64_t q = p + 1; q < count; ++q) is_busy |= rotate(p, q);
    }
  }
}

/// Jacobi's method. Leaves the eigenvalues on the diagonal, and returns the eigenvectors.
template <class T>
Dense<T> diagonalise(Dense<T>& a) {
  Dense<T> v(a.rows, a.rows, 1);
  const T small = std::numeric_limits<T>::epsilon() * frobenius(a);
  sweep(a.rows, [&](int64_t p, int64_t q) {
    if (!(std::abs(a(p, q)) > small)) return false;
    const Rotation<T> rotation(a(p, p), a(q, q), a(p, q));
    for (int64_t i = 0; i < a.rows; ++i) rotation.apply(a(p, i), a(q, i));
    for (int64_t i = 0; i < a.rows; ++i) rotation.apply(a(i, p), a(i, q));
    for (int64_t i = 0; i < a.rows; ++i) rotation.apply(v(i, p), v(i, q));
    return true;
  });
  return v;
}

template <class T>
struct Svd {
  Dense<T> u;
  std::vector<T> s;  ///< Largest first.
  Dense<T> v;
};

/// Rotates columns until they are orthogonal, and then factors them, which completes the basis.
template <class T>
Svd<T> decomposed(const Dense<T>& a, bool full) {
  if (a.rows < a.columns) {
    auto [u, s, v] = decomposed(a.t(), full);
    return {v, s, u};
  }
  const int64_t n = a.columns;
  const T size = frobenius(a);
  Dense<T> w = a.t();
  for (T& value : w.values) value /= size > 0 ? size : 1;
  Dense<T> vt(n, n, 1);
  const auto dot = [&](int64_t p, int64_t q) {
    return std::inner_product(&w(p, 0), &w(p, 0) + w.columns, &w(q, 0), T{0});
  };
  sweep(n, [&](int64_t p, int64_t q) {
    constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
    const T overlap = dot(p, q);
    const T first = dot(p, p);
    const T second = dot(q, q);
    if (!(std::abs(overlap) > 2 * kEpsilon * std::sqrt(first * second)) ||
        std::min(first, second) < kEpsilon * kEpsilon)
      return false;
    const Rotation<T> rotation(first, second, overlap);
    for (int64_t i = 0; i < w.columns; ++i) rotation.apply(w(p, i), w(q, i));
    for (int64_t i = 0; i < n; ++i) rotation.apply(vt(p, i), vt(q, i));
    return true;
  });
  std::vector<std::pair<T, int64_t>> order(n);
  for (int64_t i = 0; i < n; ++i) order[i] = {-dot(i, i), i};
  if (std::isfinite(size)) std::ranges::sort(order);
  Dense<T> v(n, n);
  for (int64_t i = 0; i < n * n; ++i) v(i % n, i / n) = vt(order[i / n].second, i % n);
  Dense<T> r = a * v;
  Svd<T> result{factor_qr(r, full ? a.rows : n), {}, v};
  for (int64_t j = 0; j < n; ++j) {
    result.s.push_back(std::abs(r(j, j)));
    for (int64_t i = 0; i < n && r(j, j) < 0; ++i) result.v(i, j) = -v(i, j);
  }
  return result;
}

/// Halko, Martinsson and Tropp's method, with two power iterations and no oversampling.
template <class T>
Svd<T> sketched(const Dense<T>& a, int64_t rank) {
  Dense<T> basis(a.columns, rank);
  uint32_t state = 1;
  for (T& value : basis.values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<T>(static_cast<int32_t>(state)) * T{0x1p-31};
  }
  for (int step = 0; step < 5; ++step) {
    Dense<T> image = (step % 2 == 0 ? a : a.t()) * basis;
    basis = factor_qr(image, rank);
  }
  Svd<T> small = decomposed(basis.t() * a, false);
  small.u = basis * small.u;
  return small;
}

/// A complex Schur form, by plane rotations: Hessenberg first, and then shifted QR steps.
template <class T>
struct Schur {
  using Complex = std::complex<T>;

  explicit Schur(const Dense<T>& a)
      : n(a.rows), t(n, n), z(n, n, 1), small(std::numeric_limits<T>::epsilon() * frobenius(a)) {
    t.values.assign(a.values.begin(), a.values.end());
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = n - 2; i > j; --i) annihilate(i, j);
    }
    for (int64_t last = n - 1, tries = 1; last > 0 && tries < 300; ++tries) {
      int64_t first = last;
      while (first > 0 && std::abs(t(first, first - 1)) > small) --first;
      if (first > 0) t(first, first - 1) = 0;
      if (first == last) {
        --last;
        tries = 0;
        continue;
      }
      const Complex odd = tries % 10 == 0 ? Complex(0.7, 0.4) * std::abs(t(last, last - 1)) : 0;
      rotate(first, t(first, first) - shift(last) - odd, t(first + 1, first));
      for (int64_t i = first + 1; i < last; ++i) annihilate(i, i - 1);
    }
  }

  /// The eigenvector of t for its k-th diagonal element, with its largest element near 1.
  std::vector<Complex> triangular_vector(int64_t k) const {
    std::vector<Complex> x(n);
    x[k] = 1;
    for (int64_t i = k - 1; i >= 0 && small > 0; --i) {
      for (int64_t j = i + 1; j <= k; ++j) x[i] += t(i, j) * x[j];
      const Complex gap = t(k, k) - t(i, i);
      x[i] /= std::abs(gap) > small ? gap : small;
      const T largest = std::max(T{1}, std::abs(x[i]));
      for (Complex& value : x) value /= largest;
    }
    return x;
  }

  int64_t n;
  Dense<Complex> t;
  Dense<Complex> z;
  T small;

 private:
  /// The eigenvalue of the last 2 x 2 block that is nearer to its last element.
  Complex shift(int64_t last) const {
    const Complex half = (t(last - 1, last - 1) - t(last, last)) / T{2};
    const Complex root = std::sqrt(half * half + t(last - 1, last) * t(last, last - 1));
    return t(last, last) + half + (std::abs(half + root) < std::abs(half - root) ? root : -root);
  }

  void annihilate(int64_t i, int64_t column) {
    rotate(i, t(i, column), t(i + 1, column));
    t(i + 1, column) = 0;
  }

  /// The similarity in rows i and i + 1 that turns (x, y) into a multiple of (1, 0).
  void rotate(int64_t i, Complex x, Complex y) {
    const T length = std::hypot(std::abs(x), std::abs(y));
    if (length < std::numeric_limits<T>::min()) return;
    const auto turn = [](Complex& p, Complex& q, Complex c, Complex s) {
      std::tie(p, q) = std::pair(c * p + s * q, std::conj(c) * q - std::conj(s) * p);
    };
    x /= length;
    y /= length;
    for (int64_t j = 0; j < n; ++j) turn(t(i, j), t(i + 1, j), std::conj(x), std::conj(y));
    for (int64_t j = 0; j < n; ++j) turn(t(j, i), t(j, i + 1), x, y);
    for (int64_t j = 0; j < n; ++j) turn(z(j, i), z(j, i + 1), x, y);
  }
};

}  // namespace textbook
