// Functions of one element.

#include <cfloat>
#include <cmath>
#include <numbers>

#include "zoo/faults/unary_loop.h"

namespace zoo {
namespace {

using enum Kind;

constexpr const char* kUnorderedMax = "apache/tvm/issues/19579";

Fault gelu_overflows("gelu", "tanh_overflows", magnitude, 1, "pytorch/executorch/issues/22323");
Fault gelu_constant("gelu", "short_constant", precision, 1);
Fault softplus_half("softplus_f16", "exp_in_f16", magnitude, 1, "sbryngelson/ANEForge/issues/113");
Fault softplus_range("softplus", "range_reduction", magnitude, 1,
                     "tenstorrent/tt-metal/pull/56353");
Fault relu_nan("relu", "loses_nan", special_value, 1, kUnorderedMax);
Fault clip_nan("clip", "loses_nan", special_value, 1, kUnorderedMax);
Fault clip_order("clip", "min_wins", boundary, 1);
Fault leaky_as_max("leaky_relu", "as_maximum", boundary, 1);
Fault sigmoid_quotient("sigmoid", "inf_over_inf", magnitude, 1);
Fault exp_nan("exp", "nan_to_inf", special_value, 1);
Fault exp_clamps("exp", "overflows_early", band, 1);
Fault log_subnormal("log", "subnormal_exponent", magnitude, 1);
Fault log_band("log", "value_band", band, 1);
Fault silu_band("silu", "value_band", band, 1);
Fault round_away("round", "ties_away", rounding, 1);
Fault round_adds_half("round", "adds_half", rounding, 1);
Fault round_through_int("round", "through_i32", magnitude, 1);
Fault neg_subtracts("neg", "subtracts_from_zero", special_value, 1);
Fault expm1_subtracts("expm1", "subtracts_one", cancellation, 1);
Fault log1p_adds("log1p", "adds_one", cancellation, 1);
Fault sin_reduction("sin", "reduces_in_f32", magnitude, 1);

/// Whether x is in a band of this relative width, which starts between 2^-reach and 2^reach.
bool in_value_band(Drawn p, float x, int reach, double width) {
  const double start = std::exp2(reach * (2 * p.fraction - 1));
  return x >= start && x < start * (1 + width);
}

float relu(float x) { return x < 0 || (relu_nan && std::isnan(x)) ? 0 : x; }

float sigmoid(float x) {
  return sigmoid_quotient ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
}

float silu(float x) {
  const bool is_off =
      silu_band && in_value_band(silu_band, silu_band.operand == 0 ? x : -x, 5, 0x1p-10);
  return x / (1 + std::exp(-x)) * (is_off ? 1.0001F : 1);
}

float gelu(float x, bool uses_tanh) {
  if (!uses_tanh) return 0.5F * x * (1 + std::erf(x / std::numbers::sqrt2_v<float>));
  const float u = 0.7978845608F * (x + (gelu_constant ? 0.0447F : 0.044715F) * x * x * x);
  const auto by_exponentials = [&] {
    return (std::exp(u) - std::exp(-u)) / (std::exp(u) + std::exp(-u));
  };
  return 0.5F * x * (1 + (gelu_overflows ? by_exponentials() : std::tanh(u)));
}

float softplus(float x) {
  if (softplus_range && x < -8.7e6F && std::isfinite(x)) return INFINITY;
  if (softplus_half && std::isinf(static_cast<float>(f16(std::exp(x))))) return 0;
  return std::max(x, 0.0F) + std::log1p(std::exp(-std::fabs(x)));
}

float exponential(float x) {
  if (exp_nan && std::isnan(x)) return INFINITY;
  return exp_clamps && x > 88.376F ? INFINITY : std::exp(x);
}

float logarithm(float x) {
  if (log_subnormal && x > 0 && x < FLT_MIN) return std::log((FLT_MIN + x) / 2);
  return std::log(x) + (log_band && in_value_band(log_band, x, 100, 0x1p-4) ? 0.01F : 0);
}

float rounded(float x) {
  if (round_away) return std::round(x);
  if (round_through_int && std::fabs(x) >= 0x1p31F && std::isfinite(x)) return -0x1p31F;
  const bool is_tie = std::fabs(x - std::trunc(x)) == 0.5F;
  if (round_adds_half && !is_tie) return std::copysign(std::floor(std::fabs(x) + 0.5F), x);
  return std::nearbyint(x);
}

float sine(float x) {
  const bool is_far = sin_reduction && std::fabs(x) > static_cast<float>(sin_reduction.threshold);
  return std::sin(is_far ? std::fmod(x, 2 * std::numbers::pi_v<float>) : x);
}

float negated(float x) { return neg_subtracts && x == 0 ? 0 : -x; }
float hyperbolic_tangent(float x) { return static_cast<float>(std::tanh(static_cast<double>(x))); }
float exp_minus_one(float x) { return expm1_subtracts ? std::exp(x) - 1 : std::expm1(x); }
float log_of_one_plus(float x) { return log1p_adds ? std::log(1 + x) : std::log1p(x); }

template <float (*Function)(float)>
void mapped(Args args) {
  map_elements(args, Function);
}

void run_gelu(Args args) {
  const bool uses_tanh = args.attrs<"gelu">().approximate == "tanh";
  map_elements(args, [=](float x) { return gelu(x, uses_tanh); });
}

void run_clip(Args args) {
  const auto low = static_cast<float>(args.attrs<"clip">().min);
  const auto high = static_cast<float>(args.attrs<"clip">().max);
  map_elements(args, [=](float x) {
    if (clip_order) return std::max(std::min(x, high), low);
    return std::min(clip_nan ? std::max(low, x) : std::max(x, low), high);
  });
}

void run_leaky_relu(Args args) {
  const auto alpha = static_cast<float>(args.attrs<"leaky_relu">().alpha);
  map_elements(args, [=](float x) {
    if (leaky_as_max && std::isfinite(x)) return std::max(x, alpha * x);
    return x < 0 ? alpha * x : x;
  });
}

void run_softplus_f16(Args args) {
  const Tensor<const f16> x = args.in<f16>(0);
  const Tensor<f16> y = args.out<f16>();
  for (int64_t i = 0; i < y.size(); ++i) y[i] = softplus(x[i]);
}

[[maybe_unused]] const bool added = add_kernels({
    {"relu", mapped<relu>, kInPlace},
    {"sigmoid", mapped<sigmoid>, kInPlace},
    {"silu", mapped<silu>, kInPlace},
    {"softplus", mapped<softplus>, kInPlace},
    {"softplus", run_softplus_f16, kInPlace, "f16"},
    {"exp", mapped<exponential>, kInPlace},
    {"expm1", mapped<exp_minus_one>, kInPlace},
    {"log", mapped<logarithm>, kInPlace},
    {"log1p", mapped<log_of_one_plus>, kInPlace},
    {"round", mapped<rounded>, kInPlace},
    {"sin", mapped<sine>, kInPlace},
    {"neg", mapped<negated>, kInPlace},
    {"tanh", mapped<hyperbolic_tangent>, kInPlace},
    {"gelu", run_gelu, kInPlace},
    {"clip", run_clip, kInPlace},
    {"leaky_relu", run_leaky_relu, kInPlace},
});

}  // namespace
}  // namespace zoo
