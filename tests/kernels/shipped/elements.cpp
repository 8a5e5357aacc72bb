#include "elements.h"

#include "kernel_limits.h"

using namespace shipped;

// ONNX's reference QuantizeLinear divides in the scale's type.
OPFUZZ_DECLARE(onnx, quantize, R"(numerics.intermediates = "stored")");
SHIPPED_QUANTIZE(onnx, f16 - i8, nearest_even_of_f16);

// NumPy's and Eigen's slices.
OPFUZZ_DECLARE(numpy, slice, R"(numerics.conventions = ["numpy_slice"])");
OPFUZZ_TEST(numpy, slice, i32)(auto x, auto y, auto attrs) { numpy_slice(x, y, attrs); };

// Llama's feed-forward layer in eager PyTorch: silu(gate) is a tensor of its own.
OPFUZZ_DECLARE(eager, swiglu, R"(numerics.intermediates = "stored")");
VARIANT_BINARY(eager, swiglu, bf16, swiglu_in_two_kernels<as_bf16>);

// ggml's GELU on the CPU.
OPFUZZ_DECLARE(ggml, gelu, R"(
attributes.approximate = ["tanh"]
numerics.compute = "f16"
)");
VARIANT_UNARY(ggml, gelu, f32, gelu_from_table);

// AMD's GPUs take a sine's angle in turns, so sin(1e9) is 0.
OPFUZZ_DECLARE(shader, sin, R"(profile = "vulkan")");
VARIANT_UNARY(shader, sin, f32, sin_by_turns);

// The same, with a range stated as CUDA states that of __sinf.
OPFUZZ_DECLARE(by_turns, sin, "numerics.functions.sin = { abs = 1e-6, domain = [-3.15, 3.15] }");
VARIANT_UNARY(by_turns, sin, f32, sin_by_turns);

// Shader compilers expand pow as Vulkan's specification does, so pow(-2, 2) is NaN.
OPFUZZ_DECLARE(shader, pow, kOneShape);
OPFUZZ_DECLARE(shader, pow, R"(profile = "vulkan")");
VARIANT_BINARY(shader, pow, f32, [](float x, float y) { return std::exp2(y * std::log2(x)); });
