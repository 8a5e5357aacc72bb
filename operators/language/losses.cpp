#include <opfuzz/operators/building_blocks.h>

#include <algorithm>
#include <cmath>

#include "operators/language/sequences.h"

namespace opfuzz {
namespace {

constexpr int64_t kUsualIgnored = -100;
/// A mean over no rows is 0, as in Liger-Kernel, and not 0 / 0.
constexpr const char* kZeroEmptyMean = "zero_empty_mean";

AttributeSpec reductions() { return attribute::text({"none", "sum", "mean"}); }

/// Mostly no class, and sometimes one, as where padding is a token.
AttributeSpec ignored_class() {
  AttributeSpec spec = attribute::integer(-kMaxCaseElements, kMaxCaseElements);
  spec.plain = kUsualIgnored;
  spec.draw = [](Choices& choices, const Call& call, Attribute& value) {
    const int64_t classes = call.inputs[0].shape[1];
    const int64_t any_class = choices.below(classes);
    value.ints = {choices.pick<int64_t>(
        {kUsualIgnored, kUsualIgnored, kUsualIgnored, -1, 0, classes, any_class})};
  };
  return spec;
}

void draw_targets(Choices& choices, Call& call) {
  const int64_t classes = call.inputs[0].shape[1];
  const int64_t ignored = call.attributes[1].ints[0];
  const int ignored_share = choices.percent(2) ? 100 : choices.pick({0, 0, 10, 10, 50});
  Choices bulk(choices.bits(4));
  Elements& targets = call.inputs[1].values;
  for (int64_t i = 0; i < targets.size(); ++i) {
    const int64_t target =
        bulk.percent(20) ? bulk.pick<int64_t>({0, classes - 1}) : bulk.below(classes);
    targets.set_bits(i, bulk.percent(ignored_share) ? ignored : target);
  }
}

void describe_classification(OperatorDraft& op) {
  op.dimension("classes").min = 1;
  op.hint("weight") = {0.125, 4};
  op.conventions = {kZeroEmptyMean};
  op.adjust_values = draw_targets;
}

/// The sum of all terms over `count`. A kernel may divide each term, or the sum.
Value divided_sum(const Value& terms, const Value& count) {
  const Dims axes = all_axes(terms.rank());
  const Value total = sum(terms, axes);
  if (!count.present()) return reshape(total, {});
  const Value each = sum(intermediate(terms / count), axes);
  return reshape(with_scale(any_of(intermediate(total) / count, each), scale_of(each)), {});
}

/// The class that each row should have. Rows have the shape of x, with one class.
class Targets {
 public:
  Targets(const Value& x, const Value& target, const Value& weight, int64_t ignored)
      : shape_(target.shape()),
        rows_(x.shape().with(1, 1)),
        classes_(integers_of(target, ignored)) {
    for (int64_t& each : classes_) {
      require(each == ignored || (each >= 0 && each < x.shape(1)), "a target is out of range");
      if (each == ignored) each = -1;
    }
    counts_ =
        tabulate(x.formula(), DType::boolean, rows_, [&](int64_t i) { return classes_[i] >= 0; });
    if (weight.present())
      weights_ = reshape(take(weight, 0, size(), [&](int64_t i) { return classes_[i]; }, 0), rows_);
  }

  /// Each row's element at its target, or 0 for an ignored row.
  Value picked(const Value& x) const {
    const int64_t inner = x.shape().range(2, x.rank()).product();
    const auto place = [&](int64_t i) {
      return classes_[i] < 0 ? -1 : (i / inner * x.shape(1) + classes_[i]) * inner + i % inner;
    };
    return reshape(take(reshape(x, {x.size()}), 0, size(), place, 0), rows_);
  }

  /// Logits, with zeros in the ignored rows. A kernel skips those, or multiplies their softmax by
  /// 0.
  Value counted(const Value& x) const {
    return with_gradient(
        select(counts_, x, 0), {x}, [x, counts = counts_](const Value& g, const Value&) {
          return std::vector{select(counts, g, any_of(0.0, g + 0.0 * max(x, {1})))};
        });
  }

  Value weighted(const Value& x) const { return weights_.present() ? x * weights_ : x; }

  /// A mean is over the weights of the rows that count.
  Value reduced(const Value& losses, const Value& scale, Text reduction) const {
    const Value kept = with_scale(select(counts_, losses, 0), select(counts_, scale, 0));
    if (reduction == "none") return reshape(kept, shape_);
    const Dims axes = all_axes(kept.rank());
    const Value largest = reshape(max(abs(scale_of(kept)), axes), {});
    if (reduction == "sum") return with_scale(divided_sum(intermediate(kept), {}), largest);
    const Value count = intermediate(sum(weights_.present() ? weights_ : counts_, axes));
    const Value terms = intermediate(kept);
    const Value y = with_gradient(
        divided_sum(terms, count), {terms, count}, [=](const Value& g, const Value& mean) {
          const Value share = intermediate(g / count);
          return std::vector{broadcast_to(share, terms.shape()), -share * mean};
        });
    const bool is_zero =
        losses.numerics().follows(kZeroEmptyMean) && std::ranges::count(classes_, -1) == size();
    return is_zero ? divided_sum(kept, {}) : with_scale(y, largest / reshape(count, {}));
  }

 private:
  int64_t size() const { return std::ssize(classes_); }

  Shape shape_;
  Shape rows_;
  Integers classes_;  ///< -1 where the row is ignored.
  Value counts_;
  Value weights_;
};

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(nll_loss, "x[n, classes, rest...], target[n, rest...]: i64, weight[classes]? -> y",
                (Text, reduction, reductions()), (Int, ignore_index, ignored_class())) {
  op.summary = "-weight[target] * x[target]; a mean is over the weights of the rows that count";
  describe_classification(op);
  op.formula([](const Value& x, const Value& target, const Value& weight, const auto& attrs) {
    const Targets targets(x, target, weight, attrs.ignore_index);
    const Value losses = targets.weighted(-targets.picked(x));
    return targets.reduced(losses, losses, attrs.reduction);
  });
}

OPFUZZ_OPERATOR(cross_entropy,
                "x[n, classes, rest...], target[n, rest...]: i64, weight[classes]? -> y",
                (Text, reduction, reductions()), (Int, ignore_index, ignored_class()),
                (Real, label_smoothing, real({0, 0, 0, 0, 0.125F, 0.1F}, 0.01F, 0.9F))) {
  op.summary = "nll_loss of log_softmax(x), with a share of each target spread over all classes";
  describe_classification(op);
  op.formula([](const Value& logits, const Value& target, const Value& weight, const auto& attrs) {
    const double share = attrs.label_smoothing;
    require(share >= 0 && share <= 1, "label_smoothing must be from 0 to 1");
    const Targets targets(logits, target, weight, attrs.ignore_index);
    const Value x = targets.counted(logits);
    const SoftmaxParts parts(x, {1});
    // The peak cancels, so it has no gradient, and all of the softmax goes to the logarithm.
    const Value peak = detached(parts.peak);
    const Value log_total = with_gradient(
        intermediate(log(parts.total)), {x},
        [=](const Value& g, const Value&) { return std::vector{parts.recomputed(x) * g}; });
    // Fused kernels keep the logsumexp and subtract logits from it, which cancels.
    const Value lse = intermediate(peak + log_total);
    const Value picked = targets.picked(x);
    const Value plain = any_of(log_total - intermediate(picked - peak), lse - picked);
    // Beside +inf the formula gives NaN, and the limit is +inf.
    const Value surprise =
        intermediate(any_of(plain, select(parts.peak < HUGE_VAL, plain, parts.peak - picked)));
    const Value losses = targets.weighted(surprise);
    const Value scale = abs(targets.weighted(maximum(surprise, 1)));
    if (share == 0) return targets.reduced(losses, scale, attrs.reduction);

    const auto by_class = [&](const Value& terms) {
      const Shape along = Shape::filled(x.rank(), 1).with(1, x.shape(1));
      return weight.present() ? intermediate(terms * reshape(weight, along)) : terms;
    };
    // The allowances are for applying the share, and the count of classes, in any order.
    const auto part = [](double factor, const Value& whole) {
      return intermediate(allow(factor * intermediate(whole), {.roundings = 2}));
    };
    const double each = share / static_cast<double>(x.shape(1));
    const Value spread = sum(by_class(intermediate(log_total - intermediate(x - peak))), {1});
    const Value smooth =
        any_of(part(each, spread), sum(part(each, by_class(broadcast_to(lse, x.shape()))), {1}) -
                                       sum(part(each, by_class(x)), {1}));
    const auto reduced = [&](const Value& rows) {
      return targets.reduced(rows, maximum(scale, abs(smooth)), attrs.reduction);
    };
    const Value y = reduced(part(1 - share, losses) + smooth);
    // PyTorch reduces the two losses apart, and blends them last.
    return with_scale(any_of(y, part(1 - share, reduced(losses)) + part(each, reduced(spread))),
                      scale_of(y));
  });
}

OPFUZZ_OPERATOR(kl_div, "x[n, rest...], target[n, rest...] -> y",
                (Text, reduction, text({"none", "sum", "mean", "batchmean"})),
                (Flag, log_target, flag())) {
  op.summary = "target * (log(target) - x), which is 0 where target is; batchmean divides by n";
  op.hint("x") = {-12, 0};
  op.hint("target") = {0, 1};
  op.formula([](const Value& x, const Value& target, const auto& attrs) {
    const Value is_zero = attrs.log_target ? Value() : select(target, 0, 1);
    // At a target of 0 the slope is infinite.
    const Value p = attrs.log_target
                        ? intermediate(exp(target))
                        : with_derivative(reshape(target, target.shape()), target, [=] {
                            return select(is_zero, unspecified(target), 1.0);
                          });
    const Value log_p = attrs.log_target ? target : intermediate(log(select(is_zero, 1, target)));
    Value terms = p * intermediate(log_p - x);
    if (!attrs.log_target) {
      // PyTorch multiplies out, and other kernels skip a target of 0 whatever x is.
      terms = any_of(terms, select(is_zero, 0, intermediate(p * log_p) - intermediate(p * x)));
    }
    const Value scale = p * maximum(abs(log_p), abs(x));
    if (attrs.reduction == "none") return with_scale(terms, scale);
    const int64_t count = attrs.reduction == "mean" ? x.size() : x.shape(0);
    const bool divides = attrs.reduction != "sum";
    const Value largest = reshape(max(abs(scale), all_axes(x.rank())), {});
    return with_scale(divided_sum(intermediate(terms), divides ? Value(count) : Value()),
                      divides ? largest / count : largest);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    // Probabilities are not negative, many are 0, and their logarithms are not positive.
    const bool is_log = call.attributes[1].ints[0] != 0;
    const int zero_share = is_log ? 0 : choices.pick({0, 0, 10, 90});
    if (choices.percent(3)) return;
    Choices bulk(choices.bits(4));
    Elements& target = call.inputs[1].values;
    for (int64_t i = 0; i < target.size(); ++i) {
      const long double size = bulk.percent(zero_share) ? 0 : std::fabs(target.value(i));
      target.set(i, is_log ? -size : size);
    }
  };
}
