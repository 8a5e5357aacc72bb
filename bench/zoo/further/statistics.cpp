// Variance, and the further norms.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault one_pass("group_norm", "one_pass_variance", cancellation, 4,
                      "pytorch/pytorch/issues/54293");
FurtherFault narrow_count("group_norm_bf16", "reciprocal_count_in_bf16", precision, 5,
                          "tenstorrent/tt-metal/issues/53846");
FurtherFault late_epsilon("batch_norm", "epsilon_as_floor", magnitude, 5);
FurtherFault keeps_fold("batch_norm", "keeps_folded_scale", stale_state, 10);
FurtherFault equal_blocks("reduce_var", "blocks_weigh_the_same", remainder,
                          [](Drawn p) { return 16 * p.width + 1; });
FurtherFault one_term("reduce_var", "divisor_at_least_one", shape, 1);
FurtherFault narrow_squares("add_rms_norm_f16", "squares_in_f16", precision, 3);
FurtherFault early_sum("add_rms_norm", "rereads_overwritten_x", aliasing, 3);

float mean_of(std::span<const float> values) {
  float total = 0;
  for (const float value : values) total += value;
  const float count = as_float(std::ssize(values));
  return narrow_count ? total * through_bf16(1 / count) : total / count;
}

/// The sum of the squared distances from the centre.
float squares_about(std::span<const float> values, float centre) {
  float total = 0;
  for (const float value : values) {
    const float square = (value - centre) * (value - centre);
    total += narrow_squares ? through_f16(square) : square;
  }
  return total;
}

void group_norm(Args args) {
  const auto attrs = args.attrs<"group_norm">();
  const Floats x = load(args, 0);
  const Floats scale = load(args, 1);
  const Floats bias = load(args, 2);
  if (x.size() == 0) return;
  const int64_t n = x.stride(0) / attrs.num_groups;
  for (int64_t start = 0; start < x.size(); start += n) {
    const std::span<const float> group(&x[start], static_cast<size_t>(n));
    const float mean = mean_of(group);
    const float variance = one_pass
                               ? std::max(squares_about(group, 0) / as_float(n) - mean * mean, 0.0F)
                               : squares_about(group, mean) / as_float(n);
    const float inverse = 1 / std::sqrt(variance + static_cast<float>(attrs.epsilon));
    for (int64_t i = start; i < start + n; ++i) {
      const int64_t c = i / x.stride(1) % x.shape(1);
      x[i] = (x[i] - mean) * inverse * scale[c] + bias[c];
    }
  }
  store(args, x);
}

void batch_norm(Args args) {
  const auto epsilon = static_cast<float>(args.attrs<"batch_norm">().epsilon);
  const In x = args.in(0);
  const In scale = args.in(1);
  const In bias = args.in(2);
  const In mean = args.in(3);
  const In variance = args.in(4);
  const Out y = args.out();
  std::vector<float>& inverses = args.memory().values;
  if (!keeps_fold || std::ssize(inverses) != scale.size()) {
    inverses.clear();
    for (int64_t c = 0; c < scale.size(); ++c)
      inverses.push_back(
          1 / std::sqrt(late_epsilon ? std::max(variance(c), epsilon) : variance(c) + epsilon));
  }
  for (const Index& at : x.indices())
    y[at] = (x[at] - mean(at[1])) * inverses[at[1]] * scale(at[1]) + bias(at[1]);
}

/// The mean of the blocks' means, which is the row's only if the blocks are of one size.
float mean_of_blocks(std::span<const float> values, size_t block) {
  std::vector<float> means;
  for (size_t i = 0; i < values.size(); i += block)
    means.push_back(mean_of(values.subspan(i, std::min(block, values.size() - i))));
  return mean_of(means);
}

void reduce_var(Args args) {
  const auto attrs = args.attrs<"reduce_var">();
  const Floats x = load(args, 0);
  const Out y = args.out();
  const auto rows = reduced_positions(x.shape(), attrs.axes);
  for (int64_t row = 0; row < y.size(); ++row) {
    std::vector<float> values;
    for (const int64_t i : rows[row]) values.push_back(x[i]);
    const float mean = equal_blocks
                           ? mean_of_blocks(values, static_cast<size_t>(16 * equal_blocks.width))
                           : mean_of(values);
    const int64_t divisor =
        std::max<int64_t>(std::ssize(values) - attrs.correction, one_term ? 1 : 0);
    y[row] = squares_about(values, mean) / as_float(divisor);
  }
}

void add_rms_norm(Args args) {
  const Floats sum = load(args, 0);
  const Floats residual = load(args, 1);
  const Floats scale = load(args, 2);
  const Floats y = zeros_for(args);
  const auto epsilon = static_cast<float>(args.attrs<"add_rms_norm">().epsilon);
  const int64_t n = scale.size();
  for (int64_t i = 0; i < sum.size(); ++i) sum[i] += residual[i];
  for (int64_t start = 0; start < sum.size(); start += n) {
    const float squares = squares_about({&sum[start], static_cast<size_t>(n)}, 0);
    const float inverse = 1 / std::sqrt(squares / as_float(n) + epsilon);
    for (int64_t i = 0; i < n; ++i) y[start + i] = sum[start + i] * inverse * scale[i];
  }
  store(args, y, 0);
  if (early_sum) {
    const Floats x = load(args, 0);
    for (int64_t i = 0; i < sum.size(); ++i) sum[i] = x[i] + residual[i];
  }
  store(args, sum, 1);
}

[[maybe_unused]] const bool added = add_kernels({
    {"group_norm", group_norm},
    {.op = "group_norm", .run = group_norm, .dtype = "bf16"},
    {"batch_norm", batch_norm},
    {"reduce_var", reduce_var},
    {"add_rms_norm", add_rms_norm, kInPlace},
    {"add_rms_norm", add_rms_norm, kInPlace, "f16"},
});

}  // namespace
}  // namespace zoo
