#pragma once

// The taps of convolutions and pools.

#include "levels.h"

namespace quantized {

/// Calls `visit(level, weight)` for each tap of the output `at`. The padding has the level `pad`.
template <class T, class W>
void for_each_tap(const Tensor<const T>& x, const Tensor<const W>& w, const auto& attrs,
                  const Index& at, int pad, const auto& visit) {
  const int64_t first = at[1] / (w.shape(0) / attrs.group) * w.shape(1);
  for (int64_t i = 0; i < w.shape(2); ++i) {
    const int64_t row = at[2] * attrs.strides[0] + i * attrs.dilations[0] - attrs.pads[0];
    for (int64_t j = 0; j < w.shape(3); ++j) {
      const int64_t column = at[3] * attrs.strides[1] + j * attrs.dilations[1] - attrs.pads[1];
      const bool is_inside = row >= 0 && row < x.shape(2) && column >= 0 && column < x.shape(3);
      for (int64_t c = 0; c < w.shape(1); ++c)
        visit(is_inside ? x(at[0], first + c, row, column) : pad, w(at[1], c, i, j));
    }
  }
}

/// What one output of an average pool reads, and what it divides by.
template <class T>
struct PoolWindow {
  PoolWindow(const Tensor<const T>& x, const auto& attrs, const Index& at)
      : levels(x.select(0, at[0]).select(0, at[1])) {
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t start = at[2 + axis] * attrs.strides[axis] - attrs.pads[axis];
      const int64_t end =
          std::min(start + attrs.kernel_shape[axis], x.shape(2 + axis) + attrs.pads[2 + axis]);
      levels = levels.slice(axis, std::max<int64_t>(start, 0), std::max<int64_t>(end, 0));
      count *= attrs.count_include_pad ? end - start : levels.shape(axis);
    }
  }

  Tensor<const T> levels;
  int64_t count = 1;
};

template <class T>
int32_t centred_sum(const Tensor<const T>& levels, int zero_point) {
  int64_t sum = 0;
  for (const Index& i : levels.indices()) sum += levels[i] - zero_point;
  return static_cast<int32_t>(sum);
}

/// The levels whose mean is the output `at`.
template <class T>
Tensor<const T> reduced_levels(Tensor<const T> x, const Dims& axes, const Index& at) {
  const unsigned reduced = require_distinct_axes(axes, x.rank());
  for (int axis = x.rank() - 1, kept = at.rank(); axis >= 0; --axis) {
    if ((reduced >> axis) % 2 == 0) x = x.select(axis, at[--kept]);
  }
  return x;
}

}  // namespace quantized
