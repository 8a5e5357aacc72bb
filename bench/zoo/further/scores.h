#pragma once

// What the forward and backward passes of fused attention share.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {

/// One head of one sequence. Each operand has a row for each query or key.
struct Head {
  Out q;
  Out k;
  Out v;
  float slope = 0;

  int64_t queries() const { return q.shape(0); }
  int64_t keys() const { return k.shape(0); }
};

inline Out matrix_of(const Out& tensor, int64_t item, int64_t head) {
  return tensor.select(0, item).select(0, head);
}

/// Of operands that are laid out as `flash_attention` has them.
inline Head head_of(const Out& q, const Out& k, const Out& v, const Out& slopes, const Index& at) {
  const int64_t shared = at[1] / (q.shape(1) / k.shape(1));
  return {matrix_of(q, at[0], at[1]), matrix_of(k, at[0], shared), matrix_of(v, at[0], shared),
          slopes.present() ? slopes.broadcast_to(q.shape().range(0, 2))[at] : 0};
}

struct Scoring {
  explicit Scoring(const auto& attrs)
      : scale(static_cast<float>(attrs.scale)),
        softcap(static_cast<float>(attrs.softcap)),
        is_top_left(attrs.causal == "top_left"),
        left(attrs.window[0]),
        right(attrs.causal == "none" ? attrs.window[1] : 0) {}

  /// The key that lies on the first query's diagonal.
  int64_t offset(const Head& head) const { return is_top_left ? 0 : head.keys() - head.queries(); }
  int64_t first_key(int64_t diagonal) const {
    return left < 0 || left > diagonal ? 0 : diagonal - left;
  }
  int64_t end_key(int64_t diagonal, int64_t keys) const {
    return right < 0 || right >= keys - diagonal ? keys : diagonal + right + 1;
  }
  float product(const Head& head, int64_t query, int64_t key) const {
    return scale * dot(head.q.select(0, query), head.k.select(0, key));
  }
  float capped(float score) const {
    return softcap == 0 ? score : softcap * std::tanh(score / softcap);
  }

  float scale;
  float softcap;
  bool is_top_left;
  int64_t left;
  int64_t right;
};

}  // namespace zoo
