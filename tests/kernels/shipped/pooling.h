#pragma once

// Average pooling that shares work between windows.

#include "kernels/variants/rows.h"

namespace shipped {

using namespace variants;

/// The part of a window that lies in the image, along one axis.
struct Reach {
  int64_t first;
  int64_t end;
  int64_t count;  ///< What the axis adds to the divisor.
};

/// sums[rows, columns] is to be the sum of each window of x[height, width].
struct Pooling {
  const float* x;
  float* sums;
  int64_t height;
  int64_t width;
  std::span<const Reach> rows;
  std::span<const Reach> columns;
};

inline std::vector<Reach> reaches(int64_t extent, int64_t windows, int axis,
                                  const Attrs<"avg_pool2d">& attrs) {
  std::vector<Reach> all(windows);
  int64_t start = -attrs.pads[axis];
  for (Reach& reach : all) {
    const int64_t stop = std::min(start + attrs.kernel_shape[axis], extent + attrs.pads[2 + axis]);
    reach.first = std::max<int64_t>(start, 0);
    reach.end = std::min(stop, extent);
    reach.count = attrs.count_include_pad ? stop - start : reach.end - reach.first;
    start += attrs.strides[axis];
  }
  return all;
}

inline void average(const Tensor<const f32>& x, const Tensor<f32>& y,
                    const Attrs<"avg_pool2d">& attrs, void (*sum_windows)(const Pooling&)) {
  const std::vector<Reach> rows = reaches(x.shape(2), y.shape(2), 0, attrs);
  const std::vector<Reach> columns = reaches(x.shape(3), y.shape(3), 1, attrs);
  float* out = y.data();
  for (int64_t plane = 0; plane < x.shape(0) * x.shape(1); ++plane) {
    sum_windows(
        {x.data() + plane * x.shape(2) * x.shape(3), out, x.shape(2), x.shape(3), rows, columns});
    for (const Reach& row : rows) {
      for (const Reach& column : columns) *out++ /= static_cast<float>(row.count * column.count);
    }
  }
}

/// A window's sum is the last one's, with the columns that enter and without those that leave.
inline void running_sums(const Pooling& p) {
  float* out = p.sums;
  for (const Reach& row : p.rows) {
    const auto column_sum = [&](int64_t column) {
      float sum = 0;
      for (int64_t i = row.first; i < row.end; ++i) sum += p.x[i * p.width + column];
      return sum;
    };
    float total = 0;
    int64_t first = 0;
    int64_t end = 0;
    for (const Reach& column : p.columns) {
      while (end < column.end) total += column_sum(end++);
      while (first < column.first) total -= column_sum(first++);
      *out++ = total;
    }
  }
}

/// A window's sum comes from its four corners in a table of all the sums from the origin.
inline void integral_image(const Pooling& p) {
  const int64_t pitch = p.width + 1;
  thread_local std::vector<float> table;
  table.assign((p.height + 1) * pitch, 0);
  for (int64_t i = 0; i < p.height; ++i) {
    float line = 0;
    for (int64_t j = 0; j < p.width; ++j) {
      line += p.x[i * p.width + j];
      table[(i + 1) * pitch + j + 1] = table[i * pitch + j + 1] + line;
    }
  }
  float* out = p.sums;
  for (const Reach& row : p.rows) {
    const float* top = &table[row.first * pitch];
    const float* bottom = &table[row.end * pitch];
    for (const Reach& column : p.columns)
      *out++ = (bottom[column.end] - top[column.end]) - (bottom[column.first] - top[column.first]);
  }
}

}  // namespace shipped

#define SHIPPED_AVG_POOL2D(suite, algorithm)                        \
  OPFUZZ_TEST(suite, avg_pool2d, f32)(auto x, auto y, auto attrs) { \
    shipped::average(x, y, attrs, algorithm);                       \
  }
