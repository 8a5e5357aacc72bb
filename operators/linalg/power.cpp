#include <algorithm>
#include <cmath>

#include "operators/linalg/common.h"

namespace opfuzz {
namespace {

using Wide = long double;

Matrix power_of(const Matrix& base, int64_t exponent) {
  if (exponent <= 1) return exponent == 0 ? identity_matrix(base.rows) : base;
  const Matrix half = power_of(base * base, exponent / 2);
  return exponent % 2 == 0 ? half : half * base;
}

void check_power(Inspection& it) {
  const int64_t exponent = it.call.attributes[0].ints[0];
  const int64_t factors = std::abs(exponent);
  Matrix base = it.input(0);
  if (exponent == 0)
    return it.expect_zero("|y - I|", 0, norm(it.output(0) - identity_matrix(base.rows)));
  const std::optional<Wide> product = stable_error(it.precision, Method::elimination, base);
  if (!product) return it.undefined();
  Wide per_factor = *product;
  if (exponent < 0) {
    std::optional<Invertible> a = Invertible::from(it.precision, base);
    if (!a) return it.undefined();
    per_factor += a->forward_error() / (1 - a->forward_error());
    base = std::move(a->inverse);
  }
  // An error in one factor is multiplied by all the others, however they are grouped.
  const Matrix exact = power_of(base, factors);
  const auto count = static_cast<Wide>(factors);
  const Wide reach =
      std::max(norm(exact), norm(base) * std::pow(estimated_2_norm(base), count - 1));
  const Wide error = std::expm1(count * per_factor) * reach;
  if (!(16 * (reach + error) < it.precision.max)) return it.undefined();
  const Wide underflow = count * static_cast<Wide>(base.values.size()) * it.precision.underflow;
  it.expect("|y - a^exponent|", {0}, norm(it.output(0) - exact), error + underflow, norm(exact));
}

void fill_for_power(Choices& choices, Call& call) {
  const int64_t exponent = call.attributes[0].ints[0];
  const auto reach =
      static_cast<int>(reach_of_squares(call.inputs[0].dtype) / (std::abs(exponent) + 1));
  Operand& a = call.inputs[0];
  const int64_t order = a.shape[-1];
  if (exponent < 0) give_each_element_memory(a);
  fill_matrices(choices, a, [&](Choices& bulk, int64_t) {
    const int scale = draw_scale(bulk, reach);
    // A high power of an arbitrary matrix is mostly far smaller than its error bound.
    if (exponent >= 0 && bulk.percent(exponent <= 4 ? 40 : 6))
      return scaled(draw_any_matrix(bulk, order, order), scale);
    const int condition =
        draw_condition(bulk, a.dtype, order) / static_cast<int>(std::max<int64_t>(-exponent, 1));
    return scaled(draw_invertible_matrix(bulk, order, condition), scale);
  });
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(matrix_power, "a[batch..., n, n] -> y[batch..., n, n]",
                (Int, exponent, integer(-5, 17))) {
  op.summary = "A product of copies of a, or of its inverse for a negative exponent";
  take_matrices(op, kLargestOrderWithSpectrum);
  op.check(check_power);
  op.adjust_values = fill_for_power;
}
