// Attention over many keys.

#include <cmath>

#include "zoo/long_rows/arithmetic.h"
#include "zoo/long_rows/slips.h"

namespace zoo {
namespace {

using enum Arithmetic;
using enum Kind;

using enum Stage;

SumFault in_sums[]{
    {"attention_long", "drops_one_key", long_logic, 4096, drops_one, weights},
    {"attention_long", "splits_share_a_key", long_logic, 2048, repeats_at_boundary, weights},
    {"attention_long", "last_query_drops_last_key", long_logic, 1024, in_last_row<drops_last>,
     weights},
    {"attention_long", "denominator_drops_first", long_logic, 2048, drops_first},
    {"attention_long", "weights_in_f16", long_narrow, 1024, terms_in<f16>, weights},
    {"attention_long_bf16", "last_split_not_rescaled", long_logic, 2048, skips_last_rescale,
     weights},
    {"attention_f16_lanes", "drops_page_of_keys", long_logic, 2048, drops_vector, weights},
    {"attention_f16_lanes", "split_not_rescaled", long_logic, 4096, skips_split_rescale, weights},
    {"attention_f16_lanes", "denominator_drops_split", long_logic, 1024, drops_split},
};

class Attention {
 public:
  Attention(Args args, Arithmetic arithmetic)
      : arithmetic_(arithmetic),
        attrs_(args.attrs<"attention">()),
        q_shape_(input_shape(args, 0)),
        v_shape_(input_shape(args, 2)),
        q_(load(args, 0)),
        k_(load(args, 1)),
        v_(load(args, 2, {0, 1, 3, 2})),
        bias_values_(load(args, 4)),
        mask_(args.in<bool>(3)),
        lengths_(args.in<i64>(5)),
        in_weights_(weights, q_shape_.range(0, 3).product()),
        in_total_(total, q_shape_.range(0, 3).product()) {
    const Shape scores = q_shape_.with(3, v_shape_[2]);
    if (mask_.present()) mask_ = mask_.broadcast_to(scores);
    if (!bias_values_.empty())
      bias_ = In(bias_values_.data(), input_shape(args, 4)).broadcast_to(scores);
  }

  Row run() {
    Row y;
    const float* query = q_.data();
    for (const Index& at : indices(q_shape_.range(0, 3))) {
      const int64_t kv_head = at[0] * v_shape_[1] + at[1] / (q_shape_[1] / v_shape_[1]);
      const float peak = score(at, query, k_.data() + kv_head * v_shape_[2] * q_shape_[3]);
      append_row(peak, v_.data() + kv_head * v_shape_[2] * v_shape_[3], y);
      query += q_shape_[3];
    }
    return y;
  }

 private:
  /// Leaves the query's scores in `weights_`, and returns the greatest.
  float score(const Index& at, const float* query, const float* keys) {
    const int64_t depth = q_shape_[3];
    const int64_t length = lengths_.present() ? lengths_(at[0]) : v_shape_[2];
    const int64_t corner = attrs_.causal == "bottom_right" ? length - q_shape_[2] : 0;
    const int64_t last = attrs_.causal == "none" ? length : at[2] + corner;
    weights_.assign(length, -INFINITY);
    float peak = -INFINITY;
    for (int64_t key = 0; key < length && key <= last; ++key) {
      if (mask_.present() && !mask_(at[0], at[1], at[2], key)) continue;
      float value = 0;
      for (int64_t i = 0; i < depth; ++i) value += query[i] * keys[key * depth + i];
      value *= static_cast<float>(attrs_.scale);
      if (bias_.present()) value += bias_(at[0], at[1], at[2], key);
      if (value > peak || std::isnan(value)) peak = value;
      weights_[key] = value;
    }
    return peak;
  }

  void append_row(float peak, const float* columns, Row& y) {
    const bool has_keys = peak != -INFINITY;
    for (float& weight : weights_) weight = has_keys ? std::exp(weight - peak) : 0;
    in_weights_.apply(weights_);
    terms_ = weights_;
    const float denominator = sum(arithmetic_, in_total_.apply(terms_));
    if (!has_keys) return y.resize(y.size() + v_shape_[3], attrs_.masked_rows == "zero" ? 0 : NAN);
    for (int64_t i = 0; i < v_shape_[3]; ++i) {
      const float* column = columns + i * v_shape_[2];
      for (size_t key = 0; key < terms_.size(); ++key) terms_[key] = weights_[key] * column[key];
      y.push_back(sum(arithmetic_, terms_) / denominator);
    }
  }

  Arithmetic arithmetic_;
  Attrs<"attention"> attrs_;
  Shape q_shape_;
  Shape v_shape_;
  Row q_;
  Row k_;
  Row v_;  ///< With the keys innermost.
  Row bias_values_;
  In bias_;
  Tensor<const bool> mask_;
  Tensor<const i64> lengths_;
  Slips in_weights_;
  Slips in_total_;
  Row weights_;
  Row terms_;
};

void attention(Args args, Arithmetic arithmetic) {
  if (output_shape(args).product() > 0) store(args, Attention(args, arithmetic).run());
}

[[maybe_unused]] const bool added = add_kernels({
    long_kernel<attention>("attention"),
    long_kernel<attention>("attention", "bf16"),
    long_kernel<attention, f16_lanes>("attention"),
});

}  // namespace
}  // namespace zoo
