#include "oracles/matrices/matrix_checks.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

using Wide = long double;

/// A method rounds each element `passes * (order + overhead)` times at most, in effect.
struct Cost {
  Wide passes;
  Wide overhead;
  Wide conversions;
};

constexpr Cost cost_of(Method method) {
  switch (method) {
    case Method::elimination: return {2, 8, 0.5};
    // A reflection is two products, and doubles their errors. Orthogonality doubles them again.
    case Method::reflection: return {8, 8, 4};
    case Method::iteration: break;
  }
  // An iteration also drops what is below a threshold, which in LAPACK reaches 100 roundings.
  return {16, 16, 4};
}

Wide roundings(Method method, int64_t order) {
  return cost_of(method).passes * (static_cast<Wide>(order) + cost_of(method).overhead);
}

}  // namespace

Wide stable_error(const Precision& precision, Method method, int64_t order) {
  // A sum's roundings can all lean one way. An operand is cut once however long the sum, so those
  // errors grow only with the number of updates, each of which touches a share of the matrix.
  const Wide conversions = cost_of(method).conversions * (4 + std::sqrt(static_cast<Wide>(order)));
  return roundings(method, order) * precision.roundoff + conversions * precision.conversion;
}

std::optional<Wide> stable_error(const Precision& precision, Method method, const Matrix& a) {
  constexpr Wide kHeadroom = 16;
  const int64_t order = std::max(a.rows, a.columns);
  const Wide size = norm(a);
  const bool squares = method != Method::elimination;
  if (!(kHeadroom * (squares ? size * size : size) <= precision.max)) return std::nullopt;
  // A square that is subnormal may be taken for zero.
  const Wide lost = squares
                        ? static_cast<Wide>(order) * std::sqrt(precision.min_normal)
                        : roundings(method, order) * static_cast<Wide>(order) * precision.underflow;
  const Wide underflow = size == 0 ? 0 : lost / size;
  if (underflow >= 1) return std::nullopt;
  return stable_error(precision, method, order) + underflow;
}

void expect_random_roundings(Inspection& it, Method method, const Matrix& a) {
  // Independent roundings add up as a random walk does. Others, and cut operands, may lean one way.
  if (it.precision.conversion > 0 || it.precision.is_directed) return;
  const auto order = static_cast<Wide>(std::max(a.rows, a.columns));
  const Wide overhead = cost_of(method).overhead;
  it.expect_typically((std::sqrt(order) + overhead) / (order + overhead));
}

void expect_orthonormal(Inspection& it, std::string_view property, size_t output,
                        const Matrix& columns, Wide tolerance) {
  const Matrix defect = transposed(columns) * columns - identity_matrix(columns.columns);
  it.expect(property, {output}, largest_magnitude(column_norms(defect)), tolerance, 1);
}

Wide largest_below_diagonal(const Matrix& a) {
  return largest_magnitude(matrix_of(a.rows, a.columns, [&](int64_t row, int64_t column) {
    return row > column ? a(row, column) : 0;
  }));
}

std::optional<Invertible> Invertible::from(const Precision& precision, const Matrix& a) {
  const std::optional<Wide> rounding = stable_error(precision, Method::elimination, a);
  if (!rounding) return std::nullopt;
  const Elimination elimination(a);
  std::optional<Matrix> inverse = elimination.inverse();
  if (!inverse) return std::nullopt;
  const std::optional<Wide> of_inverse = stable_error(precision, Method::elimination, *inverse);
  if (!of_inverse) return std::nullopt;
  const Wide inverse_norm = estimated_2_norm(*inverse);
  Invertible invertible{std::move(*inverse), estimated_2_norm(a), inverse_norm,
                        std::max(*rounding, *of_inverse) * elimination.growth()};
  if (!(invertible.forward_error() < 0.5)) return std::nullopt;
  return invertible;
}

}  // namespace opfuzz
