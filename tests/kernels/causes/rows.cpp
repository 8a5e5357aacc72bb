// Sums, softmax and norms whose arithmetic is not `ieee`.

#include "kernels/shipped/kernel_limits.h"
#include "kernels/shipped/norms.h"
#include "kernels/shipped/softmax.h"

using namespace shipped;

VARIANT_REDUCTION(by_fmax, reduce_max, f32, [](Row row) {
  float peak = -INFINITY;
  for (const float value : row) peak = std::fmax(peak, value);
  return peak;
});

VARIANT_REDUCTION(kahan, reduce_sum, f32, kahan_sum);
OPFUZZ_DECLARE(kahan, cumsum, kPlainScan);
VARIANT_ALONG_AXIS(kahan, cumsum, f32, [](Row row) {
  KahanTotal kahan;
  for (float& value : row) value = kahan.add(value);
});

VARIANT_RMS_NORM(truncating, bf16, [](Row row, const Affine& affine) {
  warp_rms_norm(row, affine);
  for (float& value : row) value = truncated<bf16>(value);
});

VARIANT_REDUCTION(f16_lanes, reduce_sum, f16, blocked_sum<8, 128, as_f16>);
VARIANT_REDUCTION(bf16_accumulator, reduce_mean, bf16,
                  [](Row row) { return mean_of(row, forward_sum<as_bf16>); });
OPFUZZ_DECLARE(f16_accumulator, cumsum, kPlainScan);
VARIANT_ALONG_AXIS(f16_accumulator, cumsum, f16, scan_in_order<as_f16>);
VARIANT_SOFTMAX(bf16_accumulator, bf16, softmax_by_reciprocal<library_exp, as_f32, as_bf16>);

VARIANT_LAYER_NORM(unfused, bf16, unfused_layer_norm<as_bf16>);

VARIANT_SOFTMAX(short_polynomial, f32, softmax_by_reciprocal<polynomial_exp<4>>);
VARIANT_RMS_NORM(estimated, f32, rms_norm_by_estimate);

VARIANT_REDUCTION(running, reduce_mean, f32, running_mean);
VARIANT_REDUCTION(scaled_first, reduce_mean, f32, mean_of_scaled_terms);
VARIANT_LAYER_NORM(welford, f32, welford_layer_norm<1>);

VARIANT_ALONG_AXIS(by_logsumexp, log_softmax, f32, log_softmax_by_logsumexp);
VARIANT_SOFTMAX(by_logsumexp, f32, softmax_by_logsumexp);
OPFUZZ_DECLARE(scaled_peak, softmax, kNoOverflow);
VARIANT_SOFTMAX(scaled_peak, f32, softmax_by_scaled_peak);

OPFUZZ_TEST(saturating, reduce_sum, i32)(auto x, auto y, auto attrs) {
  saturating_sum<i32>(x, y, attrs.axes);
};

VARIANT_SOFTMAX(stored, bf16, softmax_of_stored_terms<as_bf16>);
VARIANT_RMS_NORM(stored, bf16, warp_rms_norm<as_bf16>);
VARIANT_LAYER_NORM(stored, f16, warp_layer_norm<as_f16>);
