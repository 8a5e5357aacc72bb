// The backward pass of fused attention, from its saved result and logsumexp.

#include "zoo/further/scores.h"

namespace zoo {
namespace {

using enum Kind;

Fault flat_cap("flash_attention_backward", "cap_has_no_derivative", boundary, 8);
Fault padded_keys("flash_attention_backward", "padded_keys_overflow", combination, 6,
                  "Dao-AILab/flash-attention/issues/334");
Fault empty_row("flash_attention_backward", "row_without_keys", combination, 10);
Fault dense_gradient("flash_attention_backward", "gradient_as_dense", layout, 9,
                     "Dao-AILab/flash-attention/issues/355");
Fault last_head("flash_attention_backward", "shared_heads_overwrite", shape, 10);
Fault window_block("flash_attention_backward", "window_loses_last_query_block", combination,
                   [](Drawn p) { return 4 * (p.tile + 1) + 2; });
Fault narrow_queries("flash_attention_backward_bf16", "query_gradient_summed_in_bf16", precision,
                     [](Drawn p) { return 2 * (p.width + 1) + 4; });

/// One head's saved results and incoming gradient, and where its gradients go.
struct Pass {
  Out y;
  Out lse;
  Out grad_y;
  Head gradients;
};

/// Whether a loop over blocks of queries, whose end is rounded down, stops before this query.
bool is_past_last_block(const Scoring& scoring, const Head& head, int64_t query, int64_t key) {
  if (!window_block || scoring.left < 0 || scoring.left >= head.queries() + head.keys())
    return false;
  const int64_t end = key - scoring.offset(head) + scoring.left + 1;
  return end > window_block.tile && query >= end - end % window_block.tile;
}

void add_query(const Scoring& scoring, const Head& head, int64_t query, Pass& pass) {
  const int64_t diagonal = query + scoring.offset(head);
  const int64_t first = scoring.first_key(diagonal);
  const int64_t end = scoring.end_key(diagonal, head.keys());
  const Out grad_y = pass.grad_y.select(0, query);
  const Out grad_q = pass.gradients.q.select(0, query);
  const float lse = pass.lse(query);
  const float expected = dot(grad_y, pass.y.select(0, query));
  for (int64_t key = first; key < end; ++key) {
    if (is_past_last_block(scoring, head, query, key)) continue;
    const float score = scoring.capped(scoring.product(head, query, key));
    const float distance = as_float(std::abs(diagonal - key));
    const float share = std::exp(score - head.slope * distance - (lse == -INFINITY ? 0 : lse));
    float grad_score = share * (dot(grad_y, head.v.select(0, key)) - expected);
    pass.gradients.slope -= grad_score * distance;
    if (scoring.softcap != 0 && !flat_cap)
      grad_score *= 1 - (score / scoring.softcap) * (score / scoring.softcap);
    add_scaled(pass.gradients.v.select(0, key), share, grad_y);
    add_scaled(pass.gradients.k.select(0, key), grad_score * scoring.scale,
               head.q.select(0, query));
    add_scaled(grad_q, grad_score * scoring.scale, head.k.select(0, key));
    if (narrow_queries && (key + 1) % narrow_queries.width == 0) {
      for (int64_t i = 0; i < grad_q.size(); ++i) grad_q(i) = through_bf16(grad_q(i));
    }
  }
  // Keys past the end are loaded as zeros, and are not masked.
  if (padded_keys && first < end && end == head.keys() && end % padded_keys.width != 0) {
    for (int64_t i = 0; i < grad_q.size(); ++i) grad_q(i) += std::exp(-lse) * expected * 0;
  }
  // A masked score is -inf, and so is this row's lse.
  if (empty_row && first >= end && head.keys() > 0)
    add_scaled(grad_q, std::exp(-INFINITY - lse), head.k.select(0, 0));
}

void flash_attention(Args args) {
  const Scoring scoring(args.attrs<"flash_attention">());
  const std::array inputs{load(args, 0), load(args, 1), load(args, 2), load(args, 3)};
  const Floats y = load(args, 4);
  const Floats lse = load(args, 5);
  const Floats grad_y = load(args, 6, reading(dense_gradient, Reading::packed));
  const std::array results{zeros_for(args, 0), zeros_for(args, 1), zeros_for(args, 2),
                           zeros_for(args, 3)};
  const Shape heads = y.shape().range(0, 2);
  for (const Index& at : indices(heads)) {
    const Head head = head_of(inputs[0], inputs[1], inputs[2], inputs[3], at);
    Pass pass{matrix_of(y, at[0], at[1]), matrix_of(lse, at[0], at[1]),
              matrix_of(grad_y, at[0], at[1]), head_of(results[0], results[1], results[2], {}, at)};
    if (last_head) std::fill_n(pass.gradients.v.data(), pass.gradients.v.size(), 0.0F);
    for (int64_t query = 0; query < head.queries(); ++query) add_query(scoring, head, query, pass);
    if (inputs[3].present()) results[3].broadcast_to(heads)[at] += pass.gradients.slope;
  }
  for (size_t output = 0; output < results.size(); ++output) store(args, results[output], output);
}

[[maybe_unused]] const bool added = add_kernels({
    {"flash_attention_backward", flash_attention},
    {.op = "flash_attention_backward", .run = flash_attention, .dtype = "bf16"},
});

}  // namespace
}  // namespace zoo
