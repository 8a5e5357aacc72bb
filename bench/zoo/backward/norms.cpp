// The backward passes of the norms.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

Fault narrow_scale_sum("rms_norm_stats_backward_bf16", "scale_sum_in_bf16", precision, 9,
                       "linkedin/Liger-Kernel/pull/950");
Fault narrow_rstd("rms_norm_stats_backward_bf16", "rstd_saved_in_bf16", precision, 5);
Fault whole_shares("rms_norm_stats_backward", "rows_per_program_rounded_down", remainder,
                   [](Drawn p) { return 4 * (p.width + 1) + 1; });
Fault capped_partials("rms_norm_stats_backward", "partial_sums_capped", threshold,
                      [](Drawn p) { return 4 * (p.threshold + 1) + 1; });
Fault unit_columns("rms_norm_stats_backward", "gradient_columns_unstrided", layout, 9,
                   "unslothai/unsloth/pull/10617");
Fault reuses_gradient("layer_norm_stats_backward", "overwrites_gradient", aliasing, 7,
                      "unslothai/unsloth/pull/10675");
Fault first_axis("layer_norm_stats_backward", "rows_of_first_axis", shape, 12,
                 "flagos-ai/FlagGems/issues/5392");
Fault last_block(
    "layer_norm_stats_backward", "projection_of_last_block", threshold,
    [](Drawn p) { return 5 * (32 * p.width + 1) + 2; }, "tenstorrent/tt-metal/pull/53215");
Fault inverts_output("layer_norm_stats_backward", "divides_output_by_scale", special_value, 7);
Fault uncleared("layer_norm_stats_backward", "bias_gradient_not_cleared", memory, 7);
Fault old_partials("layer_norm_stats_backward", "keeps_partial_sums", stale_state, 19);
Fault default_epsilon("layer_norm_backward", "default_epsilon", boundary, 10);
Fault one_pass("layer_norm_backward", "one_pass_variance", cancellation, 10);
Fault last_axis("group_norm_backward", "last_axis_as_plane", shape, 8,
                "linkedin/Liger-Kernel/pull/1376");
Fault tail_residual("add_rms_norm_backward", "tail_lacks_sum_gradient", remainder,
                    [](Drawn p) { return 7 * (p.width + 1); });

/// Rows of n elements. A row has channels of `plane` elements, and `groups` rows use all channels.
struct Norm {
  Floats x;
  Floats scale;
  Floats grad_y;
  int64_t n = 0;
  bool is_centred = true;
  int64_t plane = 1;
  int64_t groups = 1;
  Floats mean;
  Floats rstd;

  int64_t rows() const { return n == 0 ? 0 : x.size() / n; }
  int64_t channel(int64_t row, int64_t i) const { return (row % groups * n + i) / plane; }
  float normalized(int64_t row, int64_t i) const {
    return (x[row * n + i] - mean.value_or(row, 0)) * rstd[row];
  }
};

void recompute_statistics(Norm& norm, double epsilon) {
  norm.mean = Floats({norm.rows()});
  norm.rstd = Floats({norm.rows()});
  for (int64_t row = 0; row < norm.rows(); ++row) {
    const std::span values(&norm.x[row * norm.n], static_cast<size_t>(norm.n));
    float mean = 0;
    for (const float value : values) mean += value;
    mean = norm.is_centred ? mean / as_float(norm.n) : 0;
    const float centre = one_pass ? 0 : mean;
    float variance = 0;
    for (const float value : values) variance += (value - centre) * (value - centre);
    variance /= as_float(norm.n);
    if (one_pass) variance = std::max(variance - mean * mean, 0.0F);
    norm.mean[row] = mean;
    norm.rstd[row] =
        1 / std::sqrt(variance + (default_epsilon ? 1e-5F : static_cast<float>(epsilon)));
  }
}

Floats input_gradient(const Norm& norm) {
  Floats grad_x(norm.x.shape());
  const int64_t n = norm.n;
  for (int64_t row = 0; row < norm.rows(); ++row) {
    const auto scaled = [&](int64_t i) {
      return norm.grad_y[row * n + i] * norm.scale[norm.channel(row, i)];
    };
    float total = 0;
    float projection = 0;
    for (int64_t i = 0; i < n; ++i) {
      if (last_block && i % (32 * last_block.width) == 0) projection = 0;
      total += scaled(i);
      projection += scaled(i) * norm.normalized(row, i);
    }
    const float shift = norm.is_centred ? total / as_float(n) : 0;
    for (int64_t i = 0; i < n; ++i)
      grad_x[row * n + i] =
          (scaled(i) - shift - norm.normalized(row, i) * (projection / as_float(n))) *
          norm.rstd[row];
  }
  return grad_x;
}

/// The rows that reach the parameters' gradients.
int64_t summed_rows(const Norm& norm) {
  const int64_t rows = norm.rows();
  if (whole_shares && rows > whole_shares.width) return rows - rows % whole_shares.width;
  if (capped_partials) return std::min(rows, capped_partials.threshold);
  if (first_axis && norm.rstd.rank() > 1) return std::min(rows, norm.x.shape(0));
  return rows;
}

/// Stores the scale's gradient as this output, and a centred norm's bias's as the next.
void store_parameter_gradients(Args args, const Norm& norm, size_t output) {
  const Floats grad_scale = zeros_for(args, output);
  const Floats grad_bias = uncleared ? left_in(args, output + 1) : zeros_for(args, output);
  const Floats bias = inverts_output ? load(args, 2) : Floats();
  const Floats y = inverts_output ? load(args, 3) : Floats();
  for (int64_t row = 0, rows = summed_rows(norm); row < rows; ++row) {
    for (int64_t i = 0; i < norm.n; ++i) {
      if (last_axis && i % norm.plane >= norm.x.shape(-1)) continue;
      const int64_t at = row * norm.n + i;
      const int64_t c = norm.channel(row, i);
      grad_scale[c] += norm.grad_y[at] * (inverts_output ? (y[at] - bias[c]) / norm.scale[c]
                                                         : norm.normalized(row, i));
      if (narrow_scale_sum) grad_scale[c] = through_bf16(grad_scale[c]);
      grad_bias[c] += norm.grad_y[at];
    }
  }
  if (old_partials) {
    // A workspace with a slot for each row is summed whole, and fewer rows leave the old ones.
    std::vector<float>& slots = args.memory().values;
    if (args.memory().shape != grad_bias.shape()) slots.clear();
    args.memory().shape = grad_bias.shape();
    slots.resize(std::max(slots.size(), static_cast<size_t>(norm.x.size())));
    std::copy_n(norm.grad_y.data(), norm.x.size(), slots.begin());
    for (int64_t i = norm.x.size(); i < std::ssize(slots); ++i) grad_bias[i % norm.n] += slots[i];
  }
  store(args, grad_scale, output);
  if (norm.is_centred) store(args, grad_bias, output + 1);
}

void store_gradients(Args args, const Norm& norm) {
  const Floats grad_x = input_gradient(norm);
  store(args, grad_x);
  store_parameter_gradients(args, norm, 1);
  if (reuses_gradient) overwrite(args, grad_x, 6);
}

void rms_norm_stats(Args args) {
  const Norm norm{.x = load(args, 0),
                  .scale = load(args, 1),
                  .grad_y = load(args, 4, reading(unit_columns, Reading::unit_columns)),
                  .n = args.in(1).size(),
                  .is_centred = false,
                  .rstd = load(args, 3)};
  for (int64_t row = 0; narrow_rstd && row < norm.rows(); ++row)
    norm.rstd[row] = through_bf16(norm.rstd[row]);
  store_gradients(args, norm);
}

void layer_norm_stats(Args args) {
  store_gradients(args, {.x = load(args, 0),
                         .scale = load(args, 1),
                         .grad_y = load(args, 6),
                         .n = args.in(1).size(),
                         .mean = load(args, 4),
                         .rstd = load(args, 5)});
}

void layer_norm(Args args) {
  Norm norm{load(args, 0), load(args, 1), load(args, 4), args.in(1).size()};
  recompute_statistics(norm, args.attrs<"layer_norm">().epsilon);
  store_gradients(args, norm);
}

void group_norm(Args args) {
  const auto attrs = args.attrs<"group_norm">();
  Norm norm{load(args, 0), load(args, 1), load(args, 4)};
  norm.groups = attrs.num_groups;
  norm.plane = norm.x.shape().range(2, norm.x.rank()).product();
  norm.n = norm.x.shape(1) / norm.groups * norm.plane;
  recompute_statistics(norm, attrs.epsilon);
  store_gradients(args, norm);
}

void add_rms_norm(Args args) {
  Norm norm{load(args, 4), load(args, 2), load(args, 5), args.in(2).size(), false};
  recompute_statistics(norm, args.attrs<"add_rms_norm">().epsilon);
  const Floats grad_x = input_gradient(norm);
  const Floats grad_sum = load(args, 6);
  const int64_t n = norm.n;
  const int64_t end = tail_residual && tail_residual.has_tail(n) ? n - n % tail_residual.width : n;
  for (int64_t i = 0; i < grad_x.size(); ++i) {
    if (i % n < end) grad_x[i] += grad_sum[i];
  }
  store(args, grad_x, 0);
  store(args, grad_x, 1);
  store_parameter_gradients(args, norm, 2);
}

[[maybe_unused]] const bool added = add_kernels({
    {"rms_norm_stats_backward", rms_norm_stats},
    {.op = "rms_norm_stats_backward", .run = rms_norm_stats, .dtype = "bf16"},
    {"layer_norm_stats_backward", layer_norm_stats},
    {"layer_norm_backward", layer_norm},
    {"group_norm_backward", group_norm},
    {"add_rms_norm_backward", add_rms_norm},
});

}  // namespace
}  // namespace zoo
