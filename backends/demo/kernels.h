#pragma once

// Naive kernels on any strides. They are correct.

#include <opfuzz/gtest.h>

#include <algorithm>
#include <cmath>

namespace demo {

using namespace opfuzz;

/// The type to compute in. Unsigned arithmetic wraps, as integer operators must.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t,
                                std::conditional_t<std::is_same_v<T, f64>, f64, f32>>;

template <class T>
void copy(const Tensor<const T>& x, const Tensor<T>& y) {
  for (const Index& i : y.indices()) y[i] = x[i];
}

template <class T>
void slice(Tensor<const T> x, const Tensor<T>& y, const Attrs<"slice">& attrs) {
  for (int i = 0; i < attrs.axes.rank(); ++i)
    x = x.slice(attrs.axes[i], attrs.starts[i], attrs.ends[i], attrs.steps[i]);
  copy(x, y);
}

/// The coordinate that a padded one reads, or -1 for the constant.
inline int64_t unpadded(Text mode, int64_t i, int64_t extent) {
  while (i < 0 || i >= extent) {
    if (mode == "constant") return -1;
    if (mode == "edge" || extent == 1) return i < 0 ? 0 : extent - 1;
    if (mode == "wrap") i += i < 0 ? extent : -extent;
    if (mode == "reflect") i = i < 0 ? -i : 2 * (extent - 1) - i;
  }
  return i;
}

template <class T, class Unpadded>
void pad(const Tensor<const T>& x, const Tensor<T>& y, const Attrs<"pad">& attrs,
         const Unpadded& source_of) {
  for (const Index& i : y.indices()) {
    Index source = i;
    for (int axis = 0; axis < x.rank(); ++axis)
      source[axis] = source_of(attrs.mode, i[axis] - attrs.pads[axis], x.shape(axis));
    y[i] = std::ranges::count(source, -1) > 0 ? static_cast<T>(attrs.value) : x[source];
  }
}

template <class Real>
Real swiglu(Real gate, Real up) {
  return gate / (1 + std::exp(-gate)) * up;
}

template <class T>
void add(const Tensor<const T>& a, const Tensor<const T>& b, const Tensor<T>& y) {
  const Tensor<const T> left = a.broadcast_to(y.shape());
  const Tensor<const T> right = b.broadcast_to(y.shape());
  for (const Index& i : y.indices())
    y[i] = static_cast<T>(static_cast<Wide<T>>(left[i]) + static_cast<Wide<T>>(right[i]));
}

template <class T>
void softmax(const Tensor<const T>& x, const Tensor<T>& y, int64_t axis,
             bool subtracts_max = true) {
  for (const Index& through : indices(x.shape().with(axis, 1))) {
    const Tensor<const T> row = x.line(axis, through);
    const Tensor<T> result = y.line(axis, through);
    Wide<T> peak = subtracts_max ? -INFINITY : 0;
    for (int64_t i = 0; i < row.size() && subtracts_max; ++i)
      peak = std::max<Wide<T>>(peak, row(i));
    Wide<T> total = 0;
    for (int64_t i = 0; i < row.size(); ++i) total += std::exp(row(i) - peak);
    for (int64_t i = 0; i < row.size(); ++i) result(i) = std::exp(row(i) - peak) / total;
  }
}

template <class T>
void reduce_sum(const Tensor<const T>& x, const Tensor<T>& y, const Dims& axes) {
  Shape kept = x.shape();
  for (const int64_t axis : axes) kept[axis] = 1;
  std::vector<Wide<T>> storage(y.size());
  const Tensor<Wide<T>> totals = {storage.data(), x.shape(),
                                  broadcast_strides(kept, dense_strides(kept), x.shape())};
  for (const Index& i : x.indices()) totals[i] += static_cast<Wide<T>>(x[i]);
  for (int64_t i = 0; i < y.size(); ++i) y[i] = static_cast<T>(storage[i]);
}

/// `skipped` leaves out the last terms of each sum, to make a bug of it.
template <class T>
void matmul(Tensor<const T> a, Tensor<const T> b, const Tensor<T>& y, int64_t skipped = 0) {
  if (a.rank() == 1) a = {a.data(), {1, a.size()}, {0, a.stride(0)}};
  if (b.rank() == 1) b = {b.data(), {b.size(), 1}, {b.stride(0), 0}};
  const int64_t k = a.shape(-1);
  const Shape batch =
      broadcast_shapes(a.shape().range(0, a.rank() - 2), b.shape().range(0, b.rank() - 2));
  a = a.broadcast_to(batch + Shape{a.shape(-2), k});
  b = b.broadcast_to(batch + Shape{k, b.shape(-1)});
  int64_t position = 0;
  for (const Index& i : indices(batch + Shape{a.shape(-2), b.shape(-1)})) {
    const Tensor<const T> row = a.line(-1, i);
    const Tensor<const T> column = b.line(-2, i);
    Wide<T> total = 0;
    for (int64_t t = 0; t < k - skipped; ++t)
      total += static_cast<Wide<T>>(row(t)) * static_cast<Wide<T>>(column(t));
    y[position++] = static_cast<T>(total);
  }
}

}  // namespace demo
