#include <opfuzz/core/value_reductions.h>
#include <opfuzz/model/attribute.h>
#include <opfuzz/operators/building_blocks.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace opfuzz {
namespace {

const Format& wide_format(const Value& x) {
  return format_of(x.result_dtype() == DType::f64 ? DType::f64 : DType::f32);
}

/// Zero, give or take what two products with `scale` lose if each is rounded as a subnormal.
Value underflow_of_two_products(const Value& scale) {
  const Value tiny = minimum(abs(scale), wide_format(scale).min_normal);
  return allow(tiny, {.roundings = 2}) - tiny;
}

/// Overflows where the squares may. Merging two partial variances in f32 or f64 multiplies a
/// squared difference by both counts, which comes to at most n^2 times the mean square.
Value merged_squares(const Value& mean_square, int64_t count) {
  const auto n = static_cast<double>(count);
  const double most = wide_format(mean_square).max / std::max(n * n, 1.0);
  return any_of(mean_square, select(mean_square > most, HUGE_VAL, mean_square));
}

}  // namespace

Value intermediate(const Value& x) {
  if (!x.numerics().stored_intermediates) return x;
  const DType dtype =
      is_float(x.result_dtype()) ? x.result_dtype() : x.formula().call->inputs[0].dtype;
  return is_float(dtype) ? with_scale(stored_as(dtype, x), scale_of(x)) : x;
}

Value may_be_stored(DType dtype, const Value& x) {
  const Formula& formula = x.formula();
  const bool has_f64 = formula.result_dtype == DType::f64 ||
                       std::ranges::count(formula.call->inputs, DType::f64, &Operand::dtype) > 0;
  // Every step may round to the compute type already.
  if (!is_float(dtype) || format_of(dtype).contains(format_of(x.numerics().compute_dtype(has_f64))))
    return x;
  return {x.formula(), stored_as(dtype, x).node(), x.shape(), x.scale_node()};
}

Value contract_then_add(const Value& a, const Value& b, const Value& addend) {
  const Value fused = contract(a, b, addend);
  if (!addend.present() || !a.numerics().stored_intermediates) return fused;
  return with_scale(any_of(fused, intermediate(contract(a, b)) + addend), scale_of(fused));
}

Value clamped(const Value& y, double min, double max) {
  const DType to = y.result_dtype();
  require(min <= max, "the clamp is upside down, or NaN");
  for (const double bound : {min, max})
    require(std::isinf(bound) || rounded_to(to, bound) == bound,
            "the result's type does not hold a bound of the clamp");
  require(min < HUGE_VAL && max > -HUGE_VAL, "the clamp leaves no finite result");
  if (min <= open_bound(AttributeKind::lower_bound, to).real &&
      max >= open_bound(AttributeKind::upper_bound, to).real)
    return y;
  return is_float(to) ? with_scale(clamp(y, min, max), scale_of(y)) : clamp(cast(to, y), min, max);
}

Value within(const Value& x, const Value& slack) {
  const Value error =
      slack.is_constant() ? Value(x.formula(), slack.node_in(x.formula(), {}), {}) : slack;
  return any_of(x, x + any_of(-error, error));
}

Value sigmoid(const Value& x) {
  // The second form differs from the first by one rounding, and by exp's error near zero.
  return declared("sigmoid", allow(1 / (1 + exp(-x)), {.roundings = 1, .is_result = true}), x);
}

Value gelu_gate(const Value& x, bool uses_tanh) {
  using std::numbers::sqrt2_v;
  if (!uses_tanh) return 0.5 * (1 + erf(x / sqrt2_v<long double>));
  // The allowance is for the other ways to arrange the cubic and to fold its constants.
  const Value cubic = allow(x + 0.044715L * (square(x) * x), {.roundings = 2});
  return 0.5 * (1 + tanh(sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double> * cubic));
}

SoftmaxParts::SoftmaxParts(const Value& x, const Dims& axes)
    : peak(max(x, axes)), shifted(x - peak) {
  // Kernels that use exp2 scale the argument by a rounded log2(e).
  const Value argument = allow(shifted, {.roundings = 2});
  terms = intermediate(exp(argument));
  weights = intermediate(shifted_exp(argument, x));
  // The maximum changes at most once for each term that counts, and never in a row of equals.
  const CountedSum sum = counted_sum(weights, axes);
  rescalings = sum.roundings;
  total = intermediate(allow(sum.total, {.roundings = 1, .calls = 1}, rescalings));
}

RmsParts::RmsParts(const Value& numerator, const Value& x, const Value& scale, const Dims& axes,
                   double epsilon)
    : mean_square(mean(square(x), axes)) {
  const Value spread = mean_square + epsilon;
  inverse = any_of(rsqrt(spread), 1 / sqrt(spread));
  if (x.numerics().follows(kRoundedNorm)) {
    result = cast(x.result_dtype(), numerator * inverse) * scale;
    return;
  }
  result = product(numerator, inverse, scale);
  if (x.numerics().stored_intermediates)
    result = any_of(result, intermediate(numerator * inverse) * scale);
}

Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon) {
  const RmsParts parts(x, scale, axes, epsilon);
  return unless_overflow(parts.result, parts.mean_square);
}

Value standardized(const Value& x, const Value& scale, const Value& bias, const Dims& axes,
                   double epsilon) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= x.shape(axis);
  // The further roundings are for kernels that fold the row into x * a + b.
  const Value centre = mean(x, axes);
  const Value folded_x = allow(x - allow(centre, {.roundings = 3}), {.roundings = 1});
  const RmsParts parts(folded_x, x - centre, scale, axes, epsilon);
  const Value y =
      intermediate(parts.result) + any_of(bias, bias + underflow_of_two_products(scale));
  // There a, x * a and b may overflow too. No x is over sqrt(n) deviations from the mean.
  const Value row_factor = (abs(centre) + 1) * parts.inverse + std::sqrt(count);
  const Value folded =
      row_factor * (abs(limit(scale)) + select(abs(bias) < HUGE_VAL, abs(bias), 0));
  return with_scale(
      unless_overflow(unless_overflow(y, folded), merged_squares(parts.mean_square, count)),
      maximum(abs(scale), abs(bias)));
}

}  // namespace opfuzz
