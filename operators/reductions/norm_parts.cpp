#include <opfuzz/core/value_reductions.h>
#include <opfuzz/operators/building_blocks.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

const Format& wide_format(const Value& x) {
  return format_of(x.result_dtype() == DType::f64 ? DType::f64 : DType::f32);
}

/// Where the normalised row is a tensor of its own, so are the products with it in the backward
/// pass.
Value as_rounded(const Value& x) {
  return x.numerics().follows(RmsParts::kRoundedNorm) ? stored_as(x.result_dtype(), x) : x;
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

Normalized rms_norm_parts(const Value& x, const Value& scale, const Dims& axes, double epsilon) {
  const RmsParts parts(x, scale, axes, epsilon);
  const Value y = with_gradient(parts.result, {x, scale}, [=](const Value& g, const Value&) {
    const Value inverse = intermediate(parts.inverse);
    const Value normal = as_rounded(x * inverse);
    const Value scaled = as_rounded(g * scale);
    return std::vector{inverse * (scaled - x * inverse * mean(scaled * (x * inverse), axes)),
                       as_rounded(g * normal)};
  });
  return {
      unless_overflow(y, parts.mean_square), {}, unless_overflow(parts.inverse, parts.mean_square)};
}

Value rms_normalized(const Value& x, const Value& scale, const Dims& axes, double epsilon) {
  return rms_norm_parts(x, scale, axes, epsilon).result;
}

Normalized standard_norm_parts(const Value& x, const Value& scale, const Value& bias,
                               const Dims& axes, double epsilon) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= x.shape(axis);
  // The further roundings are for kernels that fold the row into x * a + b.
  const Value centre = mean(x, axes);
  const Value folded_x = allow(x - allow(centre, {.roundings = 3}), {.roundings = 1});
  const RmsParts parts(folded_x, x - centre, scale, axes, epsilon);
  const Value y =
      intermediate(parts.result) + any_of(bias, bias + underflow_of_two_products(scale));
  with_gradient(y, {x, scale, bias}, [=](const Value& g, const Value&) {
    const Value inverse = intermediate(parts.inverse);
    const Value saved_centre = intermediate(centre);
    const Value normal = any_of(folded_x, x - saved_centre) * inverse;
    const Value scaled = as_rounded(g * scale);
    const Value offset = mean(scaled, axes);
    // PyTorch sums the products with x itself, and takes the mean's share off afterwards.
    const Value slope = any_of(mean(scaled * normal, axes),
                               (mean(scaled * x, axes) - saved_centre * offset) * inverse);
    return std::vector{inverse * (scaled - offset - normal * slope),
                       as_rounded(g * as_rounded(normal)), g};
  });
  // There a, x * a and b may overflow too. No x is over sqrt(n) deviations from the mean.
  const Value row_factor = (abs(centre) + 1) * parts.inverse + std::sqrt(count);
  const Value folded =
      row_factor * (abs(limit(scale)) + select(abs(bias) < HUGE_VAL, abs(bias), 0));
  const Value squares = merged_squares(parts.mean_square, count);
  return {with_scale(unless_overflow(unless_overflow(y, folded), squares),
                     maximum(abs(scale), abs(bias))),
          centre, unless_overflow(parts.inverse, squares)};
}

Value standardized(const Value& x, const Value& scale, const Value& bias, const Dims& axes,
                   double epsilon) {
  return standard_norm_parts(x, scale, bias, axes, epsilon).result;
}

}  // namespace opfuzz
