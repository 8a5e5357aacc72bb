// Arithmetic on the elements of quantized tensors.

#include <algorithm>
#include <cmath>

#include "operators/quantized/qlinear.h"

namespace opfuzz {
namespace {

constexpr double kLargestLevel = 255;

/// a * a_scale + b * b_scale, in steps of y_scale, rounded.
Value requantized_sum(const Value& a, const Scale& a_scale, const Value& b, const Scale& b_scale,
                      const Scale& y_scale, const Value& y_point) {
  const double a_factor = a_scale.only_value() / y_scale.only_value();
  const double b_factor = b_scale.only_value() / y_scale.only_value();
  const Value steps = kept_exact(kept_exact(a * a_factor) + kept_exact(b * b_factor));
  const auto [least, most] = std::minmax({a_factor, b_factor, 1.0});
  const double roundoff = compute_roundoff(a);
  // A kernel may fold the zero points into one constant, and so adds terms of up to this size. Each
  // has three roundings from its factor and its product, and three from the additions.
  const double terms = kLargestLevel * (2 * a_factor + 2 * b_factor + 1);
  if (is_fixed_point(a)) {
    // The factors share a shift, and the larger has at least 20 bits. Each operand may also be
    // rounded to 20 bits below its step, and the sum once more.
    const double slack = std::max(a_factor, b_factor) * 0x1p-20 * (2 * kLargestLevel + 8);
    const double error = slack + 2 * roundoff * terms;
    const double cut = short_multiplier_error(a);
    return rounded_steps(steps, y_point, false,
                         cut == 0 ? Value(error) : (abs(a) + abs(b)) * cut + error);
  }
  const bool has_powers =
      a_scale.has_powers_of_two() && b_scale.has_powers_of_two() && y_scale.has_powers_of_two();
  return rounded_steps(steps, y_point, has_powers && 5 * kLargestLevel * most * roundoff <= least,
                       6 * roundoff * terms);
}

/// Operands of a sum have scales of about one size, or else one of them would not show.
void fit_to_sum(Choices& choices, Call& call, double sign) {
  Elements& b_scale = call.inputs[4].values;
  const int apart = choices.pick({0, 0, 0, 1, -1, 2, -2, 6, -6});
  set_exponent(b_scale, std::ilogb(call.inputs[1].values.value(0)) + apart);
  if (choices.percent(10)) b_scale = call.inputs[1].values;
  const Moments a(call, 0);
  const Moments b(call, 3);
  const double deviation = a.deviation * a.scale + b.deviation * b.scale;
  fit_result_scale(choices, call, 6, a.mean * a.scale + sign * b.mean * b.scale,
                   std::max(deviation, 24 * (a.scale + b.scale)));
}

/// a + sign * b.
void define_sum(auto& op, double sign) {
  take_quantized(op);
  op.multipliers = {{1}, {4}};
  op.formula([sign](const Value& a, const Value& a_scale, const Value& a_point, const Value& b,
                    const Value& b_scale, const Value& b_point, const Value& y_scale,
                    const Value& y_point, const auto& attrs) {
    const Value left = centred(a, a_scale, a_point);
    const Value right = centred(b, b_scale, b_point);
    return saturated(requantized_sum(left, a_scale, sign > 0 ? right : -right, b_scale, y_scale,
                                     parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [sign](Choices& choices, Call& call) { fit_to_sum(choices, call, sign); };
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(
    qlinear_add,
    "a[~dims...], a_scale[]: f32, a_zero_point[], b[~dims...], b_scale[]: f32, b_zero_point[], "
    "y_scale[]: f32, y_zero_point[]: to -> y[dims...]",
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "a + b, requantized";
  define_sum(op, 1);
}

OPFUZZ_OPERATOR(
    qlinear_sub,
    "a[~dims...], a_scale[]: f32, a_zero_point[], b[~dims...], b_scale[]: f32, b_zero_point[], "
    "y_scale[]: f32, y_zero_point[]: to -> y[dims...]",
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "a - b, requantized";
  define_sum(op, -1);
}

OPFUZZ_OPERATOR(
    qlinear_mul,
    "a[~dims...], a_scale[]: f32, a_zero_point[], b[~dims...], b_scale[]: f32, b_zero_point[], "
    "y_scale[]: f32, y_zero_point[]: to -> y[dims...]",
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "a * b, requantized";
  take_quantized(op);
  op.formula([](const Value& a, const Value& a_scale, const Value& a_point, const Value& b,
                const Value& b_scale, const Value& b_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    const Totals totals = product_of(centred(a, a_scale, a_point), centred(b, b_scale, b_point));
    return saturated(requantized(totals, {a_scale, b_scale}, {y_scale}, parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) { fit_to_products(choices, call, 1); };
}

OPFUZZ_OPERATOR(
    qlinear_prelu,
    "a[~dims...], a_scale[]: f32, a_zero_point[], b[~dims...], b_scale[]: f32, b_zero_point[], "
    "y_scale[]: f32, y_zero_point[]: to -> y[dims...]",
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "a, or a * b where a is below zero, requantized";
  take_quantized(op);
  op.multipliers.push_back({1});
  op.formula([](const Value& a, const Value& a_scale, const Value& a_point, const Value& b,
                const Value& b_scale, const Value& b_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    const Value x = centred(a, a_scale, a_point);
    const Value below = requantized(product_of(x, centred(b, b_scale, b_point)), {a_scale, b_scale},
                                    {y_scale}, parameter(y_point));
    return saturated(
        select(x < 0, below,
               requantized({x, kLargestLevel}, {a_scale}, {y_scale}, parameter(y_point))),
        attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    // Slopes are mostly below 1.
    set_exponent(call.inputs[4].values, choices.pick({-8, -7, -5}));
    const Moments a(call, 0);
    fit_result_scale(choices, call, 6, a.mean * a.scale, std::max(a.deviation, 24.0) * a.scale);
  };
}

OPFUZZ_OPERATOR(
    requantize,
    "x[dims...], x_scale[]: f32, x_zero_point[], y_scale[]: f32, y_zero_point[]: to -> y",
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "The same values under another scale and zero point";
  take_quantized(op);
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    return saturated(requantized({centred(x, x_scale, x_point), kLargestLevel}, {x_scale},
                                 {y_scale}, parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    const Moments x(call, 0);
    fit_result_scale(choices, call, 3, x.mean * x.scale, std::max(x.deviation, 24.0) * x.scale);
  };
}
