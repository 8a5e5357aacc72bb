#include "products.h"

using namespace shipped;

// Triton's input_precision = "tf32x3", which clears the small products' NaNs.
OPFUZZ_DECLARE(tf32x3, matmul, R"(numerics.matmul_inputs = "tf32x3")");
VARIANT_MATMUL(tf32x3, f32, split_product<rounded_to_tf32>);

// CUTLASS's 3xTF32 truncates for the high part, and has no guard for infinities.
OPFUZZ_DECLARE(tf32x3_truncated, matmul, R"(
numerics.matmul_inputs = "tf32x3"
numerics.infinity = "unspecified"
)");
VARIANT_MATMUL(tf32x3_truncated, f32, split_product<truncated_to_tf32, false>);

// A TPU's three passes, for JAX's precision "high".
OPFUZZ_DECLARE(bf16x3, matmul, R"(numerics.matmul_inputs = "bf16x3")");
VARIANT_MATMUL(bf16x3, f32, split_product<as_bf16>);

// XLA's BF16_BF16_F32_X3 on a GPU splits by masking bits.
OPFUZZ_DECLARE(bf16x3_truncated, matmul, R"(numerics.matmul_inputs = "bf16x3")");
VARIANT_MATMUL(bf16x3_truncated, f32, split_product<truncated_to_bf16>);

// PyTorch's matmul precision "medium" promises bf16, and may deliver more.
OPFUZZ_DECLARE(bf16x3_as_bf16, matmul, R"(numerics.matmul_inputs = "bf16")");
VARIANT_MATMUL(bf16x3_as_bf16, f32, split_product<as_bf16>);

// CUTLASS's parallel split-K, with a workspace of f32.
OPFUZZ_DECLARE(split_k, matmul, R"(numerics.invariant = ["runs", "batch"])");
VARIANT_MATMUL(split_k, f32, split_k<as_f32>);

// cuBLAS may reduce the parts in the output's type, which PyTorch allows by default.
OPFUZZ_DECLARE(split_k_in_f16, matmul, R"(numerics.accumulate = "f16")");
VARIANT_MATMUL(split_k_in_f16, f16, split_k<as_f16>);

// CUTLASS's Stream-K.
OPFUZZ_DECLARE(stream_k, matmul, R"(numerics.invariant = ["runs"])");
VARIANT_MATMUL(stream_k, bf16, stream_k<>);

// NVIDIA's tensor cores truncate as they accumulate in f32.
OPFUZZ_DECLARE(tensor_core, matmul, R"(numerics.rounding = "any")");
VARIANT_MATMUL(tensor_core, f16, tensor_core_product);
