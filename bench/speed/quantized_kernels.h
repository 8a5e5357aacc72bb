#pragma once

// Cheap int8 and 4-bit kernels, with one scale for each tensor.

#include <cstring>

#include "kernels.h"

namespace speed {

struct Quantization {
  float scale;
  int zero_point;
};

inline int8_t stored(float steps, int zero_point) {
  const int level =
      static_cast<int>(std::rint(std::min(std::max(steps, -256.0F), 256.0F))) + zero_point;
  return static_cast<int8_t>(std::min(std::max(level, -128), 127));
}

inline void qlinear_add(In<int8_t> a, Quantization of_a, In<int8_t> b, Quantization of_b,
                        Out<int8_t> y, Quantization of_y) {
  const float a_factor = of_a.scale / of_y.scale;
  const float b_factor = of_b.scale / of_y.scale;
  fill(y.data(), y.size(), [=, left = a.data(), right = b.data()](int64_t i) {
    return stored(static_cast<float>(left[i] - of_a.zero_point) * a_factor +
                      static_cast<float>(right[i] - of_b.zero_point) * b_factor,
                  of_y.zero_point);
  });
}

inline void qlinear_softmax(In<int8_t> x, Quantization of_x, Out<int8_t> y, Quantization of_y) {
  static std::vector<float> reals;
  static std::vector<float> shares;
  reals.resize(x.size());
  shares.resize(x.size());
  fill(reals.data(), x.size(), [=, from = x.data()](int64_t i) {
    return static_cast<float>(from[i] - of_x.zero_point) * of_x.scale;
  });
  softmax<float>({reals.data(), x.shape()}, {shares.data(), x.shape()});
  fill(y.data(), y.size(), [=, from = shares.data()](int64_t i) {
    return stored(from[i] / of_y.scale, of_y.zero_point);
  });
}

/// Runs a float kernel's loops on centred 32-bit levels, and then requantizes.
inline void on_levels(In<int8_t> a, Quantization of_a, In<int8_t> b, Quantization of_b,
                      Out<int8_t> y, Quantization of_y, const auto& kernel) {
  static std::array<std::vector<int32_t>, 3> wide;
  const auto centred = [](In<int8_t> x, int zero_point, std::vector<int32_t>& to) {
    to.resize(x.size());
    fill(to.data(), x.size(), [=, from = x.data()](int64_t i) { return from[i] - zero_point; });
    return In<int32_t>(to.data(), x.shape());
  };
  wide[2].resize(y.size());
  kernel(centred(a, of_a.zero_point, wide[0]), centred(b, of_b.zero_point, wide[1]),
         Out<int32_t>(wide[2].data(), y.shape()));
  const float multiplier = of_a.scale * of_b.scale / of_y.scale;
  fill(y.data(), y.size(), [=, from = wide[2].data()](int64_t i) {
    return stored(static_cast<float>(from[i]) * multiplier, of_y.zero_point);
  });
}

inline constexpr auto kMatmul = []<class T>(In<T> a, In<T> b, Out<T> y) { matmul<T>(a, b, y); };
inline constexpr auto kConv2d = []<class T>(In<T> x, In<T> weight, Out<T> y) {
  conv2d<T>(x, weight, {}, y);
};
inline constexpr auto kAdd = []<class T>(In<T> a, In<T> b, Out<T> y) { add<T>(a, b, y); };
inline constexpr auto kMul = []<class T>(In<T> a, In<T> b, Out<T> y) {
  fill(y.data(), y.size(),
       [left = a.data(), right = b.data()](int64_t i) { return left[i] * right[i]; });
};

inline constexpr int64_t kBlockValues = 32;
inline constexpr int64_t kBlockBytes = 18;

/// x times the transpose of q4_0 weights, which it decodes first.
template <class T>
void linear_q4_0(In<T> x, In<uint8_t> weight, Out<T> y) {
  static std::vector<T> columns;
  const int64_t n = weight.shape(0);
  const int64_t k = x.shape(1);
  columns.resize(n * k);
  for (int64_t block = 0; block < n * k / kBlockValues; ++block) {
    const uint8_t* bytes = weight.data() + block * kBlockBytes;
    const T scale = opfuzz::f16::from_bits(static_cast<uint16_t>(bytes[0] | bytes[1] << 8));
    T* column = columns.data() + block * kBlockValues % k * n + block * kBlockValues / k;
    for (int64_t i = 0; i < kBlockValues; ++i)
      column[i * n] = scale * static_cast<T>((bytes[2 + i % 16] >> (i / 16 * 4) & 15) - 8);
  }
  matmul<T>(x, {columns.data(), {k, n}}, y);
}

}  // namespace speed
