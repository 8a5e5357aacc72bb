#pragma once

// The steps that every attention operator is made of. Yours can use them too.

#include <opfuzz/core/value.h>

namespace opfuzz {

/// scale * q k^T, as [batch, heads, queries, keys]. q is [batch, heads, queries, depth], and k is
/// [batch, kv_heads, keys, depth]. Neighbouring heads of q share a head of k.
Value attention_scores(const Value& q, const Value& k, double scale);

/// -inf where a score is not `visible`. Some kernels replace such a score, and others add -inf to
/// it, which can give NaN.
Value masked_scores(const Value& scores, const Value& visible);

/// What a query that sees no key gives.
enum class MaskedRows : uint8_t { nan, zero };

struct Attended {
  Value y;    ///< [batch, heads, queries, width]
  Value lse;  ///< [batch, heads, queries]: the scores' logsumexp, which is -inf with no key.
};

/// softmax(scores) v, whole, in tiles or split over the keys. v is [batch, kv_heads, keys, width].
Attended attend(const Value& scores, const Value& v, MaskedRows masked_rows);

}  // namespace opfuzz
