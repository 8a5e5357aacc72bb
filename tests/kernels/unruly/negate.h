#pragma once

#include <opfuzz/gtest.h>

#include <cstdlib>

using Input = opfuzz::Tensor<const float>;
using Output = opfuzz::Tensor<float>;

inline void negate(Input x, Output y) {
  for (int64_t i = 0; i < y.size(); ++i) y[i] = -x[i];
}

/// Whether the test has named this in UNRULY, to choose what a kernel does.
inline bool is_asked_for(std::string_view word) {
  static const char* const words = std::getenv("UNRULY");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}
