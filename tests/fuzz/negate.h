#pragma once

#include <opfuzz/gtest.h>

using Input = opfuzz::Tensor<const float>;
using Output = opfuzz::Tensor<float>;

inline void negate(const Input& x, const Output& y) {
  const int64_t count = x.size();
  for (int64_t i = 0; i < count; ++i) y.data()[i] = -x.data()[i];
}
