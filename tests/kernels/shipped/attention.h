#pragma once

// Attention that multiplies every value by its weight, even where that is zero.

#include "kernels/variants/attention.h"
#include "softmax.h"

namespace shipped {

/// What is subtracted from the scores. With no key in sight, each weight then comes out as zero.
inline float shift_for(float peak) { return peak == -INFINITY ? 0 : peak; }

inline float divisor_for(float total) { return total == 0 ? 1 : total; }

/// Adds the rows of `values`, each times its weight.
template <Round Weight = as_f32>
void add_weighted(Row weights, const float* values, Row result) {
  for (const float exact : weights) {
    const float weight = Weight(exact);
    for (float& sum : result) sum += weight * *values++;
  }
}

/// Tiles of keys, with exp2 of one fused multiply-add. `Weight` rounds the second product's
/// operand.
template <Round Weight>
void flash_attention(const Weighing& w) {
  constexpr size_t kTile = 16;
  float peak = -INFINITY;
  float total = 0;
  for (size_t start = 0; start < w.scores.size(); start += kTile) {
    const Row tile = part_of(w.scores, start, kTile);
    const float next = larger(peak, peak_of(tile));
    const float rescale = std::exp2((peak - shift_for(next)) * kLog2E);
    const float scaled_peak = shift_for(next) * kLog2E;
    peak = next;
    for (float& score : tile) score = std::exp2(std::fma(score, kLog2E, -scaled_peak));
    total = total * rescale + forward_sum(tile);
    for (float& sum : w.result) sum *= rescale;
    add_weighted<Weight>(tile, w.values + start * w.result.size(), w.result);
  }
  const float share = 1 / divisor_for(total);
  for (float& sum : w.result) sum *= share;
}

/// Each split of the keys gives a normalised result, and these are blended by their totals.
inline void split_key_attention(const Weighing& w) {
  const size_t length = (w.scores.size() + 3) / 4;
  const float shift = shift_for(peak_of(w.scores));
  thread_local std::vector<float> part;
  float total = 0;
  for (size_t start = 0; start < w.scores.size(); start += length) {
    const Row split = part_of(w.scores, start, length);
    const float own_peak = peak_of(split);
    exponentiate(split, shift_for(own_peak));
    const float own_total = forward_sum(split);
    part.assign(w.result.size(), 0);
    add_weighted(split, w.values + start * part.size(), part);
    divide(part, divisor_for(own_total));
    float share = own_total * std::exp(own_peak - shift);
    total += share;
    add_weighted({&share, 1}, part.data(), w.result);
  }
  divide(w.result, divisor_for(total));
}

/// A softmax between two products. `Stored` rounds the scores and the weights.
template <Round Stored = as_f32>
void eager_attention(const Weighing& w) {
  for (float& score : w.scores) score = Stored(score);
  exponentiate(w.scores, shift_for(peak_of(w.scores)));
  divide(w.scores, divisor_for(forward_sum(w.scores)));
  add_weighted<Stored>(w.scores, w.values, w.result);
}

}  // namespace shipped
