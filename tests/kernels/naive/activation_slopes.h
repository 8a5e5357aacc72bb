#pragma once

#include <cmath>
#include <numbers>
#include <utility>

namespace naive {

template <class R>
R logistic(R x) {
  return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
}

template <class R>
R silu_slope(R x) {
  return logistic(x) + x * logistic(x) * (1 - logistic(x));
}

/// GELU's factor, and the derivative of x times that.
template <class R>
std::pair<R, R> gelu_parts(R x, bool uses_tanh) {
  const R root = std::sqrt(2 / std::numbers::pi_v<R>);
  const auto cubic = static_cast<R>(0.044715);
  const R odd =
      uses_tanh ? std::tanh(root * (x + cubic * x * x * x)) : std::erf(x * std::sqrt(R{0.5}));
  const R density = uses_tanh ? (1 - odd * odd) * (1 + 3 * cubic * x * x) : std::exp(-x * x / 2);
  return {(1 + odd) / 2, (1 + odd) / 2 + x * density * root / 2};
}

}  // namespace naive
