#pragma once

// Kernels that work on, or move, one element at a time.

#include "kernels/variants/rows.h"

namespace shipped {

using namespace variants;

template <Round Stored>
float swiglu_in_two_kernels(float gate, float up) {
  return Stored(gate / (1 + std::exp(-gate))) * up;
}

/// The tanh form, from a table of f16 results for f16 arguments.
inline float gelu_from_table(float x) {
  if (x <= -10) return 0;
  if (x >= 10) return x;
  x = as_f16(x);
  return as_f16(0.5F * x * (1 + std::tanh(0.797884561F * x * (1 + 0.044715F * x * x))));
}

/// The angle is reduced in f32 turns, so a large one is a whole number of them.
inline float sin_by_turns(float x) {
  const float turns = x * 0.159154943F;
  return std::sin((turns - std::nearbyint(turns)) * 6.28318531F);
}

inline float nearest_even(float x) { return std::nearbyint(x); }
inline float nearest_even_of_f16(float x) { return nearest_even(as_f16(x)); }

/// `to_steps` makes a whole number of the quotient.
template <class T>
void quantize_to_i8(const Tensor<const T>& x, const Tensor<const T>& scale,
                    const Tensor<const i8>& zero_point, const Tensor<i8>& y, int64_t axis,
                    Round to_steps) {
  const int64_t run = scale.rank() == 0 ? x.size() : x.stride(axis);
  for (int64_t start = 0; start < x.size(); start += run) {
    const int64_t channel = start / run % scale.size();
    const float divisor = scale[channel];
    for (int64_t i = start; i < start + run; ++i) {
      const float steps = to_steps(x.data()[i] / divisor) + zero_point[channel];
      y.data()[i] = static_cast<i8>(std::fmin(std::fmax(steps, -128.0F), 127.0F));
    }
  }
}

/// A backward slice that starts before the first element is empty. ONNX's starts at that element.
template <class T>
void numpy_slice(Tensor<const T> x, const Tensor<T>& y, const Attrs<"slice">& attrs) {
  for (int i = 0; i < attrs.axes.rank(); ++i) {
    const int64_t axis = attrs.axes[i];
    const bool is_empty = attrs.steps[i] < 0 && attrs.starts[i] < -x.shape(axis);
    x = is_empty ? x.slice(axis, 0, 0)
                 : x.slice(axis, attrs.starts[i], attrs.ends[i], attrs.steps[i]);
  }
  report_shape(x.shape());
  if (x.shape() != y.shape()) return;
  T* out = y.data();
  for (const int64_t offset : offsets_of(x.shape(), x.strides())) *out++ = x.data()[offset];
}

}  // namespace shipped

#define SHIPPED_QUANTIZE(suite, types, to_steps)                                                 \
  OPFUZZ_TEST(suite, quantize, types)(auto x, auto scale, auto zero_point, auto y, auto attrs) { \
    shipped::quantize_to_i8(x, scale, zero_point, y, attrs.axis, to_steps);                      \
  }
