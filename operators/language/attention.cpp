#include <opfuzz/operators/building_blocks.h>

#include <algorithm>
#include <cmath>

#include "operators/language/banded_attention.h"

OPFUZZ_OPERATOR(
    attention,
    "q[batch, kv_heads*repeats, queries, depth], k[batch, kv_heads, keys, depth], "
    "v[batch, kv_heads, keys, width], mask[~batch, ~kv_heads*repeats, ~queries, ~keys]?: bool, "
    "bias[~batch, ~kv_heads*repeats, ~queries, ~keys]?, key_lengths[batch]?: i64 "
    "-> y[batch, kv_heads*repeats, queries, width]",
    (Real, scale, score_scale()), (Text, causal, causal_corner()),
    (Text, masked_rows, text({"nan", "zero"}))) {
  op.summary =
      "softmax(scale * q k^T + bias) v, over the keys that mask, causal and key_lengths leave";
  limit_heads(op);
  op.formula([](const Value& q, const Value& k, const Value& v, const Value& mask,
                const Value& bias, const Value& key_lengths, const auto& attrs) {
    const Band band{Integers(q.shape(0), q.shape(2)),
                    lengths_of(key_lengths, k.shape(0), k.shape(2)), attrs.causal};
    Value scores = attention_scores(q, band.used(k), attrs.scale);
    if (bias.present()) scores = intermediate(scores + allow(bias, {.roundings = 2}));
    if (mask.present()) scores = masked_scores(scores, mask);
    return attend(band.masked(scores), band.used(v),
                  attrs.masked_rows == "zero" ? MaskedRows::zero : MaskedRows::nan)
        .y;
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    Operand& lengths = call.inputs[5];
    if (!lengths.present) return;
    const Shape& shape = call.inputs[1].shape;
    for (int64_t i = 0; i < lengths.size(); ++i)
      lengths.values.set_bits(i, draw_length(choices, shape[2]));
    for (Operand* cache : {&call.inputs[1], &call.inputs[2]}) {
      poison_unused(*cache, cache->shape[3], [&](int64_t row) {
        return row % shape[2] >= lengths.values.value(row / (shape[1] * shape[2]));
      });
    }
  };
}

OPFUZZ_OPERATOR(flash_attention,
                "q[batch, kv_heads*repeats, queries, depth], k[batch, kv_heads, keys, depth], "
                "v[batch, kv_heads, keys, width], slopes[~batch, kv_heads*repeats]?: f32 "
                "-> y[batch, kv_heads*repeats, queries, width], "
                "lse[batch, kv_heads*repeats, queries]: statistic",
                (Real, scale, score_scale()), (Text, causal, causal_corner()),
                (Ints, window, window_reach()), (Real, softcap, soft_cap())) {
  op.summary = "Attention with a sliding window, a soft cap and ALiBi, and its scores' logsumexp";
  limit_heads(op);
  op.hint("slopes") = {0, 0.5};
  op.conventions = {kPositiveEmptyLse};
  op.adjust_shapes = [](Choices&, Binding& binding) {
    limit_scores(binding, binding.extent_of("batch") * binding.extent_of("keys"));
  };
  op.formula(
      [](const Value& q, const Value& k, const Value& v, const Value& slopes, const auto& attrs) {
        const Band band{Integers(q.shape(0), q.shape(2)), Integers(k.shape(0), k.shape(2)),
                        attrs.causal, attrs.window};
        const auto [y, lse] = banded_attention(q, k, v, slopes, band, attrs.scale, attrs.softcap);
        return std::array{y, lse};
      });
}

OPFUZZ_OPERATOR(varlen_attention,
                "q[queries, kv_heads*repeats, depth], k[keys, kv_heads, depth], "
                "v[keys, kv_heads, width], query_offsets[bounds]: i32, key_offsets[bounds]: i32, "
                "slopes[kv_heads*repeats]?: f32 "
                "-> y[queries, kv_heads*repeats, width], lse[kv_heads*repeats, queries]: statistic",
                (Real, scale, score_scale()), (Text, causal, causal_corner()),
                (Ints, window, window_reach()), (Real, softcap, soft_cap())) {
  op.summary = "flash_attention on sequences that lie end to end, between cumulative lengths";
  limit_heads(op);
  op.dimension("bounds").min = 2;
  op.dimension("bounds").max = 40;
  op.hint("slopes") = {0, 0.5};
  op.conventions = {kPositiveEmptyLse};
  op.formula([](const Value& q, const Value& k, const Value& v, const Value& query_offsets,
                const Value& key_offsets, const Value& slopes, const auto& attrs) {
    const Ragged queries(query_offsets, Offsets::bounds, q.shape(0));
    const Ragged keys(key_offsets, Offsets::bounds, k.shape(0));
    const auto [y, lse] = banded_attention(
        swap_heads(queries.padded(q)), swap_heads(keys.padded(k)), swap_heads(keys.padded(v)),
        slopes, {queries.lengths(), keys.lengths(), attrs.causal, attrs.window}, attrs.scale,
        attrs.softcap);
    return std::array{queries.packed(swap_heads(y)),
                      transpose(queries.packed(swap_heads(lse)), {1, 0})};
  });
  op.adjust_shapes = [](Choices& choices, Binding& binding) {
    limit_scores(binding, binding.extent_of("keys"));
    // In training and in a prefill, the queries are the keys.
    const int64_t fewer = std::min(binding.extent_of("queries"), binding.extent_of("keys"));
    if (fewer > 1 && choices.percent(30))
      binding.extent_of("queries") = binding.extent_of("keys") = fewer;
  };
  op.adjust_values = [](Choices& choices, Call& call) {
    const int64_t queries = call.inputs[0].shape[0];
    const int64_t keys = call.inputs[1].shape[0];
    draw_offsets(choices, call.inputs[3], Offsets::bounds, queries);
    draw_offsets(choices, call.inputs[4], Offsets::bounds, keys);
    if (queries == keys && choices.percent(75)) call.inputs[4].values = call.inputs[3].values;
  };
}

OPFUZZ_OPERATOR(merge_attention_states,
                "part_y[parts, tokens, heads, width], part_lse[parts, tokens, heads]: f32 "
                "-> y[tokens, heads, width], lse[tokens, heads]: f32") {
  op.summary = "Attention over all keys, from its results and logsumexps over parts of them";
  op.dimension("parts").min = 1;
  op.formula([](const Value& part_y, const Value& part_lse) {
    const int64_t parts = part_y.shape(0);
    const Shape rows = part_lse.shape().without(0);
    // Each row is one query, whose keys are the parts. The allowance is for a change of base.
    const Value scores = reshape(move_axis(part_lse, 0, 2), {rows.product(), 1, 1, parts});
    const Value values =
        reshape(move_axis(part_y, 0, 2), {rows.product(), 1, parts, part_y.shape(3)});
    const auto [y, lse] = attend(allow(scores, {.roundings = 2}), values, MaskedRows::zero);
    return std::array{reshape(y, part_y.shape().without(0)), reshape(lse, rows)};
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    // A part that had no key.
    const int empty_share = choices.pick({0, 0, 5, 30});
    Choices bulk(choices.bits(4));
    Elements& lse = call.inputs[1].values;
    for (int64_t i = 0; i < lse.size(); ++i) {
      if (bulk.percent(empty_share)) lse.set(i, -HUGE_VAL);
    }
  };
}
