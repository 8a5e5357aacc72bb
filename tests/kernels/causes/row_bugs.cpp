// Wrong sums, softmax and norms, whose errors look like those of weak arithmetic.

#include "kernels/shipped/kernel_limits.h"
#include "kernels/shipped/norms.h"
#include "kernels/shipped/softmax.h"

using namespace shipped;

namespace {

/// Rows from this length on take a path of their own.
constexpr size_t kLong = 1000;

Row without_last_if_long(Row row) { return row.size() < kLong ? row : row.first(row.size() - 1); }

/// A maximum that grows only a little leaves the total as it is.
void softmax_with_lazy_rescale(Row row) {
  OnlineTotal online;
  for (const float x : row) {
    if (x > online.peak && x < online.peak + 0.01F) online.peak = x;
    online.add(x, 1);
  }
  exponentiate(row, online.peak);
  divide(row, online.total);
}

/// The halves of a long row are merged as if they had one mean.
void layer_norm_without_cross_term(Row row, const Affine& affine) {
  if (row.size() < kLong) return warp_layer_norm(row, affine);
  float squares = 0;
  for (const Row half : {row.first(row.size() / 2), row.subspan(row.size() / 2)})
    squares += mean_square_about(half, mean_of(half)) * static_cast<float>(half.size());
  centre(row, mean_of(row));
  finish_norm(row, squares / static_cast<float>(row.size()), affine);
}

}  // namespace

VARIANT_REDUCTION(dropped_term, reduce_mean, f32, [](Row row) {
  return forward_sum(without_last_if_long(row)) / static_cast<float>(row.size());
});

VARIANT_ALONG_AXIS(dropped_term, log_softmax, f32, [](Row row) {
  const float peak = peak_of(row);
  const float logarithm = log_total(without_last_if_long(row), peak);
  for (float& value : row) value = value - peak - logarithm;
});

VARIANT_SOFTMAX(dropped_term, f16, [](Row row) {
  exponentiate(row, peak_of(row));
  divide(row, forward_sum(without_last_if_long(row)));
});

VARIANT_RMS_NORM(dropped_term, f32, [](Row row, const Affine& affine) {
  const float squares = shuffled_sum<32, as_f32, squared>(without_last_if_long(row));
  finish_norm(row, squares / static_cast<float>(row.size()), affine);
});

VARIANT_REDUCTION(repeated_term, reduce_sum, bf16, [](Row row) {
  return cascade_sum(row) + (row.size() < kLong ? 0 : row[row.size() / 2]);
});

// What passes from one block to the next lacks the block's last term.
OPFUZZ_DECLARE(short_carry, cumsum, kPlainScan);
VARIANT_ALONG_AXIS(short_carry, cumsum, f16, [](Row row) {
  for (size_t i = 1; i < row.size(); ++i) row[i] += row[i % 256 == 0 ? i - 2 : i - 1];
});

VARIANT_LAYER_NORM(no_cross_term, f32, layer_norm_without_cross_term);
VARIANT_SOFTMAX(lazy_rescale, f32, softmax_with_lazy_rescale);

VARIANT_SOFTMAX(padded_total, f32, [](Row row) {
  exponentiate(row, peak_of(row));
  divide(row, forward_sum(row) + 1e-6F);
});

VARIANT_REDUCTION(padded_count, reduce_mean, f32, [](Row row) {
  return row.empty() ? NAN : forward_sum(row) / (static_cast<float>(row.size()) + 1e-4F);
});

VARIANT_SOFTMAX(peak_from_zero, bf16, [](Row row) {
  exponentiate(row, larger(peak_of(row), 0));
  divide(row, forward_sum(row));
});

VARIANT_RMS_NORM(epsilon_outside, f32, [](Row row, const Affine& affine) {
  const float divisor = std::sqrt(mean_square_by_warp(row)) + affine.epsilon;
  for (size_t i = 0; i < row.size(); ++i) row[i] = row[i] / divisor * affine.scale[i];
});

VARIANT_LAYER_NORM(doubled_epsilon, f16, [](Row row, const Affine& affine) {
  centre(row, mean_of(row));
  finish_norm(row, mean_square_by_warp(row) + affine.epsilon, affine);
});

VARIANT_REDUCTION(skips_nan, reduce_sum, f32, [](Row row) {
  std::ranges::replace_if(row, [](float value) { return std::isnan(value); }, 0.0F);
  return forward_sum(row);
});

OPFUZZ_TEST(narrow_limit, reduce_sum, i32)(auto x, auto y, auto attrs) {
  saturating_sum<int16_t>(x, y, attrs.axes);
};
