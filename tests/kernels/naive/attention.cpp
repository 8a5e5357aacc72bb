#include "naive_rows.h"

using namespace naive_rows;

OPFUZZ_DECLARE(naive, attention, kAnyStrides);
OPFUZZ_TEST(naive, attention, f64, f32, f16, bf16)
(auto q, auto k, auto v, auto mask, auto bias, auto key_lengths, auto y, auto attrs) {
  using Work = WideOf<decltype(y)>;
  const Shape rows = q.shape().range(0, 3);
  if (mask.present()) mask = mask.broadcast_to(rows + Shape{k.shape(2)});
  if (bias.present()) bias = bias.broadcast_to(rows + Shape{k.shape(2)});
  for (const Index& row : indices(rows)) {
    const int64_t batch = row[0];
    const int64_t head = row[1];
    const int64_t query = row[2];
    const int64_t key_head = head / (q.shape(1) / k.shape(1));
    const int64_t keys = key_lengths.present() ? key_lengths(batch) : k.shape(2);
    int64_t last_seen = keys;
    if (attrs.causal == "top_left") last_seen = query;
    if (attrs.causal == "bottom_right") last_seen = query + keys - q.shape(2);

    std::vector<Work> scores(keys, -INFINITY);
    for (int64_t key = 0; key < keys && key <= last_seen; ++key) {
      if (mask.present() && !mask(batch, head, query, key)) continue;
      Work dot = 0;
      for (int64_t i = 0; i < q.shape(3); ++i)
        dot += q(batch, head, query, i) * k(batch, key_head, key, i);
      scores[key] = dot * static_cast<Work>(attrs.scale);
      if (bias.present()) scores[key] += bias(batch, head, query, key);
    }
    const auto [peak, total] = peak_and_total(scores);
    for (Work& score : scores) score = std::exp(score - peak) / total;
    for (int64_t i = 0; i < v.shape(3); ++i) {
      Work result = 0;
      for (int64_t key = 0; key < keys; ++key) result += scores[key] * v(batch, key_head, key, i);
      if (peak == -INFINITY) result = attrs.masked_rows == "zero" ? 0 : NAN;
      y(batch, head, query, i) = result;
    }
  }
};
