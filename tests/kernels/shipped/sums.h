#pragma once

// Orders of summing, and scans.

#include <limits>
#include <utility>

#include "kernels/variants/sums.h"

namespace shipped {

using namespace variants;

inline float mean_of(Row row, float (*sum)(Row) = forward_sum<>) {
  return sum(row) / static_cast<float>(row.size());
}

/// Terms are dealt to the lanes, whose sums are then joined as a warp's shuffles join them.
template <size_t Lanes, Round R = as_f32, Round Term = as_f32>
float shuffled_sum(Row row) {
  std::array<float, Lanes> lanes{};
  for (size_t i = 0; i < row.size(); ++i) lanes[i % Lanes] = R(lanes[i % Lanes] + Term(row[i]));
  for (size_t distance = Lanes / 2; distance > 0; distance /= 2) {
    for (size_t i = 0; i < distance; ++i) lanes[i] = R(lanes[i] + lanes[i + distance]);
  }
  return lanes[0];
}

/// Each lane takes at most `Block` terms, and the blocks' sums are joined pairwise.
template <size_t Lanes, size_t Block, Round R = as_f32>
float blocked_sum(Row row) {
  constexpr size_t kSpan = Lanes * Block;
  if (row.size() <= kSpan) return shuffled_sum<Lanes, R>(row);
  const size_t half = std::bit_floor((row.size() - 1) / kSpan) * kSpan;
  return R(blocked_sum<Lanes, Block, R>(row.first(half)) +
           blocked_sum<Lanes, Block, R>(row.subspan(half)));
}

/// Each level passes its sum up after 16 terms.
inline float cascade_sum(Row row) {
  std::array<float, 4> levels{};
  for (size_t i = 0; i < row.size(); ++i) {
    levels[0] += row[i];
    for (size_t level = 1, count = i + 1; level < levels.size() && count % 16 == 0; ++level) {
      levels[level] += std::exchange(levels[level - 1], 0.0F);
      count /= 16;
    }
  }
  return forward_sum(levels);
}

template <Round Term = as_f32>
double wide_sum(Row row) {
  double total = 0;
  for (const float x : row) total += Term(x);
  return total;
}

/// As the textbook has it, so that the term after an infinity gives NaN.
struct KahanTotal {
  float total = 0;
  float excess = 0;

  float add(float term) {
    const float corrected = term - excess;
    const float next = total + corrected;
    excess = (next - total) - corrected;
    return total = next;
  }
};

inline float kahan_sum(Row row) {
  KahanTotal kahan;
  for (const float term : row) kahan.add(term);
  return kahan.total;
}

/// The exact sum, clamped to the range of `Limit`.
template <class Limit>
void saturating_sum(const Tensor<const i32>& x, const Tensor<i32>& y, const Dims& axes) {
  using Range = std::numeric_limits<Limit>;
  i32* next = y.data();
  gather_rows<int64_t>(x, axes, [&](std::span<int64_t> row, int64_t, const auto&) {
    int64_t total = 0;
    for (const int64_t term : row) total += term;
    *next++ = static_cast<i32>(std::clamp<int64_t>(total, Range::min(), Range::max()));
  });
}

/// The part of at most `length` elements from `start`.
inline Row part_of(Row row, size_t start, size_t length) {
  return row.subspan(start, std::min(length, row.size() - start));
}

template <Round R = as_f32>
void scan_in_order(Row row) {
  for (size_t i = 1; i < row.size(); ++i) row[i] = R(row[i - 1] + row[i]);
}

/// Each block is scanned apart, and then gets the total of those before it.
template <size_t Block, void (*Scan)(Row)>
void scan_in_blocks(Row row) {
  for (size_t start = 0; start < row.size(); start += Block) {
    const Row block = part_of(row, start, Block);
    Scan(block);
    if (start == 0) continue;
    for (float& x : block) x += row[start - 1];
  }
}

/// Partial sums go up a tree, and then down it.
inline void scan_by_tree(Row row) {
  size_t distance = 1;
  for (; distance < row.size(); distance *= 2) {
    for (size_t i = 2 * distance - 1; i < row.size(); i += 2 * distance)
      row[i] += row[i - distance];
  }
  for (; distance > 0; distance /= 2) {
    for (size_t i = 3 * distance - 1; i < row.size(); i += 2 * distance)
      row[i] += row[i - distance];
  }
}

}  // namespace shipped
