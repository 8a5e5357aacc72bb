#include "rows.h"

using namespace variants;

namespace {

float backward_sum(Row row) {
  std::ranges::reverse(row);
  return forward_sum(row);
}

float sum_in_lanes(Row row) {
  std::array<float, 8> lanes{};
  for (size_t i = 0; i < row.size(); ++i) lanes[i % lanes.size()] += row[i];
  return pairwise_sum(lanes);
}

/// Kahan's sum. Its correction is NaN beside an infinity, and is then left out.
float compensated_sum(Row row) {
  float total = 0;
  float excess = 0;
  for (const float term : row) {
    const float corrected = term - excess;
    const float next = total + corrected;
    excess = (next - total) - corrected;
    if (!std::isfinite(excess)) excess = 0;
    total = next;
  }
  return total;
}

float sum_toward_zero(Row row) {
  const Direction direction(FE_TOWARDZERO);
  const volatile float total = forward_sum(row);
  return total;
}

/// An update by the difference would turn an infinite mean into NaN.
float running_mean(Row row) {
  float mean = row.empty() ? NAN : 0;
  float count = 0;
  for (const float x : row) mean += std::isfinite(mean) ? (x - mean) / ++count : x;
  return mean;
}

float mean_of_scaled_terms(Row row) {
  const float share = 1 / static_cast<float>(row.size());
  for (float& x : row) x *= share;
  return row.empty() ? NAN : forward_sum(row);
}

/// Hillis and Steele's parallel scan.
void scan_by_doubling(Row row) {
  for (size_t distance = 1; distance < row.size(); distance *= 2) {
    for (size_t i = row.size(); i-- > distance;) row[i] += row[i - distance];
  }
}

}  // namespace

VARIANT_REDUCTION(backward, reduce_sum, f32, backward_sum);
VARIANT_REDUCTION(pairwise, reduce_sum, f32, pairwise_sum);
VARIANT_REDUCTION(kahan, reduce_sum, f32, compensated_sum);

// Sums that cancel to near zero: https://github.com/gnuradio/volk/pull/702
VARIANT_REDUCTION(lanes, reduce_sum, f32, sum_in_lanes);

OPFUZZ_DECLARE(f16_accumulator, reduce_sum, R"(numerics.accumulate = "f16")");
VARIANT_REDUCTION(f16_accumulator, reduce_sum, f16, forward_sum<as_f16>);

OPFUZZ_DECLARE(bf16_accumulator, reduce_sum, R"(numerics.accumulate = "bf16")");
VARIANT_REDUCTION(bf16_accumulator, reduce_sum, bf16, forward_sum<as_bf16>);

OPFUZZ_DECLARE(toward_zero, reduce_sum, R"(numerics.rounding = "any")");
VARIANT_REDUCTION(toward_zero, reduce_sum, f32, sum_toward_zero);

VARIANT_REDUCTION(running, reduce_mean, f32, running_mean);
#ifdef __SSE__
OPFUZZ_DECLARE(ftz, reduce_mean, R"(numerics.flush_subnormals = ["f32"])");
VARIANT_REDUCTION(ftz, reduce_mean, f32, [](Row row) {
  const FlushMode mode;
  const volatile float mean = running_mean(row);
  return float{mean};
});
#endif
VARIANT_REDUCTION(scaled_first, reduce_mean, f32, mean_of_scaled_terms);

OPFUZZ_DECLARE(doubling, cumsum, "attributes.exclusive = [false]\nattributes.reverse = [false]");
OPFUZZ_TEST(doubling, cumsum, f32)(auto x, auto y, auto attrs) {
  change_rows(x, y, {attrs.axis}, scan_by_doubling);
};
