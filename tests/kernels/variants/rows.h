#pragma once

// Hands the rows of a dense tensor to an algorithm, as floats.

#include <algorithm>
#include <functional>

#include "arithmetic.h"

namespace variants {

using Row = std::span<float>;

/// The offset of each element of a view, in row-major order.
inline std::vector<int64_t> offsets_of(const Shape& shape, const Strides& strides) {
  std::vector<int64_t> offsets(shape.product());
  int64_t filled = offsets.empty() ? 0 : 1;
  for (int axis = shape.rank(); axis-- > 0; filled *= shape[axis]) {
    for (int64_t i = filled; i < filled * shape[axis]; ++i)
      offsets[i] = offsets[i - filled] + strides[axis];
  }
  return offsets;
}

/// Calls `finish(row, start, steps)`, where element i of the row lies at `start + steps[i]`.
template <class Number = float, class T, class Finish>
void gather_rows(const Tensor<const T>& x, const Dims& axes, const Finish& finish) {
  Shape others = x.shape();
  for (const int64_t axis : axes) others[axis] = 1;
  const std::vector<int64_t> steps =
      offsets_of(x.shape().permuted(axes), x.strides().permuted(axes));
  std::vector<Number> row(steps.size());
  for (const int64_t start : offsets_of(others, x.strides())) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = x.data()[start + steps[i]];
    finish(std::span(row), start, steps);
  }
}

template <class T>
void reduce_rows(const Tensor<const T>& x, const Tensor<T>& y, const Dims& axes,
                 float (*reduce)(Row)) {
  T* next = y.data();
  gather_rows(x, axes, [&](Row row, int64_t, const auto&) { *next++ = reduce(row); });
}

/// `change` works in place.
template <class T>
void change_rows(const Tensor<const T>& x, const Tensor<T>& y, const Dims& axes,
                 const std::function<void(Row)>& change) {
  gather_rows(x, axes, [&](Row row, int64_t start, const std::vector<int64_t>& steps) {
    if (!row.empty()) change(row);
    for (size_t i = 0; i < row.size(); ++i) y.data()[start + steps[i]] = row[i];
  });
}

template <Round R = as_f32>
float forward_sum(Row row) {
  float total = 0;
  for (const float term : row) total = R(total + term);
  return total;
}

inline float pairwise_sum(Row row) {
  if (row.size() <= 2) return forward_sum(row);
  return pairwise_sum(row.first(row.size() / 2)) + pairwise_sum(row.subspan(row.size() / 2));
}

inline float peak_of(Row row) {
  float peak = -INFINITY;
  for (const float x : row) peak = larger(peak, x);
  return peak;
}

/// What a norm's row is scaled and shifted by.
struct Affine {
  std::vector<float> scale;
  std::vector<float> bias;
  float epsilon;
};

template <class T>
void normalise_rows(const Tensor<const T>& x, const Tensor<T>& y, int64_t axis,
                    const Affine& affine, void (*normalise)(Row, const Affine&)) {
  Dims axes;
  for (int64_t i = axis < 0 ? axis : axis - x.rank(); i < 0; ++i) axes.push_back(i);
  change_rows(x, y, axes, [&](Row row) { normalise(row, affine); });
}

}  // namespace variants

#define VARIANT_REDUCTION(suite, op, type, ...)              \
  OPFUZZ_TEST(suite, op, type)(auto x, auto y, auto attrs) { \
    variants::reduce_rows(x, y, attrs.axes, __VA_ARGS__);    \
  }

#define VARIANT_ALONG_AXIS(suite, op, type, ...)             \
  OPFUZZ_TEST(suite, op, type)(auto x, auto y, auto attrs) { \
    variants::change_rows(x, y, {attrs.axis}, __VA_ARGS__);  \
  }

#define VARIANT_SOFTMAX(suite, type, ...) VARIANT_ALONG_AXIS(suite, softmax, type, __VA_ARGS__)

#define VARIANT_LAYER_NORM(suite, type, ...)                                                \
  OPFUZZ_TEST(suite, layer_norm, type)(auto x, auto scale, auto bias, auto y, auto attrs) { \
    variants::normalise_rows(x, y, attrs.axis,                                              \
                             {variants::floats_of(scale), variants::floats_of(bias),        \
                              static_cast<float>(attrs.epsilon)},                           \
                             __VA_ARGS__);                                                  \
  }

#define VARIANT_RMS_NORM(suite, type, ...)                                                        \
  OPFUZZ_TEST(suite, rms_norm, type)(auto x, auto scale, auto y, auto attrs) {                    \
    variants::normalise_rows(x, y, attrs.axis,                                                    \
                             {variants::floats_of(scale), {}, static_cast<float>(attrs.epsilon)}, \
                             __VA_ARGS__);                                                        \
  }
