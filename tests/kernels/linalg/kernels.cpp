// Each operator three times: in its own type, with TF32 products, and with those declared.

#include "spectra.h"

namespace textbook {
namespace {

template <class T>
void solve(const Dense<T>& a, Tensor<const T> b, Tensor<T> x, opfuzz::Attrs<"solve">) {
  solved(a, Dense<T>(b)).store(x);
}

template <class T>
void inverse(const Dense<T>& a, Tensor<T> y, opfuzz::Attrs<"inverse">) {
  solved(a, Dense<T>(a.rows, a.rows, 1)).store(y);
}

template <class T>
void det(Dense<T> a, Tensor<T> y, opfuzz::Attrs<"det">) {
  Dense<T> nothing(a.rows, 0);
  y() = eliminate(a, nothing);
}

template <class T>
void matrix_power(Dense<T> a, Tensor<T> y, opfuzz::Attrs<"matrix_power"> attrs) {
  Dense<T> power(a.rows, a.rows, 1);
  if (attrs.exponent < 0) a = solved(a, power);
  for (int64_t i = 0; i < std::abs(attrs.exponent); ++i) power = power * a;
  power.store(y);
}

template <class T>
void cholesky(Dense<T> a, Tensor<T> y, opfuzz::Attrs<"cholesky"> attrs) {
  if (attrs.upper) a = a.t();
  Dense<T> l(a.rows, a.rows);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      for (int64_t k = 0; k < j; ++k) a(i, j) -= times(l(i, k), l(j, k));
      l(i, j) = i == j ? std::sqrt(a(i, i)) : a(i, j) / l(j, j);
    }
  }
  (attrs.upper ? l.t() : l).store(y);
}

template <class T>
void qr(Dense<T> a, Tensor<T> q, Tensor<T> r, opfuzz::Attrs<"qr">) {
  factor_qr(a, q.shape(1)).store(q);
  a.store(r);
}

template <class T>
void eigh(Dense<T> a, Tensor<T> w, Tensor<T> v, opfuzz::Attrs<"eigh"> attrs) {
  if (attrs.upper) a = a.t();
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < i; ++j) a(j, i) = a(i, j);
  }
  Dense<T> rotated = a;
  const Dense<T> vectors = diagonalise(rotated);
  const Dense<T> quotients = vectors.t() * a * vectors;
  for (int64_t i = 0; i < a.rows; ++i) w(i) = quotients(i, i);
  vectors.store(v);
}

template <class T>
void eig(const Dense<T>& a, Tensor<T> w_real, Tensor<T> w_imag, Tensor<T> v_real, Tensor<T> v_imag,
         opfuzz::Attrs<"eig">) {
  const Schur<T> schur(a);
  for (int64_t k = 0; k < a.rows; ++k) {
    w_real(k) = schur.t(k, k).real();
    w_imag(k) = schur.t(k, k).imag();
    const auto x = schur.triangular_vector(k);
    Dense<T> v(a.rows, 2);
    for (int64_t i = 0; i < a.rows; ++i) {
      for (int64_t j = 0; j <= k; ++j) {
        const std::complex<T> z = schur.z(i, j);
        v(i, 0) += times(z.real(), x[j].real()) - times(z.imag(), x[j].imag());
        v(i, 1) += times(z.real(), x[j].imag()) + times(z.imag(), x[j].real());
      }
    }
    const T length = frobenius(v);
    for (int64_t i = 0; i < a.rows; ++i) {
      v_real(i, k) = v(i, 0) / length;
      v_imag(i, k) = v(i, 1) / length;
    }
  }
}

template <class T>
void store(const Svd<T>& result, Tensor<T> u, Tensor<T> s, Tensor<T> vh) {
  result.u.store(u);
  for (int64_t i = 0; i < s.size(); ++i) s(i) = result.s[i];
  result.v.t().store(vh);
}

template <class T>
void svd(const Dense<T>& a, Tensor<T> u, Tensor<T> s, Tensor<T> vh, opfuzz::Attrs<"svd"> attrs) {
  store(decomposed(a, attrs.full_matrices), u, s, vh);
}

template <class T>
void svd_lowrank(Dense<T> a, Tensor<T> u, Tensor<T> s, Tensor<T> vh,
                 opfuzz::Attrs<"svd_lowrank"> attrs) {
  for (int64_t j = 0; attrs.center && j < a.columns; ++j) {
    T total = 0;
    for (int64_t i = 0; i < a.rows; ++i) total += a(i, j);
    for (int64_t i = 0; i < a.rows; ++i) a(i, j) -= total / static_cast<T>(a.rows);
  }
  store(attrs.randomized ? sketched(a, attrs.rank) : decomposed(a, false), u, s, vh);
}

template <class T>
void matrix_norm(Dense<T> a, Tensor<T> y, opfuzz::Attrs<"matrix_norm"> attrs) {
  const std::string_view ord = attrs.ord;
  std::vector<T> sizes;
  if (ord == "fro") {
    sizes = {frobenius(a)};
  } else if (ord == "nuc" || ord.ends_with('2')) {
    sizes = decomposed(a, false).s;
  } else {
    if (ord.ends_with('1')) a = a.t();
    sizes.resize(a.rows);
    for (int64_t i = 0; i < a.rows * a.columns; ++i) sizes[i / a.columns] += std::abs(a.values[i]);
  }
  y() = ord[0] == '-' ? sizes[0] : 0;
  for (const T size : sizes) {
    const bool wins = std::isnan(size) || (ord[0] == '-' ? size < y() : size > y());
    y() = ord == "nuc" ? y() + size : (wins ? size : y());
  }
}

}  // namespace
}  // namespace textbook

#define NAMES(...) __VA_ARGS__
#define TEXTBOOK_KERNEL(suite, op, parameters, operands, ...)                          \
  OPFUZZ_TEST(suite, op, __VA_ARGS__)(NAMES parameters, auto attrs) {                  \
    textbook::uses_tf32 = std::string_view(#suite) != "textbook";                      \
    textbook::per_matrix([&](const auto&... parts) { textbook::op(parts..., attrs); }, \
                         NAMES operands);                                              \
  }
#define TEXTBOOK_KERNELS(op, parameters, operands)                        \
  OPFUZZ_DECLARE(textbook, op, "layouts = \"any\"");                      \
  OPFUZZ_DECLARE(declared_tf32, op, "numerics.matmul_inputs = \"tf32\""); \
  TEXTBOOK_KERNEL(textbook, op, parameters, operands, f32, f64);          \
  TEXTBOOK_KERNEL(hidden_tf32, op, parameters, operands, f32);            \
  TEXTBOOK_KERNEL(declared_tf32, op, parameters, operands, f32)

TEXTBOOK_KERNELS(solve, (auto a, auto b, auto x), (a, b, x));
TEXTBOOK_KERNELS(inverse, (auto a, auto y), (a, y));
TEXTBOOK_KERNELS(det, (auto a, auto y), (a, y));
TEXTBOOK_KERNELS(matrix_power, (auto a, auto y), (a, y));
TEXTBOOK_KERNELS(cholesky, (auto a, auto y), (a, y));
TEXTBOOK_KERNELS(qr, (auto a, auto q, auto r), (a, q, r));
TEXTBOOK_KERNELS(eigh, (auto a, auto w, auto v), (a, w, v));
TEXTBOOK_KERNELS(eig, (auto a, auto wr, auto wi, auto vr, auto vi), (a, wr, wi, vr, vi));
TEXTBOOK_KERNELS(svd, (auto a, auto u, auto s, auto vh), (a, u, s, vh));
TEXTBOOK_KERNELS(svd_lowrank, (auto a, auto u, auto s, auto vh), (a, u, s, vh));
TEXTBOOK_KERNELS(matrix_norm, (auto a, auto y), (a, y));
