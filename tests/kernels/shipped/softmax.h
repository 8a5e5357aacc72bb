#pragma once

// Forms of softmax and log_softmax that store or cancel.

#include "kernels/variants/softmax.h"
#include "sums.h"

namespace shipped {

inline constexpr float kLog2E = 1.44269504F;

/// The logarithm of the sum of exp(x - peak).
inline float log_total(Row row, float peak) {
  float total = 0;
  for (const float x : row) total += std::exp(x - peak);
  return std::log(total);
}

inline float log_sum_exp(Row row) {
  const float peak = peak_of(row);
  return peak + log_total(row, peak);
}

inline void log_softmax_by_logsumexp(Row row) {
  const float shift = log_sum_exp(row);
  for (float& x : row) x -= shift;
}

inline void softmax_by_logsumexp(Row row) {
  log_softmax_by_logsumexp(row);
  for (float& x : row) x = std::exp(x);
}

/// Replaces each x by exp(x - peak).
inline void exponentiate(Row row, float peak) {
  for (float& x : row) x = std::exp(x - peak);
}

inline void divide(Row row, float divisor) {
  for (float& x : row) x /= divisor;
}

/// The exponentials are summed in f32, and wait in the output for the division.
template <Round Stored>
void softmax_of_stored_terms(Row row) {
  exponentiate(row, peak_of(row));
  const float share = 1 / shuffled_sum<8>(row);
  for (float& x : row) x = Stored(x) * share;
}

inline void softmax_by_scaled_peak(Row row) {
  const float scaled_peak = peak_of(row) * kLog2E;
  for (float& x : row) x = std::exp2(x * kLog2E - scaled_peak);
  divide(row, shuffled_sum<32>(row));
}

}  // namespace shipped
