#pragma once

// Algorithms for matmul and gemm.

#include "matrices.h"

namespace variants {

inline float fused(float a, float b, float total) { return std::fma(a, b, total); }

/// Each block of K is summed apart, and then added to the result.
inline void in_blocks(const Product& p, int64_t block) {
  std::vector<float> part(p.m * p.n);
  for (int64_t first = 0; first < p.k; first += block) {
    std::ranges::fill(part, 0);
    add_terms({p.a, p.b, part.data(), p.m, p.n, p.k}, first, std::min(first + block, p.k));
    for (size_t i = 0; i < part.size(); ++i) p.y[i] += part[i];
  }
}

inline void pairwise_dots(const Product& p) {
  std::vector<float> terms(p.k);
  for (int64_t i = 0; i < p.m * p.n; ++i) {
    const float* row = p.a + i / p.n * p.k;
    const float* column = p.b + i % p.n;
    for (int64_t t = 0; t < p.k; ++t) terms[t] = row[t] * column[t * p.n];
    p.y[i] = pairwise_sum(terms);
  }
}

/// Alpha scales `a` as it is packed, and the sums start from beta * c.
template <MultiplyAdd Step>
void packed_gemm(Tensor<const f32> a, Tensor<const f32> b, Tensor<const f32> c, Tensor<f32> y,
                 const Attrs<"gemm">& attrs) {
  const auto packed = [](Tensor<const f32> x, double factor) {
    std::vector<float> values;
    for (const int64_t offset : offsets_of(x.shape(), x.strides()))
      values.push_back(static_cast<float>(factor) * x.data()[offset]);
    return values;
  };
  if (attrs.transA) a = a.transpose({1, 0});
  if (attrs.transB) b = b.transpose({1, 0});
  std::vector<float> sums(y.size());
  if (c.present() && attrs.beta != 0) sums = packed(c.broadcast_to(y.shape()), attrs.beta);
  in_order<Step>({packed(a, attrs.alpha).data(), packed(b, 1).data(), sums.data(), y.shape(0),
                  y.shape(1), a.shape(1)});
  std::ranges::copy(sums, y.data());
}

}  // namespace variants
