#include "norms.h"

using namespace variants;

OPFUZZ_DECLARE(welford, layer_norm, R"(numerics.means = "running")");
VARIANT_LAYER_NORM(welford, f32, welford_layer_norm<1>);

OPFUZZ_DECLARE(merged_welford, layer_norm, R"(numerics.means = "running")");
VARIANT_LAYER_NORM(merged_welford, f32, welford_layer_norm<8>);

VARIANT_LAYER_NORM(folded, f32, folded_layer_norm);
VARIANT_LAYER_NORM(fully_folded, f32, fully_folded_layer_norm);

// A smaller epsilon would flush, and a constant row would then give NaN.
OPFUZZ_DECLARE(unfused_flushing, layer_norm, R"(
attributes.epsilon = { min = 1e-4 }
numerics = { compute = "f16", flush_subnormals = ["f16"] }
)");
VARIANT_LAYER_NORM(unfused_flushing, f16, unfused_layer_norm<as_flushed_f16>);

OPFUZZ_DECLARE(estimated, rms_norm, "numerics.functions.rsqrt = { ulp = 1100 }");
VARIANT_RMS_NORM(estimated, f32, rms_norm_by_estimate);

// Half a ULP of bf16 is 0.0625 from 16 on: https://github.com/sgl-project/sglang/pull/35795
VARIANT_RMS_NORM(reciprocal, bf16, rms_norm_by_reciprocal<as_f32>);

OPFUZZ_DECLARE(unfused, rms_norm, R"(numerics.intermediates = "stored")");
VARIANT_RMS_NORM(unfused, bf16, rms_norm_by_reciprocal<as_bf16>);

OPFUZZ_DECLARE(half_squares, rms_norm, R"(numerics.compute = "f16")");
VARIANT_RMS_NORM(half_squares, f16, rms_norm_of_half_squares);
