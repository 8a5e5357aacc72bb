#pragma once

// Matrix products as GPUs make them.

#include "kernels/variants/contractions.h"

namespace shipped {

using namespace variants;

/// Not by `cut`: with that, g++ 12 at -O2 gives other results than at -O1, or than Clang does.
inline float truncated_to_bf16(float x) {
  const auto high = static_cast<uint16_t>(std::bit_cast<uint32_t>(x) >> 16);
  return std::isnan(x) ? x : static_cast<float>(opfuzz::bf16::from_bits(high));
}

/// An operand as the sum of two narrow numbers.
struct Split {
  Split(const float* values, int64_t count, Round narrow) : high(count), low(count) {
    for (int64_t i = 0; i < count; ++i) {
      high[i] = narrow(values[i]);
      low[i] = narrow(values[i] - high[i]);
    }
  }
  std::vector<float> high;
  std::vector<float> low;
};

inline void add_product(const Product& p, const std::vector<float>& a,
                        const std::vector<float>& b) {
  add_terms({a.data(), b.data(), p.y, p.m, p.n, p.k}, 0, p.k);
}

/// Beside an infinity, the low parts give NaN or the wrong sign.
inline void clear_non_finite(const Product& p) {
  for (float& sum : Row(p.y, p.m * p.n)) sum = std::isfinite(sum) ? sum : 0;
}

/// Three narrow products, of which the two small ones come first.
template <Round Narrow, bool KeepsInfinities = true>
void split_product(const Product& p) {
  const Split a(p.a, p.m * p.k, Narrow);
  const Split b(p.b, p.k * p.n, Narrow);
  add_product(p, a.low, b.high);
  add_product(p, a.high, b.low);
  if (KeepsInfinities) clear_non_finite(p);
  add_product(p, a.high, b.high);
}

/// Workers take equal shares of all the rows' terms, so each row's sum is cut at other places.
/// A worker that starts inside a row repeats `Overlap` terms, which is right only for 0.
template <int64_t Overlap = 0>
void stream_k(const Product& p) {
  constexpr int64_t kWorkers = 7;
  const int64_t share = std::max<int64_t>((p.m * p.k + kWorkers - 1) / kWorkers, 64);
  std::vector<float> part(p.n);
  for (int64_t at = 0; at < p.m * p.k;) {
    const int64_t row = at / p.k;
    const int64_t first = at % p.k;
    const int64_t count = std::min(p.k - first, share - at % share);
    std::ranges::fill(part, 0);
    add_terms({p.a + row * p.k, p.b, part.data(), 1, p.n, p.k},
              std::max<int64_t>(first - Overlap, 0), first + count);
    for (int64_t j = 0; j < p.n; ++j) p.y[row * p.n + j] += part[j];
    at += count;
  }
}

/// Four parts of K are summed apart. `Partial` rounds their sums, and the sums of those.
template <Round Partial>
void split_k(const Product& p) {
  const int64_t length = (p.k + 3) / 4;
  std::vector<float> part(p.m * p.n);
  for (int64_t first = 0; first < p.k; first += length) {
    std::ranges::fill(part, 0);
    add_terms({p.a, p.b, part.data(), p.m, p.n, p.k}, first, std::min(first + length, p.k));
    for (size_t i = 0; i < part.size(); ++i) p.y[i] = Partial(p.y[i] + Partial(part[i]));
  }
}

/// Aligns the terms to the largest, cuts each to 25 bits, and truncates their exact sum to f32.
inline float aligned_sum(Row terms) {
  float largest = 0;
  for (const float term : terms) largest = larger(largest, std::fabs(term));
  if (largest == 0 || !std::isfinite(largest)) return forward_sum(terms);
  const double unit = cut(largest, 23, 0) * 0x1p-24;
  const double per_unit = 1 / unit;
  int64_t units = 0;
  for (const float term : terms) units += static_cast<int64_t>(term * per_unit);
  const double exact = static_cast<double>(units) * unit;
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<uint64_t>(exact) >> 29 << 29));
}

/// For f16 operands, whose products are exact and normal in f32. Eight join the sum at a time.
inline void tensor_core_product(const Product& p) {
  constexpr int64_t kStep = 8;
  std::array<float, kStep + 1> terms{};
  for (int64_t i = 0; i < p.m; ++i) {
    for (int64_t first = 0; first < p.k; first += kStep) {
      const int64_t count = std::min(kStep, p.k - first);
      for (int64_t j = 0; j < p.n; ++j) {
        for (int64_t t = 0; t < count; ++t)
          terms[t] = p.a[i * p.k + first + t] * p.b[(first + t) * p.n + j];
        terms[count] = p.y[i * p.n + j];
        p.y[i * p.n + j] = aligned_sum(Row(terms).first(count + 1));
      }
    }
  }
}

}  // namespace shipped
