#include <algorithm>
#include <cmath>

#include "operators/linalg/common.h"

namespace opfuzz {
namespace {

using Wide = long double;

/// A residual passes one eigenpair given twice. The sums of the eigenvalues and of their squares do
/// not, and they are well conditioned even where the eigenvalues are not.
void expect_every_eigenvalue(Inspection& it, std::initializer_list<size_t> outputs, const Matrix& a,
                             const Matrix& imaginary, Wide tolerance) {
  const Matrix real = it.output(0);
  std::array<Wide, 2> sum{};
  std::array<Wide, 2> squares{};
  for (int64_t i = 0; i < a.rows; ++i) {
    sum[0] += real(0, i) - a(i, i);
    sum[1] += imaginary(0, i);
    squares[0] += real(0, i) * real(0, i) - imaginary(0, i) * imaginary(0, i);
    squares[1] += 2 * real(0, i) * imaginary(0, i);
    for (int64_t j = 0; j < a.rows; ++j) squares[0] -= a(i, j) * a(j, i);
  }
  const Wide size = norm(a);
  const Wide most = std::sqrt(static_cast<Wide>(a.rows)) * size;
  it.expect("|sum(w) - trace(a)|", outputs, std::hypot(sum[0], sum[1]), tolerance * most, most);
  it.expect("|sum(w^2) - trace(a^2)|", outputs, std::hypot(squares[0], squares[1]),
            2 * tolerance * size * size, 2 * size * size);
}

void check_eigh(Inspection& it) {
  const std::optional<Matrix> a = symmetric_input(it);
  const std::optional<Wide> tolerance =
      a ? stable_error(it.precision, Method::iteration, *a) : std::nullopt;
  if (!tolerance) return it.undefined();
  expect_random_roundings(it, Method::iteration, *a);
  const Matrix v = it.output(1);
  expect_orthonormal(it, "|v^T v - I|", 1, v, *tolerance);
  expect_every_eigenvalue(it, {0}, *a, Matrix(1, a->rows), *tolerance);
  it.expect("|a v - v w|", {0, 1}, norm(*a * v - scaled_columns(v, it.output(0))),
            *tolerance * norm(*a), norm(*a));
}

Matrix complex_lengths(const Matrix& real, const Matrix& imaginary) {
  Matrix lengths = column_norms(real);
  const Matrix others = column_norms(imaginary);
  for (int64_t i = 0; i < lengths.columns; ++i)
    lengths(0, i) = std::sqrt(lengths(0, i) * lengths(0, i) + others(0, i) * others(0, i));
  return lengths;
}

/// Most libraries solve for b = d^-1 a d, and scale the vectors back. Their residuals are then
/// small beside |b| |d| |d^-1 v|, which for a badly scaled matrix is far more than |a|.
Matrix sizes_after_balancing(const Matrix& a, const Matrix& v_real, const Matrix& v_imag) {
  const Matrix scales = balancing_scales(a);
  const auto unscaled = [&](const Matrix& x) {
    return matrix_of(x.rows, x.columns,
                     [&](int64_t row, int64_t column) { return x(row, column) / scales(0, row); });
  };
  Matrix sizes = complex_lengths(unscaled(v_real), unscaled(v_imag));
  const Wide factor = norm(unscaled(scaled_columns(a, scales))) * largest_magnitude(scales);
  for (Wide& size : sizes.values) size *= factor;
  return sizes;
}

void check_eig(Inspection& it) {
  const Matrix a = it.input(0);
  const std::optional<Wide> tolerance = stable_error(it.precision, Method::iteration, a);
  if (!tolerance) return it.undefined();
  const Matrix w_real = it.output(0);
  const Matrix w_imag = it.output(1);
  const Matrix v_real = it.output(2);
  const Matrix v_imag = it.output(3);
  expect_every_eigenvalue(it, {0, 1}, a, w_imag, *tolerance);
  const Matrix lengths = complex_lengths(v_real, v_imag);
  const Matrix residuals =
      complex_lengths(a * v_real - scaled_columns(v_real, w_real) + scaled_columns(v_imag, w_imag),
                      a * v_imag - scaled_columns(v_imag, w_real) - scaled_columns(v_real, w_imag));
  const Matrix balanced = sizes_after_balancing(a, v_real, v_imag);
  const Wide size = norm(a);
  for (int64_t i = 0; i < a.rows; ++i) {
    it.expect("|v| - 1 of a column", {2, 3}, std::fabs(lengths(0, i) - 1), *tolerance, 1);
    it.expect("|a v - v w| of a column", {0, 1, 2, 3}, residuals(0, i),
              *tolerance * std::max(size, balanced(0, i)), size);
  }
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(eigh, "a[batch..., n, n] -> w[batch..., n], v[batch..., n, n]",
                (Flag, upper, flag()), (Flag, mirrored, flag())) {
  op.summary = "Eigenvalues and orthonormal eigenvectors, from one triangle unless a is mirrored";
  take_matrices(op);
  op.check(check_eigh);
  op.adjust_plain_values = mirror_matrices;
  op.adjust_values = [](Choices& choices, Call& call) {
    fill_symmetric_matrices(choices, call, reach_of_squares(call.inputs[0].dtype),
                            draw_symmetric_matrix);
  };
}

OPFUZZ_OPERATOR(eig,
                "a[batch..., n, n] -> w_real[batch..., n], w_imag[batch..., n], "
                "v_real[batch..., n, n], v_imag[batch..., n, n]") {
  op.summary = "Eigenvalues and unit right eigenvectors of a real matrix, each in two parts";
  take_matrices(op, kLargestOrderWithSpectrum);
  op.check(check_eig);
  op.adjust_values = fill_any_matrices;
}
