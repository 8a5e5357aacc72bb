// Triangular factors.

#include <algorithm>
#include <cmath>

#include "operators/linalg/common.h"

namespace opfuzz {
namespace {

using Wide = long double;

void check_cholesky(Inspection& it) {
  const std::optional<Matrix> a = symmetric_input(it);
  if (!a || !stable_error(it.precision, Method::elimination, *a)) return it.undefined();
  const int64_t order = a->rows;
  // Rounding errors follow the diagonal, so they are measured with that scaled to 1.
  const Matrix weights =
      matrix_of(1, order, [&](int64_t, int64_t i) { return 1 / std::sqrt((*a)(i, i)); });
  const auto balanced = [&](const Matrix& symmetric) {
    return scaled_columns(transposed(scaled_columns(symmetric, weights)), weights);
  };
  const Wide heaviest = largest_magnitude(weights);
  const Wide tolerance = stable_error(it.precision, Method::elimination, order) +
                         static_cast<Wide>(order + 1) * it.precision.underflow * heaviest *
                             std::max<Wide>(heaviest, 1);
  Matrix weakened = balanced(*a);
  const Wide margin = tolerance * estimated_2_norm(weakened);
  for (int64_t i = 0; i < order; ++i) weakened(i, i) -= margin;
  if (!is_positive_definite(weakened)) return it.undefined();

  const bool upper = reads_upper_triangle(it.call);
  expect_random_roundings(it, Method::elimination, *a);
  const Matrix u = upper ? it.output(0) : transposed(it.output(0));
  it.expect_zero("the largest element of the other triangle", 0, largest_below_diagonal(u));
  Wide negative = 0;
  for (int64_t i = 0; i < order; ++i) negative += u(i, i) < 0 ? 1 : 0;
  it.expect_zero("negative elements on the diagonal", 0, negative);
  it.expect(upper ? "y^T y - a, relative to the diagonal" : "y y^T - a, relative to the diagonal",
            {0}, largest_magnitude(balanced(transposed(u) * u - *a)), tolerance, 1);
}

void check_qr(Inspection& it) {
  const Matrix a = it.input(0);
  const std::optional<Wide> tolerance = stable_error(it.precision, Method::reflection, a);
  if (!tolerance) return it.undefined();
  expect_random_roundings(it, Method::reflection, a);
  const Matrix q = it.output(0);
  const Matrix r = it.output(1);
  expect_orthonormal(it, "|q^T q - I|", 0, q, *tolerance);
  it.expect_zero("the largest element below the diagonal", 1, largest_below_diagonal(r));
  it.expect("|r| - |a|, column by column", {1}, norm(column_norms(r) - column_norms(a)),
            *tolerance * norm(a), norm(a));
  it.expect("|q r - a|", {1, 0}, norm(q * r - a), *tolerance * norm(a), norm(a));
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(cholesky, "a[batch..., n, n] -> y[batch..., n, n]", (Flag, upper, flag()),
                (Flag, mirrored, flag())) {
  op.summary = "The lower or upper factor, from that triangle alone unless a is mirrored";
  take_matrices(op);
  op.check(check_cholesky);
  op.adjust_plain_values = [](Call& call) {
    mirror_matrices(call);
    strengthen_diagonals(call);
  };
  op.adjust_values = [](Choices& choices, Call& call) {
    const DType dtype = call.inputs[0].dtype;
    fill_symmetric_matrices(choices, call, 2 * reach_of_squares(dtype),
                            [&](Choices& bulk, int64_t order) {
                              const int condition = draw_condition(bulk, dtype, order);
                              return draw_positive_definite_matrix(bulk, order, condition);
                            });
  };
}

OPFUZZ_OPERATOR(qr, "a[batch..., m, n] -> q, r", (Flag, full_matrices, flag())) {
  op.summary = "a = q r, where q has min(m, n) orthonormal columns, or m with full_matrices";
  take_matrices(op);
  op.formula([](const Value& a, const auto& attrs) {
    const int64_t m = a.shape(-2);
    const int64_t n = a.shape(-1);
    const int64_t inner = attrs.full_matrices ? m : std::min(m, n);
    return std::array{checked_per_matrix(a, {m, inner}), checked_per_matrix(a, {inner, n})};
  });
  op.check(check_qr);
  op.adjust_plain_values = [](Call&) {};
  op.adjust_values = fill_any_matrices;
}
