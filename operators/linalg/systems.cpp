// Operators that rest on Gaussian elimination.

#include <algorithm>
#include <cmath>

#include "operators/linalg/common.h"

namespace opfuzz {
namespace {

using Wide = long double;

void check_solution(Inspection& it) {
  const Matrix a = it.input(0);
  const Matrix b = it.input(1);
  const std::optional<Invertible> system = Invertible::from(it.precision, a);
  if (!system) return it.undefined();
  expect_random_roundings(it, Method::elimination, a);
  const Matrix lengths = column_norms(system->inverse * b);
  const Matrix residuals = column_norms(a * it.output(0) - b);
  // A product of the substitution, or the solution itself, may underflow.
  const auto order = static_cast<Wide>(a.rows);
  const Wide underflow = 2 * order * order * it.precision.underflow * (1 + system->norm);
  for (int64_t i = 0; i < b.columns; ++i) {
    const Wide scale = system->norm * lengths(0, i);
    const Wide largest = std::max(scale, lengths(0, i)) * system->norm * system->inverse_norm;
    if (!(4 * order * largest < it.precision.max)) return it.undefined();
    // The kernel's solution may be longer than the exact one, by its forward error.
    const Wide limit = system->backward_error * scale / (1 - system->forward_error()) +
                       (scale > 0 ? underflow : 0);
    it.expect("|a x - b| of a column", {0}, residuals(0, i), limit,
              lengths(0, i) / system->inverse_norm);
  }
}

/// Half are products with a moderate solution, on which multiplying by the inverse loses accuracy.
void fill_right_sides(Choices& choices, Call& call) {
  const Operand& a = call.inputs[0];
  Operand& b = call.inputs[1];
  const int64_t order = b.shape[-2];
  fill_matrices(choices, b, [&](Choices& bulk, int64_t item) {
    const int scale = draw_scale(bulk, 8);
    DrawnMatrix x = scaled(draw_any_matrix(bulk, order, b.shape[-1]), scale);
    if (bulk.percent(50)) return x;
    const DrawnMatrix left = matrix_of(order, order, [&](int64_t row, int64_t column) {
      return static_cast<double>(a.values.value((item * order + row) * order + column));
    });
    return matrix_of(order, x.columns, [&](int64_t row, int64_t column) {
      double total = 0;
      for (int64_t i = 0; i < order; ++i) total += left(row, i) * x(i, column);
      return total;
    });
  });
}

/// Elimination squares nothing, so its matrices reach farther.
int reach_of_elimination(const Call& call) {
  return 3 * reach_of_squares(call.inputs[0].dtype) / 2;
}

void check_inverse(Inspection& it) {
  const std::optional<Invertible> a = Invertible::from(it.precision, it.input(0));
  if (!a) return it.undefined();
  expect_random_roundings(it, Method::elimination, a->inverse);
  const Wide scale = norm(a->inverse);
  it.expect("|y - a^-1|", {0}, norm(it.output(0) - a->inverse),
            a->forward_error() / (1 - a->forward_error()) * scale, scale);
}

void check_determinant(Inspection& it) {
  const Matrix a = it.input(0);
  const std::optional<Wide> tolerance = stable_error(it.precision, Method::elimination, a);
  if (!tolerance) return it.undefined();
  const Elimination elimination(a);
  // The kernel's pivots are those of a nearby matrix, and no singular value moves further than
  // that.
  const Matrix sigma = singular_values(a);
  const Wide shift = *tolerance * elimination.growth() * largest_magnitude(sigma);
  Wide exact = 1;
  Wide limit = 0;
  // The pivots may be multiplied in any order, so the large ones alone, or the small ones alone.
  Wide large = 1;
  for (int64_t i = 0; i < a.rows; ++i) {
    limit = limit * (sigma(0, i) + shift) + exact * shift;
    exact *= sigma(0, i);
    large *= std::max<Wide>(1, std::fabs(elimination.pivot(i)) + shift);
  }
  if (!(16 * std::max(large, exact + limit) < it.precision.max)) return it.undefined();
  limit += static_cast<Wide>(a.rows) * it.precision.underflow * large;
  it.expect("|y - det a|", {0}, std::fabs(it.output(0)(0, 0) - elimination.determinant()), limit,
            exact);
}

void fill_for_determinant(Choices& choices, Call& call) {
  Operand& a = call.inputs[0];
  const int64_t order = a.shape[-1];
  if (choices.percent(90)) give_each_element_memory(a);
  // The determinant is the scale to the power of the order.
  const auto share = static_cast<int>(reach_of_elimination(call) / std::max<int64_t>(order, 1));
  fill_matrices(choices, a, [&](Choices& bulk, int64_t) {
    if (bulk.percent(8)) return draw_any_matrix(bulk, order, order);
    const int condition = std::min(draw_condition(bulk, a.dtype, order), share);
    const int scale = condition / 2 + draw_scale(bulk, share - condition);
    return scaled(draw_invertible_matrix(bulk, order, condition), scale);
  });
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(solve, "a[batch..., n, n], b[batch..., n, k] -> x[batch..., n, k]") {
  op.summary = "The x for which a x = b";
  take_matrices(op);
  op.check(check_solution);
  op.adjust_plain_values = strengthen_diagonals;
  op.adjust_values = [](Choices& choices, Call& call) {
    fill_invertible_matrices(choices, call, reach_of_elimination(call));
    fill_right_sides(choices, call);
  };
}

OPFUZZ_OPERATOR(inverse, "a[batch..., n, n] -> y[batch..., n, n]") {
  op.summary = "The inverse of each matrix";
  take_matrices(op);
  op.check(check_inverse);
  op.adjust_plain_values = strengthen_diagonals;
  op.adjust_values = [](Choices& choices, Call& call) {
    fill_invertible_matrices(choices, call, reach_of_elimination(call));
  };
}

OPFUZZ_OPERATOR(det, "a[batch..., n, n] -> y[batch...]") {
  op.summary = "The determinant of each matrix, which is 1 for an empty one";
  take_matrices(op, kLargestOrderWithSpectrum);
  op.check(check_determinant);
  op.adjust_values = fill_for_determinant;
}
