#include "attention.h"

using namespace shipped;

// FlashAttention 2, whose weights enter the tensor cores as f16.
OPFUZZ_DECLARE(flash, attention, R"(numerics.matmul_inputs = "f16")");
VARIANT_ATTENTION(flash, f16, flash_attention<as_f16>, Hidden::weighed);

// Tiles whose weights stay in f32, as in llama.cpp's tile kernel on GPUs without fast f16.
VARIANT_ATTENTION(flash_f32_weights, f16, flash_attention<as_f32>, Hidden::weighed);

// Flash-Decoding, and vLLM's second paged attention kernel.
VARIANT_ATTENTION(split_keys, f32, split_key_attention, Hidden::weighed);

// PyTorch's math back end for scaled_dot_product_attention.
VARIANT_ATTENTION(eager, f32, eager_attention<>, Hidden::weighed);

// The eager attention of Transformers, whose scores and weights are tensors of the model's type.
OPFUZZ_DECLARE(eager_stored, attention, R"(numerics.intermediates = "stored")");
VARIANT_ATTENTION(eager_stored, bf16, eager_attention<as_bf16>, Hidden::weighed);
