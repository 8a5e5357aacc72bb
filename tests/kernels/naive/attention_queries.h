#pragma once

// Which keys each query of a fused attention operator sees, for its forward and backward kernels.

#include <functional>

#include "any_type.h"
#include "naive_rows.h"

namespace naive {

/// One head of one query, and the keys of its sequence. Each index lacks its last axis.
struct Query {
  Index q;  ///< Into q and y.
  Index lse;
  Index slope;
  int64_t place = 0;  ///< Among its sequence's `queries`.
  int64_t queries = 0;
  std::vector<Index> keys;  ///< Into k and v.

  /// Calls `visit(key, distance)` for each key in the window.
  void each_seen(const auto& attrs, const auto& visit) const {
    const int64_t diagonal = place + (attrs.causal == "top_left" ? 0 : std::ssize(keys) - queries);
    const int64_t left = attrs.window[0];
    const int64_t right = attrs.causal == "none" ? attrs.window[1] : 0;
    for (int64_t key = 0; key < std::ssize(keys); ++key) {
      if ((left < 0 || key >= diagonal - left) && (right < 0 || key <= diagonal + right))
        visit(keys[key], std::abs(key - diagonal));
    }
  }
};

using QueryVisitor = std::function<void(const Query&)>;
void each_flash_query(Tensors in, const QueryVisitor& visit);
void each_varlen_query(Tensors in, const QueryVisitor& visit);
void each_paged_query(Tensors in, const QueryVisitor& visit);

/// Turns scores into weights, and returns their logsumexp.
template <class Real>
Real to_weights(std::vector<Real>& scores) {
  const auto [peak, total] = naive_rows::peak_and_total(scores);
  for (Real& score : scores) score = peak == -INFINITY ? 0 : std::exp(score - peak) / total;
  return peak == -INFINITY ? peak : peak + std::log(total);
}

}  // namespace naive
