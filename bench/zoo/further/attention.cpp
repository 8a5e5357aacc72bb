// Fused attention, on whole, packed and paged sequences, and its caches and partial results.

#include "zoo/further/scores.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault wide_window("flash_attention", "window_one_too_wide", boundary, 4,
                         "sgl-project/sglang/pull/34273");
FurtherFault window_block("flash_attention", "window_starts_at_next_block", combination,
                          [](Drawn p) { return 2 * (p.width + 2) + 1; });
FurtherFault alibi_corner("flash_attention", "alibi_from_top_left", combination, 5);
FurtherFault late_cap("flash_attention", "cap_after_alibi", combination, 5);
FurtherFault cap_quotient("flash_attention", "cap_overflows", magnitude, 3);
FurtherFault positive_lse("flash_attention", "empty_row_lse_positive", special_value, 4,
                          "Dao-AILab/flash-attention/pull/978");
FurtherFault narrow_lse("flash_attention_bf16", "lse_through_bf16", precision, 3);
FurtherFault longest("varlen_attention", "diagonal_of_longest", combination, 11);
FurtherFault stops_early("varlen_attention", "stops_at_empty_sequence", shape, 9);
FurtherFault reads_tail("paged_attention", "weighs_unused_slots_by_zero", memory, 7,
                        "vllm-project/vllm/pull/936");
FurtherFault full_page("paged_attention", "full_last_page_as_empty", boundary, 9);
FurtherFault next_page("paged_attention", "tile_runs_into_next_page", combination, 8);
FurtherFault shared_slope("paged_attention", "slope_of_shared_head", combination, 10);
FurtherFault wraps_slot("write_cache", "negative_slot_wraps", boundary, 3,
                        "vllm-project/vllm/pull/43869");
FurtherFault skips_zero("write_cache", "skips_slot_0", boundary, 3);
FurtherFault dense_tokens("write_cache", "tokens_as_dense", layout, 5);
FurtherFault all_empty("merge_attention_states", "all_parts_empty", special_value, 2,
                       "flashinfer-ai/flashinfer/issues/4051");
FurtherFault finite_start("merge_attention_states", "maximum_starts_finite", magnitude, 2,
                          "flashinfer-ai/flashinfer/pull/5262");

float score_of(const Scoring& scoring, const Head& head, int64_t query, int64_t key,
               int64_t diagonal) {
  const float product = scoring.product(head, query, key);
  const float penalty = head.slope * as_float(std::abs((alibi_corner ? query : diagonal) - key));
  if (late_cap) return scoring.capped(product - penalty);
  if (!cap_quotient || scoring.softcap == 0) return scoring.capped(product) - penalty;
  const float grown = std::expm1(2 * product / scoring.softcap);
  return scoring.softcap * (grown / (grown + 2)) - penalty;
}

/// Adds the result to y, and returns the logsumexp.
float attend(const Scoring& scoring, const Head& head, int64_t query, int64_t offset,
             const Out& y) {
  const int64_t diagonal = query + offset;
  int64_t first = scoring.first_key(wide_window ? diagonal - 1 : diagonal);
  const int64_t end = scoring.end_key(diagonal, head.keys());
  if (window_block && first > window_block.width && first % window_block.width == 1) ++first;
  if (first >= end) return positive_lse ? INFINITY : -INFINITY;
  std::vector<float> scores;
  float peak = -INFINITY;
  for (int64_t key = first; key < end; ++key)
    peak = std::max(peak, scores.emplace_back(score_of(scoring, head, query, key, diagonal)));
  float total = 0;
  for (int64_t key = first; key < end; ++key) {
    const float share = std::exp(scores[key - first] - peak);
    total += share;
    add_scaled(y, share, head.v.select(0, key));
  }
  for (int64_t i = 0; i < y.size(); ++i) y(i) /= total;
  return narrow_lse ? through_bf16(peak + std::log(total)) : peak + std::log(total);
}

void flash_attention(Args args) {
  const Scoring scoring(args.attrs<"flash_attention">());
  const std::array inputs{load(args, 0), load(args, 1), load(args, 2), load(args, 3)};
  const Floats y = zeros_for(args, 0);
  const Floats lse = zeros_for(args, 1);
  for (const Index& at : indices(y.shape().range(0, 2))) {
    const Head head = head_of(inputs[0], inputs[1], inputs[2], inputs[3], at);
    const Out rows = matrix_of(y, at[0], at[1]);
    for (int64_t i = 0; i < head.queries(); ++i)
      lse(at[0], at[1], i) = attend(scoring, head, i, scoring.offset(head), rows.select(0, i));
  }
  store(args, y, 0);
  store(args, lse, 1);
}

int64_t longest_sequence(const Tensor<const int32_t>& offsets) {
  int32_t most = 0;
  for (int64_t i = 1; i < offsets.size(); ++i) most = std::max(most, offsets(i) - offsets(i - 1));
  return most;
}

void varlen_attention(Args args) {
  const Scoring scoring(args.attrs<"varlen_attention">());
  const Floats q = load(args, 0);
  const Floats k = load(args, 1);
  const Floats v = load(args, 2);
  const auto queries = args.in<int32_t>(3);
  const auto keys = args.in<int32_t>(4);
  const Floats slopes = load(args, 5);
  const Floats y = zeros_for(args, 0);
  const Floats lse = zeros_for(args, 1);
  const int64_t padded_offset = longest_sequence(keys) - longest_sequence(queries);
  for (int64_t s = 0; s + 1 < queries.size(); ++s) {
    if (stops_early && queries(s) == queries(s + 1)) break;
    for (int64_t h = 0; h < q.shape(1); ++h) {
      const int64_t shared = h / (q.shape(1) / k.shape(1));
      const Head head{q.select(1, h).slice(0, queries(s), queries(s + 1)),
                      k.select(1, shared).slice(0, keys(s), keys(s + 1)),
                      v.select(1, shared).slice(0, keys(s), keys(s + 1)), slopes.value_or(h, 0)};
      const int64_t offset = longest && !scoring.is_top_left ? padded_offset : scoring.offset(head);
      for (int64_t i = 0; i < head.queries(); ++i)
        lse(h, queries(s) + i) = attend(scoring, head, i, offset, matrix_of(y, queries(s) + i, h));
    }
  }
  store(args, y, 0);
  store(args, lse, 1);
}

/// The first `count` slots of a sequence's pages, as [keys, heads, width].
Floats gathered(const Floats& cache, const Tensor<const int32_t>& pages, int64_t count) {
  const int64_t page_size = cache.shape(1);
  const int64_t slot_size = cache.shape(2) * cache.shape(3);
  Floats slots({count, cache.shape(2), cache.shape(3)});
  for (int64_t key = 0; key < count; ++key) {
    const int64_t looked_up = next_page ? key - key % next_page.width : key;
    const int64_t slot =
        pages(looked_up / page_size) * page_size + looked_up % page_size + key - looked_up;
    std::copy_n(cache.data() + slot % (cache.shape(0) * page_size) * slot_size, slot_size,
                slots.data() + key * slot_size);
  }
  return slots;
}

void paged_attention(Args args) {
  const Scoring scoring(args.attrs<"paged_attention">());
  const Floats q = load(args, 0);
  const Floats k_cache = load(args, 1);
  const Floats v_cache = load(args, 2);
  const Floats slopes = load(args, 5);
  const Floats y = zeros_for(args);
  const int64_t page_size = k_cache.shape(1);
  for (int64_t item = 0; item < q.shape(0); ++item) {
    const auto pages = args.in<int32_t>(3).select(0, item);
    int64_t length = args.in<int32_t>(4)(item);
    if (full_page && page_size > 1 && length > page_size && length % page_size == 0)
      length -= page_size;
    const int64_t read =
        reads_tail && length > 0 ? (length + page_size - 1) / page_size * page_size : length;
    const Floats k = gathered(k_cache, pages, length);
    const Floats v = gathered(v_cache, pages, read);
    for (int64_t h = 0; h < q.shape(2); ++h) {
      const int64_t shared = h / (q.shape(2) / k.shape(1));
      const Head head{q.select(0, item).select(1, h), k.select(1, shared), v.select(1, shared),
                      slopes.value_or(shared_slope ? shared : h, 0)};
      for (int64_t i = 0; i < head.queries(); ++i) {
        const Out row = matrix_of(y, item, i).select(0, h);
        attend(scoring, head, i, scoring.offset(head), row);
        for (int64_t key = length; key < read; ++key) add_scaled(row, 0, head.v.select(0, key));
      }
    }
  }
  store(args, y);
}

void write_cache(Args args) {
  const In cache = args.in(0);
  const In x = dense_tokens ? packed(args.in(1)) : args.in(1);
  const auto slots = args.in<int64_t>(2);
  const Out y = args.out();
  const int64_t count = y.shape(0) * y.shape(1);
  for (const Index& at : y.indices()) y[at] = cache[at];
  for (const Index& at : x.indices()) {
    const int64_t slot = slots(at[0]) + (wraps_slot && slots(at[0]) < 0 ? count : 0);
    if (slot >= (skips_zero ? 1 : 0)) y(slot / y.shape(1), slot % y.shape(1), at[1], at[2]) = x[at];
  }
}

void merge_attention_states(Args args) {
  const Floats part_y = load(args, 0);
  const Floats part_lse = load(args, 1);
  const Floats y = zeros_for(args, 0);
  const Floats lse = zeros_for(args, 1);
  for (const Index& at : lse.indices()) {
    const Out parts = part_lse.line(0, Index{0} + at);
    const Out row = matrix_of(y, at[0], at[1]);
    float peak = finite_start ? -5e4F : -INFINITY;
    for (int64_t part = 0; part < parts.size(); ++part) peak = std::max(peak, parts(part));
    float total = 0;
    for (int64_t part = 0; part < parts.size(); ++part) {
      if (parts(part) == -INFINITY && !(all_empty && peak == -INFINITY)) continue;
      const float share = std::exp(parts(part) - peak);
      total += share;
      add_scaled(row, share, matrix_of(part_y.select(0, part), at[0], at[1]));
    }
    for (int64_t i = 0; i < row.size() && total != 0; ++i) row(i) /= total;
    lse[at] = peak + std::log(total);
  }
  store(args, y, 0);
  store(args, lse, 1);
}

[[maybe_unused]] const bool added = add_kernels({
    {"flash_attention", flash_attention},
    {.op = "flash_attention", .run = flash_attention, .dtype = "bf16"},
    {"varlen_attention", varlen_attention},
    {"paged_attention", paged_attention},
    {"write_cache", write_cache},
    {"merge_attention_states", merge_attention_states},
});

}  // namespace
}  // namespace zoo
