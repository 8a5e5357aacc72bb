#pragma once

// What the attention operators share beyond their core: positions, and the attributes for them.

#include <opfuzz/operators/building_blocks.h>

#include "operators/language/sequences.h"

namespace opfuzz {

/// A query that sees no key has a logsumexp of +inf, as in FlashAttention 2.
inline constexpr const char* kPositiveEmptyLse = "positive_empty_lse";

AttributeSpec score_scale();
AttributeSpec causal_corner();
AttributeSpec soft_cap();
/// How far a query sees to the left and to the right. -1 is without end.
AttributeSpec window_reach();
void limit_heads(OperatorDraft& op);
/// Takes queries away until their scores are not far more than the largest operand's elements.
/// `keys` counts those of the whole batch.
void limit_scores(Binding& binding, int64_t keys);

/// How many queries and keys each sequence of a padded batch has, and which of them meet.
struct Band {
  Integers queries;
  Integers keys;
  Text causal;
  Ints window{-1, -1};

  /// `rule(how far the key lies past the query)`, for the scores of one head.
  Value table(const Value& scores, DType dtype, int64_t (*rule)(const Band&, int64_t)) const;
  /// -inf for the keys that a query does not see.
  Value masked(const Value& scores) const;
  /// Keys or values, with zeros past each sequence's length, where they may hold anything.
  Value used(const Value& cache) const;
};

/// Attention as fused kernels have it, on the shapes that `attention_scores` and `attend` take.
Attended banded_attention(const Value& q, const Value& k, const Value& v, const Value& slopes,
                          const Band& band, double scale, double softcap);

/// Between [batch, places, heads, ...] and [batch, heads, places, ...].
inline Value swap_heads(const Value& x) { return move_axis(x, 1, 2); }

}  // namespace opfuzz
