// Attention and rotary embedding.

#include <algorithm>
#include <bit>
#include <cmath>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault wrong_corner("attention", "causal_corner", boundary, 4, "pytorch/executorch/pull/22443");
Fault loads_cache("attention", "loads_unused_cache", memory, 6,
                  "Dao-AILab/flash-attention/issues/2374");
Fault loads_block("attention", "loads_whole_block", memory, 6, "vllm-project/vllm/pull/47305");
Fault finite_mask("attention", "finite_mask", special_value, 4,
                  "microsoft/onnxruntime/issues/28904");
Fault cycles_heads("attention", "cycles_key_heads", boundary, 8);
Fault no_rescale("attention", "tile_not_rescaled", threshold,
                 [](Drawn p) { return 2 * p.width + 3; });
Fault one_token("rope", "one_token_skips_batch", combination, 6, "ml-explore/mlx/issues/3949");
Fault packed_rest("rope", "packed_remainder", layout, 5, "ggml-org/llama.cpp/pull/14580");
Fault padded_table("rope", "table_rounded_up", remainder, 24,
                   "vllm-project/vllm-ascend/issues/12723");
Fault rereads("rope", "rereads_in_place", aliasing, 4);

class Attention {
 public:
  explicit Attention(Args args)
      : q_(args.in(0)),
        k_(args.in(1)),
        v_(args.in(2)),
        mask_(args.in<bool>(3)),
        bias_(args.in(4)),
        lengths_(args.in<i64>(5)),
        y_(args.out()),
        attrs_(args.attrs<"attention">()) {
    const Shape scores = q_.shape().with(3, k_.shape(2));
    if (mask_.present()) mask_ = mask_.broadcast_to(scores);
    if (bias_.present()) bias_ = bias_.broadcast_to(scores);
  }

  void run() {
    if (y_.size() == 0) return;
    for (const Index& at : indices(y_.shape().range(0, 3))) run_query(at[0], at[1], at[2]);
  }

 private:
  bool is_visible(int64_t batch, int64_t head, int64_t query, int64_t key, int64_t length) const {
    if (mask_.present() && !mask_(batch, head, query, key)) return false;
    const bool from_end = attrs_.causal == "bottom_right" && !wrong_corner;
    return attrs_.causal == "none" || key <= query + (from_end ? length - q_.shape(2) : 0);
  }

  /// Replaces the scores by their exponentials, and returns their total.
  float exponentiate(float peak) {
    const auto first_tile = weights_.begin() + std::min(no_rescale.width, std::ssize(weights_));
    const float early_peak = no_rescale ? *std::max_element(weights_.begin(), first_tile) : peak;
    float total = 0;
    for (auto weight = weights_.begin(); weight != weights_.end(); ++weight) {
      const bool is_early = weight < first_tile && early_peak > -INFINITY;
      total += * weight = std::exp(*weight - (is_early ? early_peak : peak));
    }
    return total;
  }

  void run_query(int64_t batch, int64_t head, int64_t query) {
    const int64_t keys = k_.shape(2);
    const int64_t length = lengths_.present() ? lengths_(batch) : keys;
    const int64_t group = cycles_heads ? head % k_.shape(1) : head / (q_.shape(1) / k_.shape(1));
    weights_.assign(length, finite_mask && mask_.present() ? -3e38F : -INFINITY);
    float peak = -INFINITY;
    for (int64_t key = 0; key < length; ++key) {
      float& score = weights_[key];
      if (is_visible(batch, head, query, key, length)) {
        score = 0;
        for (int64_t i = 0; i < q_.shape(3); ++i)
          score += q_(batch, head, query, i) * k_(batch, group, key, i);
        score = score * static_cast<float>(attrs_.scale) +
                (bias_.present() ? bias_(batch, head, query, key) : 0);
      }
      if (score > peak || std::isnan(score)) peak = score;
    }
    const float total = peak == -INFINITY ? 0 : exponentiate(peak);
    if (loads_cache) weights_.resize(keys);
    if (loads_block)
      weights_.resize(std::min(keys, (length + loads_block.width - 1) & -loads_block.width));
    for (int64_t i = 0; i < y_.shape(3); ++i) {
      float sum = 0;
      for (size_t key = 0; key < weights_.size(); ++key)
        sum += weights_[key] * v_(batch, group, key, i);
      y_(batch, head, query, i) =
          total != 0 ? sum / total : (attrs_.masked_rows == "zero" ? 0 : NAN);
    }
  }

  In q_;
  In k_;
  In v_;
  Tensor<const bool> mask_;
  In bias_;
  Tensor<const i64> lengths_;
  Out y_;
  Attrs<"attention"> attrs_;
  std::vector<float> weights_;
};

void rope(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const int64_t pairs = args.in(1).shape(-1);
  const Shape table{x.shape(0), x.shape(2), pairs};
  const In cos = args.in(1).broadcast_to(table);
  In sin = args.in(2).broadcast_to(table);
  if (padded_table && args.in(2).is_dense())
    sin = {
        sin.data(), table,
        sin.strides().with(1, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(pairs))))};
  const bool interleaved = args.attrs<"rope">().interleaved;
  const In rest = packed_rest ? packed(x) : x;
  Shape rows = x.shape().range(0, 3);
  if (one_token && x.is_dense() && rows[2] == 1) rows[0] = std::min<int64_t>(rows[0], 1);
  for (const Index& at : indices(rows)) {
    const auto [batch, head, position] = std::array{at[0], at[1], at[2]};
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const int64_t first = interleaved ? 2 * pair : pair;
      const int64_t second = first + (interleaved ? 1 : pairs);
      const float a = x(batch, head, position, first);
      const float b = x(batch, head, position, second);
      const float c = cos(batch, position, pair);
      const float s = sin(batch, position, pair);
      y(batch, head, position, first) = a * c - b * s;
      y(batch, head, position, second) =
          (rereads ? x(batch, head, position, first) : a) * s + b * c;
    }
    for (int64_t i = 2 * pairs; i < x.shape(3); ++i)
      y(batch, head, position, i) = rest(batch, head, position, i);
  }
}

[[maybe_unused]] const bool added = add_kernels(
    {{"attention", [](Args args) { Attention(args).run(); }}, {"rope", rope, kInPlace}});

}  // namespace
}  // namespace zoo
