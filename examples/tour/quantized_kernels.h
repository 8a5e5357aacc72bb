#pragma once

// The kernels that quantized.cpp tests. They stand for a runtime's own.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

struct Image {
  int64_t batch, channels, height, width;
};

/// gemmlowp's way: a Q31 multiplier and a shift, with a rounding after each.
inline int64_t scale_twice(int64_t total, double multiplier) {
  int exponent = 0;
  const int64_t fraction = std::llround(std::frexp(multiplier, &exponent) * 0x1p31);
  const int64_t high = (total * (int64_t{1} << std::max(exponent, 0)) * fraction + (1 << 30)) >> 31;
  const int shift = std::clamp(-exponent, 0, 62);
  return shift == 0 ? high : (high + (int64_t{1} << (shift - 1)) - (high < 0 ? 1 : 0)) >> shift;
}

/// A 3 x 3 convolution with "same" padding, on NHWC images and OHWI filters.
inline void conv3x3_nhwc(Image in, int64_t filters, const int8_t* x, int x_zero, const int8_t* w,
                         const int32_t* bias, const float* w_scales, double x_over_y, int8_t* y,
                         int y_zero, int min, int max) {
  for (int64_t pixel = 0; pixel < in.batch * in.height * in.width; ++pixel) {
    for (int64_t filter = 0; filter < filters; ++filter) {
      int64_t total = bias[filter];
      for (int tap = 0; tap < 9; ++tap) {
        const int64_t row = pixel / in.width % in.height + tap / 3 - 1;
        const int64_t column = pixel % in.width + tap % 3 - 1;
        if (row < 0 || row >= in.height || column < 0 || column >= in.width) continue;
        const int8_t* from = x + (pixel + (tap / 3 - 1) * in.width + tap % 3 - 1) * in.channels;
        for (int64_t c = 0; c < in.channels; ++c)
          total += (from[c] - x_zero) * w[(filter * 9 + tap) * in.channels + c];
      }
      *y++ = static_cast<int8_t>(
          std::clamp<int64_t>(scale_twice(total, x_over_y * w_scales[filter]) + y_zero, min, max));
    }
  }
}

inline int64_t packed_bytes(int64_t n, int64_t k, int64_t nr) {
  return (n + nr - 1) / nr * nr * ((k + 1) / 2);
}

/// Interleaves the bytes of `nr` rows at a time, and pads the last panel.
inline void pack_weights(int64_t n, int64_t k, int64_t nr, const uint8_t* w, uint8_t* packed) {
  const int64_t bytes = (k + 1) / 2;
  for (int64_t panel = 0; panel < n; panel += nr) {
    for (int64_t i = 0; i < bytes * nr; ++i)
      *packed++ = panel + i % nr < n ? w[(panel + i % nr) * bytes + i / nr] : 0x88;
  }
}

/// y = x * (w - 8) * scale, with one scale for each row of 4-bit weights.
template <int Nr>
void gemm_u4(int64_t m, int64_t n, int64_t k, const float* x, const uint8_t* packed,
             const float* scales, float* y) {
  for (int64_t row = 0; row < m; ++row) {
    for (int64_t panel = 0; panel < n; panel += Nr) {
      float sums[Nr] = {};
      for (int64_t i = 0; i < k; ++i) {
        const uint8_t* bytes = packed + panel * ((k + 1) / 2) + i / 2 * Nr;
        for (int j = 0; j < Nr; ++j)
          sums[j] += x[row * k + i] * static_cast<float>((bytes[j] >> (i % 2 * 4) & 15) - 8);
      }
      for (int j = 0; j < Nr && panel + j < n; ++j)
        y[row * n + panel + j] = sums[j] * scales[panel + j];
    }
  }
}

inline bool has_wide_vectors() { return true; }

/// Blocks of an f32 scale and eight signs.
inline void decode_signs(const void* blocks, float* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const uint8_t* block = static_cast<const uint8_t*>(blocks) + i / 8 * 5;
    std::memcpy(&values[i], block, sizeof(float));
    if ((block[4] >> (i % 8) & 1) != 0) values[i] = -values[i];
  }
}
