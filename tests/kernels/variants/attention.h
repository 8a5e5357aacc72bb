#pragma once

// Works out each query's scores, and hands them to an algorithm that weighs the values.

#include "rows.h"

namespace variants {

/// One query's scores, with -inf for a hidden key, and the rows of values that they weigh.
struct Weighing {
  Row scores;
  const float* values;
  Row result;  ///< Starts as zeros.
};

/// The running sums are rescaled at each tile, and divided last. `R` rounds the weights.
template <Round Exp, Round R>
void weigh_in_tiles(const Weighing& w) {
  constexpr size_t kTile = 8;
  float peak = -INFINITY;
  float total = 0;
  for (size_t start = 0; start < w.scores.size(); start += kTile) {
    const Row tile = w.scores.subspan(start, std::min(kTile, w.scores.size() - start));
    const float next = larger(peak, peak_of(tile));
    if (next == -INFINITY) continue;
    const float rescale = Exp(peak - next);
    peak = next;
    total *= rescale;
    for (float& sum : w.result) sum *= rescale;
    const float* value = w.values + start * w.result.size();
    for (const float score : tile) {
      const float weight = Exp(score - peak);
      total += weight;
      for (float& sum : w.result) sum += R(weight) * *value++;
    }
  }
  for (float& sum : w.result) sum /= total;
}

/// Two halves of the keys are weighed apart, as when decoding, and then blended.
inline void weigh_in_halves(const Weighing& w) {
  const size_t half = w.scores.size() / 2;
  const float peak = peak_of(w.scores);
  float total = 0;
  std::vector<float> part(w.result.size());
  for (const Row scores : {w.scores.first(half), w.scores.subspan(half)}) {
    const float own_peak = peak_of(scores);
    if (own_peak == -INFINITY) continue;
    std::ranges::fill(part, 0);
    weigh_in_tiles<library_exp, as_f32>(
        {scores, w.values + (scores.data() - w.scores.data()) * part.size(), part});
    for (float& score : scores) score = std::exp(score - own_peak);
    const float share = forward_sum(scores) * std::exp(own_peak - peak);
    total += share;
    for (size_t i = 0; i < part.size(); ++i) w.result[i] += share * part[i];
  }
  for (float& sum : w.result) sum /= total;
}

/// Whether the algorithm also gets the keys past the causal corner, and rows with no key left.
enum class Hidden { skipped, weighed };

template <class T>
void attend(Tensor<const T> q, Tensor<const T> k, Tensor<const T> v, Tensor<const bool> mask,
            Tensor<const T> bias, Tensor<const i64> key_lengths, Tensor<T> y,
            const Attrs<"attention">& attrs, void (*weigh)(const Weighing&),
            Hidden hidden = Hidden::skipped) {
  const std::vector<float> qs = floats_of(q);
  const std::vector<float> ks = floats_of(k);
  const std::vector<float> vs = floats_of(v);
  const int64_t depth = q.shape(3);
  const int64_t cache = k.shape(2);
  const int64_t repeats = q.shape(1) / k.shape(1);
  if (mask.present()) mask = mask.broadcast_to(q.shape().with(3, cache));
  if (bias.present()) bias = bias.broadcast_to(q.shape().with(3, cache));
  std::vector<float> scores;
  std::vector<float> result(v.shape(3));
  const float* query = qs.data();
  T* out = y.data();
  for (const Index& at : indices(q.shape().range(0, 3))) {
    const int64_t in_use = key_lengths.present() ? key_lengths(at[0]) : cache;
    int64_t keys = in_use;
    if (attrs.causal != "none") {
      const int64_t shift = attrs.causal == "top_left" ? 0 : keys - q.shape(2);
      keys = std::clamp<int64_t>(at[2] + shift + 1, 0, keys);
    }
    const int64_t first_key = (at[0] * k.shape(1) + at[1] / repeats) * cache;
    scores.assign(keys, 0);
    for (int64_t key = 0; key < keys; ++key) {
      float& score = scores[key];
      for (int64_t i = 0; i < depth; ++i) score += query[i] * ks[(first_key + key) * depth + i];
      score *= static_cast<float>(attrs.scale);
      if (bias.present()) score += bias(at[0], at[1], at[2], key);
      if (mask.present() && !mask(at[0], at[1], at[2], key)) score = -INFINITY;
    }
    if (hidden == Hidden::weighed) scores.resize(in_use, -INFINITY);
    const bool sees_none = peak_of(scores) == -INFINITY;
    std::ranges::fill(result, 0);
    if (!sees_none || hidden == Hidden::weighed)
      weigh({scores, vs.data() + first_key * v.shape(3), result});
    if (sees_none && attrs.masked_rows == "nan") std::ranges::fill(result, NAN);
    out = std::ranges::copy(result, out).out;
    query += depth;
  }
}

}  // namespace variants

#define VARIANT_ATTENTION(suite, type, ...)                                              \
  OPFUZZ_TEST(suite, attention, type)                                                    \
  (auto q, auto k, auto v, auto mask, auto bias, auto key_lengths, auto y, auto attrs) { \
    variants::attend(q, k, v, mask, bias, key_lengths, y, attrs, __VA_ARGS__);           \
  }
