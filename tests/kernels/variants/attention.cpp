#include "attention.h"

using namespace variants;

VARIANT_ATTENTION(tiled, f32, weigh_in_tiles<exp_by_exp2, as_f32>);

// A reference that itself ran in bf16 was wrong:
// https://github.com/openvinotoolkit/openvino/pull/38279
VARIANT_ATTENTION(split_keys, bf16, weigh_in_halves);

OPFUZZ_DECLARE(f16_weights, attention, R"(numerics.matmul_inputs = "f16")");
VARIANT_ATTENTION(f16_weights, f16, weigh_in_tiles<library_exp, as_f16>);
