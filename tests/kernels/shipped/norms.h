#pragma once

// Norms that differ in how they sum, and in what they store.

#include "kernels/variants/norms.h"
#include "sums.h"

namespace shipped {

inline float squared(float x) { return x * x; }

inline float mean_square_by_warp(Row row) {
  return mean_of(row, shuffled_sum<32, as_f32, squared>);
}

inline void centre(Row row, float mean) {
  for (float& x : row) x -= mean;
}

/// Normalises, scales and shifts a centred row. `Stored` rounds what lies between those steps.
template <Round Stored = as_f32>
void finish_norm(Row row, float variance, const Affine& affine) {
  const float inverse = 1 / std::sqrt(variance + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i) row[i] = Stored(row[i] * inverse) * affine.scale[i];
  for (size_t i = 0; i < affine.bias.size(); ++i) row[i] = Stored(row[i]) + affine.bias[i];
}

template <Round Stored = as_f32>
void warp_rms_norm(Row row, const Affine& affine) {
  finish_norm<Stored>(row, mean_square_by_warp(row), affine);
}

template <Round Stored = as_f32>
void warp_layer_norm(Row row, const Affine& affine) {
  centre(row, mean_of(row, shuffled_sum<32>));
  warp_rms_norm<Stored>(row, affine);
}

}  // namespace shipped
