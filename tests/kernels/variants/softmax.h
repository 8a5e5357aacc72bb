#pragma once

// Algorithms for softmax and logsumexp.

#include "rows.h"

namespace variants {

template <Round Exp, Round R = as_f32, Round Total = as_f32>
void softmax_by_reciprocal(Row row) {
  const float peak = peak_of(row);
  for (float& x : row) x = R(Exp(R(x - peak)));
  const float share = R(1 / R(forward_sum<Total>(row)));
  for (float& x : row) x *= share;
}

/// One pass, which rescales the total whenever the maximum grows.
struct OnlineTotal {
  float peak = -INFINITY;
  float total = 0;

  /// Takes in a part of the row, whose own total is relative to its own peak.
  void add(float part_peak, float part_total) {
    if (part_peak == -INFINITY) return;
    const float next = larger(peak, part_peak);
    total = total * std::exp(peak - next) + part_total * std::exp(part_peak - next);
    peak = next;
  }
};

inline OnlineTotal online_total(Row row) {
  OnlineTotal online;
  for (const float x : row) online.add(x, 1);
  return online;
}

inline void online_softmax(Row row) {
  const auto [peak, total] = online_total(row);
  for (float& x : row) x = std::exp(x - peak) / total;
}

/// Each tile keeps its exponentials, and rescales them once the row's maximum is known.
inline void tiled_softmax(Row row) {
  constexpr size_t kTile = 16;
  OnlineTotal online;
  std::vector<float> peaks;
  for (size_t start = 0; start < row.size(); start += kTile) {
    const Row tile = row.subspan(start, std::min(kTile, row.size() - start));
    const float peak = peaks.emplace_back(peak_of(tile));
    for (float& x : tile) x = peak == -INFINITY ? 0 : std::exp(x - peak);
    online.add(peak, forward_sum(tile));
  }
  for (float& peak : peaks) peak = std::exp(peak - online.peak) / online.total;
  for (size_t i = 0; i < row.size(); ++i) row[i] *= peaks[i / kTile];
}

inline float online_log_sum_exp(Row row) {
  const auto [peak, total] = online_total(row);
  return peak + std::log(total);
}

}  // namespace variants
