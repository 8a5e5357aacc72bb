#include <numeric>

#include "column_major.h"

extern "C" void openblas_set_num_threads(int count);

namespace {

using lapack::ColumnMajor;
using lapack::each_matrix;
using opfuzz::Tensor;

// opfuzz already runs a worker on each core.
[[maybe_unused]] const bool kSingleThreaded = (openblas_set_num_threads(1), true);

constexpr const char* kAnyLayout = R"(layouts = "any")";

template <class T>
void solve(ColumnMajor<T> a, Tensor<const T> b, Tensor<T> x) {
  ColumnMajor<T> sides(b);
  std::vector<lapack_int> pivots(a.leading);
  LAPACK(gesv, a.rows, sides.columns, a.data(), a.leading, pivots.data(), sides.data(),
         sides.leading);
  sides.store(x);
}

template <class T>
void inverse(ColumnMajor<T> a, Tensor<T> y) {
  std::vector<lapack_int> pivots(a.leading);
  LAPACK(getrf, a.rows, a.rows, a.data(), a.leading, pivots.data());
  LAPACK(getri, a.rows, a.data(), a.leading, pivots.data());
  a.store(y);
}

template <class T>
void det(ColumnMajor<T> a, Tensor<T> y) {
  std::vector<lapack_int> pivots(a.leading);
  const auto getrf = lapack::for_type<T>(LAPACKE_sgetrf, LAPACKE_dgetrf);
  // A positive status only says that a pivot is zero.
  const lapack_int info =
      getrf(LAPACK_COL_MAJOR, a.rows, a.rows, a.data(), a.leading, pivots.data());
  lapack::succeed("getrf", std::min(info, 0));
  y() = 1;
  for (lapack_int i = 0; i < a.rows; ++i) y() *= pivots[i] == i + 1 ? a(i, i) : -a(i, i);
}

template <class T>
void cholesky(ColumnMajor<T> a, Tensor<T> y, bool upper) {
  LAPACK(potrf, upper ? 'U' : 'L', a.rows, a.data(), a.leading);
  a.store_triangle(y, upper);
}

template <class T>
void qr(ColumnMajor<T> a, Tensor<T> q, Tensor<T> r) {
  const lapack_int reflections = std::min(a.rows, a.columns);
  std::vector<T> factors(a.leading);
  LAPACK(geqrf, a.rows, a.columns, a.data(), a.leading, factors.data());
  a.store_triangle(r, true);
  ColumnMajor<T> basis(q.shape(0), q.shape(1));
  std::copy_n(a.data(), reflections * a.leading, basis.data());
  LAPACK(orgqr, basis.rows, basis.columns, reflections, basis.data(), basis.leading,
         factors.data());
  basis.store(q);
}

template <class T>
void eigh(ColumnMajor<T> a, Tensor<T> w, Tensor<T> v, bool upper) {
  ColumnMajor<T> values(a.rows, 1);
  LAPACK(syevd, 'V', upper ? 'U' : 'L', a.rows, a.data(), a.leading, values.data());
  values.store(w);
  a.store(v);
}

template <class T>
void eig(ColumnMajor<T> a, Tensor<T> w_real, Tensor<T> w_imag, Tensor<T> v_real, Tensor<T> v_imag) {
  ColumnMajor<T> real(a.rows, 1);
  ColumnMajor<T> imaginary(a.rows, 1);
  ColumnMajor<T> packed(a.rows, a.rows);
  LAPACK(geev, 'N', 'V', a.rows, a.data(), a.leading, real.data(), imaginary.data(), nullptr, 1,
         packed.data(), packed.leading);
  real.store(w_real);
  imaginary.store(w_imag);
  // A conjugate pair shares two columns: the real part, and then the imaginary part.
  for (const opfuzz::Index& i : v_real.indices()) {
    const T side = imaginary(i[1], 0);
    v_real[i] = packed(i[0], side < 0 ? i[1] - 1 : i[1]);
    v_imag[i] = side == 0 ? 0 : (side > 0 ? packed(i[0], i[1] + 1) : -packed(i[0], i[1]));
  }
}

template <class T>
void svd(ColumnMajor<T> a, Tensor<T> u, Tensor<T> s, Tensor<T> vh, bool full) {
  ColumnMajor<T> left(u.shape(0), u.shape(1));
  ColumnMajor<T> values(s.size(), 1);
  ColumnMajor<T> right(vh.shape(0), vh.shape(1));
  // For an empty matrix, LAPACK returns at once.
  for (ColumnMajor<T>* basis : {&left, &right}) {
    for (int i = 0; i < std::min(basis->rows, basis->columns); ++i) (*basis)(i, i) = 1;
  }
  LAPACK(gesdd, full ? 'A' : 'S', a.rows, a.columns, a.data(), a.leading, values.data(),
         left.data(), left.leading, right.data(), right.leading);
  left.store(u);
  values.store(s);
  right.store(vh);
}

template <class T>
T matrix_norm(ColumnMajor<T> a, std::string_view ord) {
  std::vector<T> work(a.leading);
  if (ord == "fro" || ord == "1" || ord == "inf") {
    // The plain interface would refuse a NaN.
    return lapack::for_type<T>(LAPACKE_slange_work, LAPACKE_dlange_work)(
        LAPACK_COL_MAJOR, ord[0], a.rows, a.columns, a.data(), a.leading, work.data());
  }
  LAPACK(gesvd, 'N', 'N', a.rows, a.columns, a.data(), a.leading, work.data(), nullptr, 1, nullptr,
         1, std::vector<T>(a.leading).data());
  if (ord == "nuc") return std::accumulate(work.begin(), work.end(), T{0});
  return work[ord == "2" ? 0 : std::min(a.rows, a.columns) - 1];
}

}  // namespace

OPFUZZ_DECLARE(lapack, solve, kAnyLayout);
OPFUZZ_TEST(lapack, solve, f32, f64)(auto a, auto b, auto x) {
  each_matrix([](const auto&... parts) { solve(parts...); }, a, b, x);
};

// LAPACKE 3.11's getri refuses an empty matrix: it asks for no workspace, and then wants some.
OPFUZZ_DECLARE(lapack, inverse, "layouts = \"any\"\ndims.n = { min = 1 }");
OPFUZZ_TEST(lapack, inverse, f32, f64)(auto a, auto y) {
  each_matrix([](const auto&... parts) { inverse(parts...); }, a, y);
};

OPFUZZ_DECLARE(lapack, det, kAnyLayout);
OPFUZZ_TEST(lapack, det, f32, f64)(auto a, auto y) {
  each_matrix([](const auto&... parts) { det(parts...); }, a, y);
};

OPFUZZ_DECLARE(lapack, cholesky, kAnyLayout);
OPFUZZ_TEST(lapack, cholesky, f32, f64)(auto a, auto y, auto attrs) {
  each_matrix([&](const auto&... parts) { cholesky(parts..., attrs.upper); }, a, y);
};

OPFUZZ_DECLARE(lapack, qr, kAnyLayout);
OPFUZZ_TEST(lapack, qr, f32, f64)(auto a, auto q, auto r) {
  each_matrix([](const auto&... parts) { qr(parts...); }, a, q, r);
};

OPFUZZ_DECLARE(lapack, eigh, kAnyLayout);
OPFUZZ_TEST(lapack, eigh, f32, f64)(auto a, auto w, auto v, auto attrs) {
  each_matrix([&](const auto&... parts) { eigh(parts..., attrs.upper); }, a, w, v);
};

OPFUZZ_DECLARE(lapack, eig, kAnyLayout);
OPFUZZ_TEST(lapack, eig, f32, f64)(auto a, auto w_real, auto w_imag, auto v_real, auto v_imag) {
  each_matrix([](const auto&... parts) { eig(parts...); }, a, w_real, w_imag, v_real, v_imag);
};

OPFUZZ_DECLARE(lapack, svd, kAnyLayout);
OPFUZZ_TEST(lapack, svd, f32, f64)(auto a, auto u, auto s, auto vh, auto attrs) {
  each_matrix([&](const auto&... parts) { svd(parts..., attrs.full_matrices); }, a, u, s, vh);
};

OPFUZZ_DECLARE(lapack, matrix_norm, R"(
layouts = "any"
attributes.ord = ["fro", "1", "inf", "2", "nuc", "-2"]
)");
OPFUZZ_TEST(lapack, matrix_norm, f32, f64)(auto a, auto y, auto attrs) {
  each_matrix([&](const auto& matrix, auto norm) { norm() = matrix_norm(matrix, attrs.ord); }, a,
              y);
};
