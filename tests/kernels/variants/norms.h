#pragma once

// Algorithms for layer_norm and rms_norm.

#include "rows.h"

namespace variants {

inline float mean_square_about(Row row, float centre) {
  float total = 0;
  for (const float x : row) total = std::fma(x - centre, x - centre, total);
  return total / static_cast<float>(row.size());
}

struct Moments {
  float mean = 0;
  float squares = 0;
  float count = 0;

  void add(float x) {
    const float step = x - mean;
    mean += step / ++count;
    squares += step * (x - mean);
  }
  /// Chan's formula.
  void merge(const Moments& other) {
    const float step = other.mean - mean;
    const float both = count + other.count;
    squares += other.squares + step * step * count * other.count / both;
    mean += step * (other.count / both);
    count = both;
  }
};

template <size_t Lanes>
void welford_layer_norm(Row row, const Affine& affine) {
  std::array<Moments, Lanes> lanes;
  for (size_t i = 0; i < row.size(); ++i) lanes[i % Lanes].add(row[i]);
  for (size_t i = 1; i < std::min(Lanes, row.size()); ++i) lanes[0].merge(lanes[i]);
  const auto [mean, squares, count] = lanes[0];
  const float inverse = 1 / std::sqrt(squares / count + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i)
    row[i] = (row[i] - mean) * inverse * affine.scale[i] + affine.bias[i];
}

/// The row's statistics are folded into x * a + b.
inline void folded_layer_norm(Row row, const Affine& affine) {
  const float mean = pairwise_sum(row) / static_cast<float>(row.size());
  const float a = 1 / std::sqrt(mean_square_about(row, mean) + affine.epsilon);
  const float b = -mean * a;
  for (size_t i = 0; i < row.size(); ++i)
    row[i] = (row[i] * a + b) * affine.scale[i] + affine.bias[i];
}

/// Likewise, with the scale and the bias inside a and b.
inline void fully_folded_layer_norm(Row row, const Affine& affine) {
  const float mean = forward_sum(row) / static_cast<float>(row.size());
  const float inverse = 1 / std::sqrt(mean_square_about(row, mean) + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i) {
    const float a = inverse * affine.scale[i];
    row[i] = row[i] * a + (affine.bias[i] - mean * a);
  }
}

template <Round R>
void unfused_layer_norm(Row row, const Affine& affine) {
  const auto length = static_cast<float>(row.size());
  for (float& x : row) x = R(x);
  const float mean = R(forward_sum(row) / length);
  float squares = 0;
  for (float& x : row) {
    x = R(x - mean);
    squares += R(x * x);
  }
  const float deviation = R(std::sqrt(R(R(squares / length) + R(affine.epsilon))));
  for (size_t i = 0; i < row.size(); ++i)
    row[i] = R(R(R(row[i] / deviation) * R(affine.scale[i])) + R(affine.bias[i]));
}

/// The root is a 12-bit estimate, as a processor's instruction gives.
inline void rms_norm_by_estimate(Row row, const Affine& affine) {
  const float inverse = cut(1 / std::sqrt(mean_square_about(row, 0) + affine.epsilon), 11, 1 << 10);
  for (size_t i = 0; i < row.size(); ++i) row[i] *= inverse * affine.scale[i];
}

/// `R` rounds the normalised row, before it is scaled.
template <Round R>
void rms_norm_by_reciprocal(Row row, const Affine& affine) {
  const float inverse = 1 / std::sqrt(mean_square_about(row, 0) + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i) row[i] = R(row[i] * inverse) * affine.scale[i];
}

inline void rms_norm_of_half_squares(Row row, const Affine& affine) {
  float squares = 0;
  for (const float x : row) squares += as_f16(x * x);
  const float inverse = 1 / std::sqrt(squares / static_cast<float>(row.size()) + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i) row[i] = row[i] * inverse * affine.scale[i];
}

}  // namespace variants
