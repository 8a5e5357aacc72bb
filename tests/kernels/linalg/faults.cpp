#include "spectra.h"

namespace {

using textbook::Dense;
using textbook::per_matrix;
using textbook::Tensor;

void solve_in_order(Dense<float> a, Tensor<const float> sides, Tensor<float> x) {
  Dense<float> b(sides);
  for (int64_t k = 0; k < a.rows; ++k) {
    for (int64_t i = 0; i < a.rows; ++i) {
      const float factor = i == k ? 0 : a(i, k) / a(k, k);
      for (int64_t j = k; j < a.columns; ++j) a(i, j) -= factor * a(k, j);
      for (int64_t j = 0; j < b.columns; ++j) b(i, j) -= factor * b(k, j);
    }
  }
  for (const opfuzz::Index& i : x.indices()) x[i] = b(i[0], i[1]) / a(i[0], i[0]);
}

void eigh_of_whole(Dense<float> a, Tensor<float> w, Tensor<float> v) {
  textbook::diagonalise(a).store(v);
  for (int64_t i = 0; i < a.rows; ++i) w(i) = a(i, i);
}

void qr_without_zeros(Dense<float> a, Tensor<float> q, Tensor<float> r) {
  textbook::factor_qr(a, q.shape(1)).store(q);
  for (const opfuzz::Index& i : r.indices()) {
    if (i[0] <= i[1]) r[i] = a(i[0], i[1]);
  }
}

}  // namespace

OPFUZZ_TEST(no_pivoting, solve, f32)(auto a, auto b, auto x) {
  per_matrix(solve_in_order, a, b, x);
};

OPFUZZ_TEST(both_triangles, eigh, f32)(auto a, auto w, auto v) {
  per_matrix(eigh_of_whole, a, w, v);
};

OPFUZZ_DECLARE(declared_mirrored, eigh, "attributes.mirrored = [true]");
OPFUZZ_TEST(declared_mirrored, eigh, f32)(auto a, auto w, auto v) {
  per_matrix(eigh_of_whole, a, w, v);
};

OPFUZZ_TEST(no_zeros, qr, f32)(auto a, auto q, auto r) { per_matrix(qr_without_zeros, a, q, r); };
