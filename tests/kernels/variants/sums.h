#pragma once

// Algorithms for sums, means and scans.

#include "rows.h"

namespace variants {

inline float backward_sum(Row row) {
  std::ranges::reverse(row);
  return forward_sum(row);
}

inline float sum_in_lanes(Row row) {
  std::array<float, 8> lanes{};
  for (size_t i = 0; i < row.size(); ++i) lanes[i % lanes.size()] += row[i];
  return pairwise_sum(lanes);
}

/// Kahan's sum. Its correction is NaN beside an infinity, and is then left out.
inline float compensated_sum(Row row) {
  float total = 0;
  float excess = 0;
  for (const float term : row) {
    const float corrected = term - excess;
    const float next = total + corrected;
    excess = (next - total) - corrected;
    if (!std::isfinite(excess)) excess = 0;
    total = next;
  }
  return total;
}

inline float sum_toward_zero(Row row) {
  const Direction direction(FE_TOWARDZERO);
  const volatile float total = forward_sum(row);
  return total;
}

/// An update by the difference would turn an infinite mean into NaN.
inline float running_mean(Row row) {
  float mean = row.empty() ? NAN : 0;
  float count = 0;
  for (const float x : row) mean += std::isfinite(mean) ? (x - mean) / ++count : x;
  return mean;
}

inline float mean_of_scaled_terms(Row row) {
  const float share = 1 / static_cast<float>(row.size());
  for (float& x : row) x *= share;
  return row.empty() ? NAN : forward_sum(row);
}

/// Hillis and Steele's parallel scan.
inline void scan_by_doubling(Row row) {
  for (size_t distance = 1; distance < row.size(); distance *= 2) {
    for (size_t i = row.size(); i-- > distance;) row[i] += row[i - distance];
  }
}

}  // namespace variants
