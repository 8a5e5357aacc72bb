// Quantized functions, which kernels mostly look up in a table of 256 entries.

#include <algorithm>
#include <cmath>

#include "operators/quantized/qlinear.h"

namespace opfuzz {
namespace {

/// The float operator of this name, with attributes of its own.
Value applied(std::string_view name, const Value& x, std::vector<Attribute> attributes = {}) {
  return built_in_operator(name).apply({&x, 1}, std::move(attributes), DType::f32)[0];
}

Value activated(std::string_view function, const Value& x, double alpha) {
  if (function == "elu" || function == "leaky_relu") return applied(function, x, {{.real = alpha}});
  if (function.starts_with("gelu"))
    return applied("gelu", x, {{.text = function == "gelu" ? "none" : "tanh"}});
  return applied(function, x);
}

Value dequantized(const Value& x, const Value& scale, const Value& zero_point) {
  return centred(x, scale, zero_point) * Scale(scale).only_value();
}

/// The reciprocal is a constant, which a kernel may round.
Value in_steps(const Value& real, const Scale& scale) { return real * (1 / scale.only_value()); }

/// Keeps the scale's significand, and so a power of two.

/// The output range that converters give a function whose results lie from `low` to 1.
void use_whole_range(Call& call, double low) {
  Elements& zero_point = call.inputs[4].values;
  call.inputs[3].values.set(0, (1 - low) / 256);
  zero_point.set(0, lowest_of(zero_point.dtype()) - low * 128);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(
    qlinear_activation,
    "x[dims...], x_scale[]: f32, x_zero_point[], y_scale[]: f32, y_zero_point[]: to -> y",
    (Text, function,
     text({"sigmoid", "tanh", "relu", "leaky_relu", "elu", "silu", "gelu", "gelu_tanh",
           "hardswish"})),
    (Real, alpha, real({1, 0.5F, 0.01F, 0.2F}, 0.01F, 2)), (Real, min, lower_bound()),
    (Real, max, upper_bound())) {
  op.summary =
      "The float operator of that name, between dequantizing and quantizing; alpha is for elu and "
      "leaky_relu";
  take_quantized(op);
  op.is_tabulated = true;
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    const Value y = activated(attrs.function, dequantized(x, x_scale, x_point), attrs.alpha);
    // These two need no table, only a multiplier for each side of zero.
    const double cut = attrs.function.ends_with("relu") ? short_multiplier_error(x) : 0;
    const Value slack = cut == 0 ? Value(0) : abs(centred(x, x_scale, x_point)) * cut;
    return saturated(rounded_steps(in_steps(y, y_scale), parameter(y_point), false, slack),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    // These functions bend within a few units of zero.
    if (choices.percent(85))
      set_exponent(call.inputs[1].values, static_cast<int>(choices.between(-7, -3)));
    const std::string& function = call.attributes[0].text;
    const bool is_squashed = function == "sigmoid" || function == "tanh";
    if (is_squashed && choices.percent(60))
      return use_whole_range(call, function == "tanh" ? -1 : 0);
    const Moments x(call, 0);
    const double reach = std::max(std::fabs(x.mean) / 2 + x.deviation, 16.0) * x.scale;
    fit_result_scale(choices, call, 3, 0, is_squashed ? 0.5 : reach);
  };
}

OPFUZZ_OPERATOR(
    qlinear_softmax,
    "x[dims...], x_scale[]: f32, x_zero_point[], y_scale[]: f32, y_zero_point[]: to -> y",
    (Int, axis, axis())) {
  op.summary = "softmax, between dequantizing and quantizing";
  take_quantized(op);
  op.is_tabulated = true;
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    Value y = applied("softmax", dequantized(x, x_scale, x_point), {{{attrs.axis}}});
    if (is_fixed_point(x)) {
      // The largest term is 1. Each term has at least 19 fractional bits, or as many as leave room
      // for the whole row in 32, and its exponential is good to one of them.
      const auto length = static_cast<double>(x.shape(attrs.axis));
      const double error = 1.5 * std::max(0x1p-19, length * 0x1p-32);
      y = within(y, error * (1 + length * y * max(y, {attrs.axis})));
    }
    return saturated(rounded_steps(in_steps(y, y_scale), parameter(y_point), false), -HUGE_VAL,
                     HUGE_VAL);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    if (choices.percent(85))
      set_exponent(call.inputs[1].values, static_cast<int>(choices.between(-8, -1)));
    if (choices.percent(70)) return use_whole_range(call, 0);
    // A long row's results would otherwise all be 0.
    const auto length = static_cast<double>(call.inputs[0].shape[call.attributes[0].ints[0]]);
    fit_result_scale(choices, call, 3, std::min(4 / std::max(length, 1.0), 1.0), 0);
  };
}

OPFUZZ_OPERATOR(lookup, "x[dims...], table[256]: to -> y") {
  op.summary = "table[x], where the table starts at the lowest value of x's type";
  op.types = kBytes;
  op.result_types = kAllTypes;
  op.formula([](const Value& x, const Value& table) {
    const Operand& indices = x.operand();
    const bool has_values = x.has_values();
    const auto entry = [&](int64_t i) {
      return has_values ? static_cast<int64_t>(indices.values.bits(i) ^
                                               (indices.dtype == DType::i8 ? 128U : 0U))
                        : 0;
    };
    return reshape(take(table, 0, x.size(), entry), x.shape());
  });
}
