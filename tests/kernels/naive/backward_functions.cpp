// The further elementary functions and activations.

#include <cmath>
#include <numbers>

#include "backward.h"

namespace naive {
namespace {

template <class R>
R mish_slope(R x) {
  const R t = std::tanh(x > 40 ? x : std::log1p(std::exp(x)));
  return t + x * (1 - t * t) / (1 + std::exp(-x));
}

NAIVE_SLOPE(tan, 1 + y * y);
NAIVE_SLOPE(asin, 1 / std::sqrt(1 - x * x));
NAIVE_SLOPE(acos, -1 / std::sqrt((1 - x) * (1 + x)));
NAIVE_SLOPE(atan, 1 / (1 + x * x));
NAIVE_SLOPE(sinh, std::cosh(x));
NAIVE_SLOPE(cosh, std::sinh(x));
NAIVE_SLOPE(asinh, 1 / std::hypot(x, R{1}));
NAIVE_SLOPE(acosh, 1 / std::sqrt(x * x - 1));
NAIVE_SLOPE(atanh, 1 / (1 - x * x));
NAIVE_SLOPE(log2, 1 / (x * std::numbers::ln2_v<R>));
NAIVE_SLOPE(log10, std::numbers::log10e_v<R> / x);
NAIVE_SLOPE(exp2, std::numbers::ln2_v<R>* y);
NAIVE_SLOPE(erfc, -2 * std::numbers::inv_sqrtpi_v<R> * std::exp(-x * x));
NAIVE_SLOPE(selu,
            static_cast<R>(attrs.gamma) * (x > 0 ? 1 : static_cast<R>(attrs.alpha) * std::exp(x)));
NAIVE_SLOPE(hardsigmoid, y > 0.0F && y < 1.0F ? attrs.alpha : 0);
NAIVE_SLOPE(softsign, 1 / ((1 + std::fabs(x)) * (1 + std::fabs(x))));
NAIVE_SLOPE(log_sigmoid, 1 / (1 + std::exp(x)));
NAIVE_SLOPE(mish, mish_slope(x));

NAIVE_SLOPES(prelu, a > 0 ? 1 : b, a > 0 ? 0 : a);
NAIVE_SLOPES(atan2, b / (a * a + b * b), -a / (a * a + b * b));
NAIVE_SLOPES(mod, 1, attrs.fmod ? -std::trunc(a / b) : -std::floor(a / b));

}  // namespace
}  // namespace naive
