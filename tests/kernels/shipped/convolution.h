#pragma once

// Hands each group of each image of a dense conv2d to an algorithm, padded and as floats.

#include "kernels/variants/matrices.h"

namespace shipped {

using namespace variants;

/// y[filters, rows, columns], which starts as zeros, is to be x[channels, height, width] correlated
/// with weights[filters, channels, kernel...].
struct Convolution {
  const float* x;
  const float* weights;
  float* y;
  int64_t channels;
  int64_t height;
  int64_t width;
  int64_t filters;
  int64_t rows;
  int64_t columns;
  Dims kernel;
  Dims strides;
  Dims dilations;

  /// Where in x each window starts.
  std::vector<int64_t> windows() const {
    return offsets_of({rows, columns}, {strides[0] * width, strides[1]});
  }
  /// How far from a window's start each weight's input lies.
  std::vector<int64_t> taps() const {
    return offsets_of({channels, kernel[0], kernel[1]},
                      {height * width, dilations[0] * width, dilations[1]});
  }
};

/// `before_bias` rounds the sums.
template <class T>
void convolve(const Tensor<const T>& x, const Tensor<const T>& weight, const Tensor<const T>& bias,
              const Tensor<T>& y, const Attrs<"conv2d">& attrs,
              void (*algorithm)(const Convolution&), Round before_bias = as_f32) {
  if (y.size() == 0) return;
  const int64_t height = attrs.pads[0] + x.shape(2) + attrs.pads[2];
  const int64_t width = attrs.pads[1] + x.shape(3) + attrs.pads[3];
  const int64_t channels = weight.shape(1);
  const int64_t filters = weight.shape(0) / attrs.group;
  const int64_t pixels = y.shape(2) * y.shape(3);
  const std::vector<float> weights = floats_of(weight);
  std::vector<float> padded(channels * height * width);
  std::vector<float> sums(filters * pixels);
  const std::vector<int64_t> lines = offsets_of({channels, x.shape(2)}, {height * width, width});
  const T* in = x.data();
  T* out = y.data();
  for (int64_t item = 0; item < x.shape(0) * attrs.group; ++item) {
    const int64_t group = item % attrs.group;
    for (const int64_t line : lines) {
      std::copy_n(in, x.shape(3), padded.data() + line + attrs.pads[0] * width + attrs.pads[1]);
      in += x.shape(3);
    }
    std::ranges::fill(sums, 0);
    algorithm({padded.data(), weights.data() + group * (weight.size() / attrs.group), sums.data(),
               channels, height, width, filters, y.shape(2), y.shape(3), weight.shape().range(2, 4),
               attrs.strides, attrs.dilations});
    for (int64_t filter = 0; filter < filters; ++filter) {
      const float shift = bias.present() ? static_cast<float>(bias(group * filters + filter)) : 0;
      for (int64_t i = 0; i < pixels; ++i) *out++ = before_bias(sums[filter * pixels + i]) + shift;
    }
  }
}

/// Copies the windows into a matrix, and multiplies the weights by it.
template <MultiplyAdd Step = multiply_add<>>
void im2col(const Convolution& c) {
  const std::vector<int64_t> windows = c.windows();
  const std::vector<int64_t> taps = c.taps();
  std::vector<float> matrix(taps.size() * windows.size());
  float* next = matrix.data();
  for (const int64_t tap : taps) {
    for (const int64_t window : windows) *next++ = c.x[window + tap];
  }
  in_order<Step>({c.weights, matrix.data(), c.y, c.filters, std::ssize(windows), std::ssize(taps)});
}

/// Reads the input in place, through a table, with the channels innermost.
inline void indirect_convolution(const Convolution& c) {
  const std::vector<int64_t> windows = c.windows();
  const std::vector<int64_t> taps = c.taps();
  const int64_t area = c.kernel.product();
  float* sum = c.y;
  for (int64_t filter = 0; filter < c.filters; ++filter) {
    const float* weights = c.weights + filter * c.channels * area;
    for (const int64_t window : windows) {
      for (int64_t place = 0; place < area; ++place) {
        for (int64_t tap = place; tap < std::ssize(taps); tap += area)
          *sum += weights[tap] * c.x[window + taps[tap]];
      }
      ++sum;
    }
  }
}

}  // namespace shipped

#define SHIPPED_CONV2D(suite, type, ...)                                                 \
  OPFUZZ_TEST(suite, conv2d, type)(auto x, auto weight, auto bias, auto y, auto attrs) { \
    shipped::convolve(x, weight, bias, y, attrs, __VA_ARGS__);                           \
  }
