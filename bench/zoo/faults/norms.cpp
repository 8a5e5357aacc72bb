// Softmax and the norms.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault no_peak("softmax", "no_maximum", magnitude, 1);
Fault zero_peak("softmax", "maximum_starts_at_zero", magnitude, 1);
Fault finite_filler("softmax", "finite_filler", special_value, 1, "ml-explore/mlx/issues/1467");
Fault tail_peak("softmax", "maximum_skips_tail", combination, [](Drawn p) { return p.width + 1; });
Fault masked_block("softmax", "first_block_masked", combination,
                   [](Drawn p) { return p.width + 1; });
Fault last_axis("softmax", "outer_axis_as_last", boundary, 2);
Fault row_band("softmax", "row_band", band, [](Drawn p) { return p.band; });
Fault one_pass("layer_norm", "one_pass_variance", cancellation, 6, "ml-explore/mlx/issues/2238");
Fault no_barrier(
    "layer_norm", "no_barrier", race, [](Drawn p) { return 3 * (p.width + 1); },
    "ml-explore/mlx/pull/2340");
Fault late_epsilon("layer_norm", "epsilon_after_root", precision, 6);
Fault packed_bias("layer_norm", "packed_bias", layout, 6);
Fault keeps_epsilon("rms_norm", "keeps_epsilon", stale_state, 4);
Fault whole_blocks("rms_norm", "whole_blocks_path", remainder,
                   [](Drawn p) { return 32 * p.width; });
Fault many_rows("rms_norm", "grid_limit", threshold, [](Drawn p) { return p.threshold + 2; });
Fault half_squares("rms_norm_f16", "squares_in_f16", precision, 2);

void softmax_row(const In& x, const Out& y) {
  const int64_t n = x.size();
  const int64_t scanned = tail_peak && tail_peak.has_tail(n) ? n - n % tail_peak.width : n;
  const bool has_filler = finite_filler && n % finite_filler.width != 0;
  float peak = zero_peak || no_peak ? 0 : (has_filler ? -FLT_MAX : -INFINITY);
  float total = 0;
  for (int64_t i = 0; i < scanned && !no_peak; ++i) {
    // An online softmax rescales its total by exp(-inf + inf) here.
    if (masked_block && i == masked_block.width && peak == -INFINITY) total = NAN;
    peak = std::max(peak, x(i));
  }
  const int64_t summed = row_band && row_band.in_band(n) ? n - 1 : n;
  for (int64_t i = 0; i < summed; ++i) total += std::exp(x(i) - peak);
  if (has_filler && total == 0) total = 1;
  for (int64_t i = 0; i < n; ++i) y(i) = std::exp(x(i) - peak) / total;
}

void softmax(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  int64_t axis = args.attrs<"softmax">().axis;
  if (last_axis && axis == -last_axis.rank) axis = -1;
  for (const Index& i : indices(x.shape().with(axis, 1)))
    softmax_row(x.line(axis, i), y.line(axis, i));
}

void layer_norm(Args args) {
  const In x = args.in(0);
  const In scale = args.in(1);
  const In bias = packed_bias ? packed(args.in(2)) : args.in(2);
  const Out y = args.out();
  const auto epsilon = static_cast<float>(args.attrs<"layer_norm">().epsilon);
  const int64_t n = scale.size();
  std::vector<float> row(n);
  for (int64_t start = 0; start < x.size(); start += n) {
    float mean = 0;
    for (int64_t i = 0; i < n; ++i) mean += row[i] = x[start + i];
    mean /= static_cast<float>(n);
    const float centre = one_pass ? 0 : mean;
    float variance = 0;
    for (const float element : row) variance += (element - centre) * (element - centre);
    variance = variance / static_cast<float>(n) - (one_pass ? mean * mean : 0);
    if (no_barrier && n > no_barrier.width && loses_race(10 * no_barrier.tile)) mean = variance;
    const float spread =
        late_epsilon ? std::sqrt(variance) + epsilon : std::sqrt(variance + epsilon);
    for (int64_t i = 0; i < n; ++i) y[start + i] = (row[i] - mean) / spread * scale[i] + bias[i];
  }
}

template <class T>
void rms_norm(Args args) {
  const auto x = args.in<T>(0);
  const auto scale = args.in<T>(1);
  const Tensor<T> y = args.out<T>();
  if (x.size() == 0) return;
  auto epsilon = static_cast<float>(args.attrs<"rms_norm">().epsilon);
  if (keeps_epsilon && args.is_first_call()) args.memory().values = {epsilon};
  if (keeps_epsilon) epsilon = args.memory().values[0];
  const int64_t n = scale.size();
  const int64_t summed =
      whole_blocks && n % (16 * whole_blocks.width) == 0 ? n - whole_blocks.width : n;
  const int64_t end = many_rows ? std::min(x.size(), many_rows.threshold * n) : x.size();
  for (int64_t start = 0; start < end; start += n) {
    float total = 0;
    for (int64_t i = 0; i < summed; ++i) {
      const float element = x[start + i];
      total += half_squares ? static_cast<float>(f16(element * element)) : element * element;
    }
    const float inverse = 1 / std::sqrt(total / static_cast<float>(n) + epsilon);
    for (int64_t i = 0; i < n; ++i) y[start + i] = x[start + i] * inverse * scale[i];
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {"softmax", softmax, kInPlace},
    {"layer_norm", layer_norm, kInPlace},
    {"rms_norm", rms_norm<f32>, kInPlace},
    {"rms_norm", rms_norm<f16>, kInPlace, "f16"},
});

}  // namespace
}  // namespace zoo
