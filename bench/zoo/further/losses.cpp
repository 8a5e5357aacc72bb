// Losses, and the backward pass of cross-entropy.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault counts_rows("cross_entropy", "mean_ignores_weights", combination, 3);
FurtherFault plain_smoothing("cross_entropy", "smoothing_ignores_weights", combination, 5);
FurtherFault negative_only("cross_entropy", "ignores_only_negative_targets", boundary, 2);
FurtherFault log_of_share("cross_entropy", "logarithm_of_softmax", magnitude, 3);
FurtherFault always_smooths("cross_entropy", "smooths_masked_logit_by_zero", special_value, 3);
FurtherFault vocabulary("cross_entropy", "sums_one_block_of_classes", threshold,
                        [](Drawn p) { return p.threshold + 2; });
FurtherFault narrow_total("cross_entropy_bf16", "total_in_bf16", precision, 6);
FurtherFault zero_target("kl_div", "zero_target", special_value, 2,
                         "Lightning-AI/torchmetrics/issues/1029");
FurtherFault clamped_target("kl_div", "clamps_small_target", magnitude, 2);
FurtherFault flat_batch("kl_div", "batchmean_over_all_rows", shape, 4);
Fault ignored_rows("cross_entropy_backward", "ignored_rows_get_gradient", boundary, 4,
                   "PaddlePaddle/Paddle/pull/28622");
Fault counts_ignored("cross_entropy_backward", "mean_counts_ignored_rows", combination, 8);
Fault dense_gradient("cross_entropy_backward", "broadcast_gradient_as_dense", layout, 8,
                     "ROCm/TransformerEngine/pull/623");
Fault whole_target("cross_entropy_backward", "target_not_smoothed", boundary, 4);
Fault reuses_logits("cross_entropy_backward", "overwrites_logits", aliasing, 4);

/// The operands of a cross-entropy. Its logits become their log-softmax.
struct Entropy {
  explicit Entropy(Args args)
      : attrs(args.attrs<"cross_entropy">()),
        logs(load(args, 0)),
        targets(args.in<int64_t>(1)),
        weights(load(args, 2)),
        smoothing(static_cast<float>(attrs.label_smoothing)) {
    for (const Index& at : targets.indices()) {
      take_log_softmax(line(logs, at));
      if (!is_ignored(at)) divisor += counts_rows ? 1 : weight(targets[at]);
      if (is_ignored(at) && counts_ignored) ++divisor;
    }
  }

  static Out line(const Out& x, const Index& at) {
    return x.line(1, Index{at[0], 0} + at.range(1, at.rank()));
  }
  static void take_log_softmax(const Out& row) {
    const int64_t n = row.size();
    float peak = -INFINITY;
    for (int64_t c = 0; c < n; ++c) peak = std::max(peak, row(c));
    float total = 0;
    for (int64_t c = 0; c < (vocabulary ? std::min(n, vocabulary.threshold) : n); ++c)
      total += std::exp(row(c) - peak);
    const float log_total = std::log(total);
    for (int64_t c = 0; c < n; ++c)
      row(c) = log_of_share ? std::log(std::exp(row(c) - peak) / total) : row(c) - peak - log_total;
  }
  int64_t classes() const { return logs.shape(1); }
  float weight(int64_t c) const { return weights.value_or(c, 1); }
  bool is_ignored(const Index& at) const {
    if (negative_only) return targets[at] < 0 || targets[at] >= classes();
    return targets[at] == attrs.ignore_index;
  }
  float loss(const Index& at) const {
    if (is_ignored(at)) return 0;
    const Out row = line(logs, at);
    const float own = -weight(targets[at]) * row(targets[at]);
    if (smoothing == 0 && !always_smooths) return own;
    float spread = 0;
    for (int64_t c = 0; c < classes(); ++c) spread -= (plain_smoothing ? 1 : weight(c)) * row(c);
    return (1 - smoothing) * own + smoothing / as_float(classes()) * spread;
  }

  Attrs<"cross_entropy"> attrs;
  Floats logs;
  Tensor<const int64_t> targets;
  Floats weights;
  float smoothing;
  float divisor = 0;
};

void store_reduced(Args args, const Floats& losses, std::string_view reduction, float divisor) {
  if (reduction == "none") return store(args, losses);
  const Floats y = zeros_for(args);
  for (int64_t i = 0; i < losses.size(); ++i)
    y[0] = narrow_total ? through_bf16(y[0] + losses[i]) : y[0] + losses[i];
  if (reduction != "sum") y[0] /= divisor;
  store(args, y);
}

void cross_entropy(Args args) {
  const Entropy entropy(args);
  const Floats losses(entropy.targets.shape());
  for (const Index& at : losses.indices()) losses[at] = entropy.loss(at);
  store_reduced(args, losses, entropy.attrs.reduction, entropy.divisor);
}

void cross_entropy_backward(Args args) {
  const Entropy entropy(args);
  const Floats y = load(args, 3);
  const Floats grad_y = load(args, 4, reading(dense_gradient, Reading::packed));
  const Floats grad_x = zeros_for(args, 0);
  const Floats grad_weight({entropy.classes()});
  const bool is_mean = entropy.attrs.reduction == "mean";
  const float spread = entropy.smoothing / as_float(entropy.classes());
  const float kept = 1 - entropy.smoothing;
  float all_weights = 0;
  for (int64_t c = 0; spread != 0 && c < entropy.classes(); ++c) all_weights += entropy.weight(c);
  for (const Index& at : entropy.targets.indices()) {
    const Out logs = Entropy::line(entropy.logs, at);
    const Out row = Entropy::line(grad_x, at);
    const float gradient =
        (grad_y.rank() == 0 ? grad_y[0] : grad_y[at]) / (is_mean ? entropy.divisor : 1);
    if (entropy.is_ignored(at)) {
      for (int64_t c = 0; ignored_rows && c < row.size(); ++c)
        row(c) = gradient * std::exp(logs(c));
      continue;
    }
    const int64_t target = entropy.targets[at];
    const float own = entropy.weight(target);
    for (int64_t c = 0; c < row.size(); ++c) {
      const float wanted = (c == target ? (whole_target ? own : kept * own) : 0) +
                           (spread == 0 ? 0 : spread * entropy.weight(c));
      row(c) = gradient * (std::exp(logs(c)) * (kept * own + spread * all_weights) - wanted);
      if (spread != 0) grad_weight[c] -= gradient * spread * logs(c);
    }
    grad_weight[target] -= gradient * (kept * logs(target) + (is_mean ? y[0] : 0));
  }
  store(args, grad_x, 0);
  store(args, grad_weight, 1);
  if (reuses_logits) overwrite(args, grad_x, 0);
}

void kl_div(Args args) {
  const auto attrs = args.attrs<"kl_div">();
  const Floats x = load(args, 0);
  const Floats target = load(args, 1);
  for (int64_t i = 0; i < x.size(); ++i) {
    const float t = target[i];
    const float share = attrs.log_target ? std::exp(t) : t;
    const float log_share =
        attrs.log_target ? t : std::log(clamped_target ? std::max(t, 1e-10F) : t);
    x[i] = t == 0 && !attrs.log_target && !zero_target ? 0 : share * (log_share - x[i]);
  }
  const int64_t batch =
      flat_batch && x.rank() > 2 ? x.shape().range(0, x.rank() - 1).product() : x.shape(0);
  store_reduced(args, x, attrs.reduction, as_float(attrs.reduction == "mean" ? x.size() : batch));
}

[[maybe_unused]] const bool added = add_kernels({
    {"cross_entropy", cross_entropy},
    {.op = "cross_entropy", .run = cross_entropy, .dtype = "bf16"},
    {"cross_entropy_backward", cross_entropy_backward},
    {"kl_div", kl_div},
});

}  // namespace
}  // namespace zoo
