#pragma once

// Hands the matrices of a dense matmul to an algorithm, as floats.

#include "rows.h"

namespace variants {

/// y[m, n], which starts as zeros, is to be a[m, k] * b[k, n].
struct Product {
  const float* a;
  const float* b;
  float* y;
  int64_t m;
  int64_t n;
  int64_t k;
};

/// Adds one product to a running sum.
using MultiplyAdd = float (*)(float, float, float);

template <Round Operand = as_f32, Round Total = as_f32>
float multiply_add(float a, float b, float total) {
  return Total(Operand(a) * Operand(b) + total);
}

/// Adds the terms from `first` up to `end` of every sum.
template <MultiplyAdd Step = multiply_add<>>
void add_terms(const Product& p, int64_t first, int64_t end) {
  for (int64_t i = 0; i < p.m; ++i) {
    float* row = p.y + i * p.n;
    for (int64_t t = first; t < end; ++t) {
      const float factor = p.a[i * p.k + t];
      for (int64_t j = 0; j < p.n; ++j) row[j] = Step(factor, p.b[t * p.n + j], row[j]);
    }
  }
}

template <MultiplyAdd Step>
void in_order(const Product& p) {
  add_terms<Step>(p, 0, p.k);
}

template <class T>
void multiply(const Tensor<const T>& a, const Tensor<const T>& b, const Tensor<T>& y,
              void (*algorithm)(const Product&)) {
  const Shape left = a.rank() == 1 ? Shape{1, a.size()} : a.shape();
  const Shape right = b.rank() == 1 ? Shape{b.size(), 1} : b.shape();
  const Shape batch =
      broadcast_shapes(left.range(0, left.rank() - 2), right.range(0, right.rank() - 2));
  const auto starts = [&](const Shape& shape) {
    const Shape whole = batch + Shape{shape[-2], shape[-1]};
    return offsets_of(batch, broadcast_strides(shape, dense_strides(shape), whole));
  };
  const std::vector<int64_t> a_starts = starts(left);
  const std::vector<int64_t> b_starts = starts(right);
  const std::vector<float> a_values = floats_of(a);
  const std::vector<float> b_values = floats_of(b);
  std::vector<float> sums(y.size());
  for (size_t i = 0; i < a_starts.size() && a.size() > 0 && b.size() > 0; ++i) {
    algorithm({&a_values[a_starts[i]], &b_values[b_starts[i]], &sums[i * left[-2] * right[-1]],
               left[-2], right[-1], left[-1]});
  }
  std::ranges::copy(sums, y.data());
}

}  // namespace variants

#define VARIANT_MATMUL(suite, type, ...)                     \
  OPFUZZ_TEST(suite, matmul, type)(auto a, auto b, auto y) { \
    variants::multiply(a, b, y, __VA_ARGS__);                \
  }
