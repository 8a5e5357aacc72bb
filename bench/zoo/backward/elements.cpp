// The backward passes of element-wise operators.

#include <numbers>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

Fault sigmoid_quotient("sigmoid_backward", "quotient_overflows", magnitude, 3,
                       "jeshraghian/snntorch/pull/433");
Fault softplus_steps("softplus_backward", "step_by_step", magnitude, 3,
                     "tracel-ai/burn/issues/5373");
Fault narrow_square("tanh_backward_f16", "square_in_f16", precision, 3);
Fault cubic_factor("gelu_backward", "cubic_lacks_factor", boundary, 3);
Fault exact_form("gelu_backward", "ignores_approximate", boundary, 3);
Fault reuses_saved("swiglu_backward", "overwrites_saved_inputs", aliasing, 4);
Fault narrow_sigmoid("swiglu_backward_bf16", "sigmoid_in_bf16", precision, 4);
Fault squared_divisor("div_backward", "squares_divisor", magnitude, 4);
Fault zero_base("pow_backward", "logarithm_of_zero_base", special_value, 4);
Fault zero_exponent("pow_backward", "zero_exponent_at_zero", special_value, 4);
Fault both_tied("maximum_backward", "ties_count_twice", special_value, 4);
Fault leading_only("mul_backward", "sums_leading_axes_only", shape, 7);
Fault sums_in_output("mul_backward_bf16", "sums_in_output", precision, 7);

template <float (*Slope)(Args, float x, float y)>
void unary(Args args) {
  const Floats x = load(args, 0);
  const Floats y = load(args, 1);
  const Floats gradient = load(args, 2);
  for (int64_t i = 0; i < x.size(); ++i) gradient[i] *= Slope(args, x[i], y[i]);
  store(args, gradient);
}

float sigmoid_slope(Args, float x, float y) {
  if (!sigmoid_quotient) return y * (1 - y);
  const float e = std::exp(-x);
  return e / ((1 + e) * (1 + e));
}

float softplus_slope(Args, float x, float) {
  return softplus_steps ? std::exp(x) / (1 + std::exp(x)) : logistic(x);
}

float tanh_slope(Args, float, float y) { return 1 - (narrow_square ? through_f16(y * y) : y * y); }

float gelu_slope(Args args, float x, float) {
  constexpr float kRootHalf = std::numbers::sqrt2_v<float> / 2;
  constexpr auto kDensity = static_cast<float>(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  constexpr float kCubic = 0.044715F;
  if (exact_form || args.attrs<"gelu">().approximate == "none")
    return 0.5F * (1 + std::erf(x * kRootHalf)) + x * kDensity * std::exp(-0.5F * x * x);
  const float t = std::tanh(2 * kDensity * (x + kCubic * x * x * x));
  const float inner = 2 * kDensity * (1 + (cubic_factor ? 1.0F : 3.0F) * kCubic * x * x);
  return 0.5F * (1 + t) + 0.5F * x * (1 - t * t) * inner;
}

struct Gradients {
  float a;
  float b;
};

/// An operand that was broadcast gets the sum of its gradients.
template <Gradients (*Rule)(float a, float b, float y, float gradient)>
void binary(Args args) {
  const std::array inputs{load(args, 0), load(args, 1)};
  const Floats y = load(args, 2);
  const Floats gradient = load(args, 3);
  const std::array results{zeros_for(args, 0), zeros_for(args, 1)};
  const Out a = inputs[0].broadcast_to(y.shape());
  const Out b = inputs[1].broadcast_to(y.shape());
  const std::array totals{results[0].broadcast_to(y.shape()), results[1].broadcast_to(y.shape())};
  for (const Index& at : y.indices()) {
    const Gradients terms = Rule(a[at], b[at], y[at], gradient[at]);
    for (const size_t side : {0U, 1U}) {
      float& total = totals[side][at];
      if (leading_only && inputs[side].rank() == y.rank()) total = 0;
      total += side == 0 ? terms.a : terms.b;
      if (sums_in_output) total = through_bf16(total);
    }
  }
  for (const size_t side : {0U, 1U}) {
    store(args, results[side], side);
    if (reuses_saved) overwrite(args, results[side], side);
  }
}

Gradients of_swiglu(float gate, float up, float, float gradient) {
  const float s = narrow_sigmoid ? through_bf16(logistic(gate)) : logistic(gate);
  return {gradient * up * (s * (1 + gate * (1 - s))), gradient * (gate * s)};
}

Gradients of_div(float a, float b, float, float gradient) {
  return {gradient / b, -gradient * (squared_divisor ? a / (b * b) : a / b / b)};
}

Gradients of_pow(float a, float b, float y, float gradient) {
  return {b == 0 && !zero_exponent ? 0 : gradient * (b * std::pow(a, b - 1)),
          a == 0 && b >= 0 && !zero_base ? 0 : gradient * (y * std::log(a))};
}

Gradients of_maximum(float a, float b, float, float gradient) {
  const float share = a == b && !both_tied ? gradient / 2 : gradient;
  return {a < b ? 0 : share, b < a ? 0 : share};
}

Gradients of_mul(float a, float b, float, float gradient) { return {gradient * b, gradient * a}; }

[[maybe_unused]] const bool added = add_kernels({
    {"sigmoid_backward", unary<sigmoid_slope>},
    {"softplus_backward", unary<softplus_slope>},
    {.op = "tanh_backward", .run = unary<tanh_slope>, .dtype = "f16"},
    {"gelu_backward", unary<gelu_slope>},
    {"swiglu_backward", binary<of_swiglu>},
    {.op = "swiglu_backward", .run = binary<of_swiglu>, .dtype = "bf16"},
    {"div_backward", binary<of_div>},
    {"pow_backward", binary<of_pow>},
    {"maximum_backward", binary<of_maximum>},
    {"mul_backward", binary<of_mul>},
    {.op = "mul_backward", .run = binary<of_mul>, .dtype = "bf16"},
});

}  // namespace
}  // namespace zoo
