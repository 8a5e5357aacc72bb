#include <cmath>
#include <numbers>

#include "activation_slopes.h"
#include "backward.h"

namespace naive {
namespace {

NAIVE_SLOPE(abs, x < 0 ? -1 : (x > 0 ? 1 : 0));
NAIVE_SLOPE(neg, -1);
NAIVE_SLOPE(sqrt, 1 / (2 * y));
NAIVE_SLOPE(rsqrt, -y* y* y / 2);
NAIVE_SLOPE(reciprocal, -y* y);
NAIVE_SLOPE(exp, y);
NAIVE_SLOPE(expm1, y + 1);
NAIVE_SLOPE(log, 1 / x);
NAIVE_SLOPE(log1p, 1 / (1 + x));
NAIVE_SLOPE(sin, std::cos(x));
NAIVE_SLOPE(cos, -std::sin(x));
NAIVE_SLOPE(tanh, 1 - y * y);
NAIVE_SLOPE(erf, 2 * std::numbers::inv_sqrtpi_v<R> * std::exp(-x * x));
NAIVE_SLOPE(relu, y > 0 ? 1 : 0);
NAIVE_SLOPE(leaky_relu, x > 0 ? 1 : attrs.alpha);
NAIVE_SLOPE(elu, x > 0 ? 1 : static_cast<R>(attrs.alpha) * std::exp(x));
NAIVE_SLOPE(clip, x > attrs.min && x < attrs.max ? 1 : 0);
NAIVE_SLOPE(sigmoid, y * (1 - y));
NAIVE_SLOPE(silu, silu_slope(x));
NAIVE_SLOPE(gelu, gelu_parts(x, attrs.approximate == "tanh").second);
NAIVE_SLOPE(softplus, logistic(x));
NAIVE_SLOPE(hardswish, x < -3 ? 0 : (x > 3 ? 1 : (2 * x + 3) / 6));

NAIVE_SLOPES(add, 1, 1);
NAIVE_SLOPES(sub, 1, -1);
NAIVE_SLOPES(mul, b, a);
NAIVE_SLOPES(div, 1 / b, -y / b);
NAIVE_SLOPES(pow, b == 0 ? 0 : b * std::pow(a, b - 1), a == 0 ? 0 : y * std::log(a));
NAIVE_SLOPES(maximum, a >= b, a < b);
NAIVE_SLOPES(minimum, a <= b, a > b);
NAIVE_SLOPES(swiglu, b* silu_slope(a), a* logistic(a));
NAIVE_SLOPES(geglu, b* gelu_parts(a, attrs.approximate == "tanh").second,
             a* gelu_parts(a, attrs.approximate == "tanh").first);

}  // namespace
}  // namespace naive
