#include "sums.h"

using namespace variants;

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

OPFUZZ_DECLARE(running, reduce_mean, R"(numerics.means = "running")");
VARIANT_REDUCTION(running, reduce_mean, f32, running_mean);

#ifdef __SSE__
OPFUZZ_DECLARE(ftz, reduce_mean, R"(
numerics.flush_subnormals = ["f32"]
numerics.means = "running"
)");
VARIANT_REDUCTION(ftz, reduce_mean, f32, [](Row row) {
  const FlushMode mode;
  const volatile float mean = running_mean(row);
  return float{mean};
});
#endif

OPFUZZ_DECLARE(scaled_first, reduce_mean, R"(numerics.means = "running")");
VARIANT_REDUCTION(scaled_first, reduce_mean, f32, mean_of_scaled_terms);

OPFUZZ_DECLARE(doubling, cumsum, "attributes.exclusive = [false]\nattributes.reverse = [false]");
OPFUZZ_TEST(doubling, cumsum, f32)(auto x, auto y, auto attrs) {
  change_rows(x, y, {attrs.axis}, scan_by_doubling);
};
