#pragma once

// Other forms of element-wise functions.

#include "arithmetic.h"

namespace variants {

template <Round R>
float unfused_swiglu(float gate, float up) {
  gate = R(gate);
  const float sigmoid = R(1 / R(1 + R(std::exp(-gate))));
  return R(R(gate * sigmoid) * R(up));
}

inline float sigmoid_as_ratio(float x) {
  const float small = std::exp(-std::fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

inline float tanh_by_exp(float x) { return 1 - 2 / (std::exp(2 * x) + 1); }
inline float sigmoid_by_tanh(float x) { return 0.5F + 0.5F * std::tanh(x / 2); }

/// An estimate from the bits, within 3.5%. Each step about squares the error.
template <int Steps>
float rsqrt_by_newton(float x) {
  auto root = std::bit_cast<float>(0x5F3759DFU - (std::bit_cast<uint32_t>(x) >> 1));
  for (int step = 0; step < Steps; ++step) root *= 1.5F - 0.5F * x * root * root;
  return root;
}

}  // namespace variants
