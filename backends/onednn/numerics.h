#pragma once

namespace backend {

/// From oneDNN 3.13's guide, or measured with AVX2 and AVX-512.
inline constexpr const char* kNumerics = R"(
[numerics]
# The guide leaves it to the caller to keep NaN out.
nan = "unspecified"
# exp gives 0 from about -87 down, a little before its result stops being a normal number.
functions.exp = { ulp = 6, abs = 1.7e-38, abs_range = [-inf, -86.9] }
functions.log = { ulp = 4, abs = 4e-6 }
functions.erf = { ulp = 4, abs = 5e-7 }
functions.softplus = { abs = 1e-5 }

# The processor's bf16 instructions flush.
[numerics.bf16]
flush_subnormals = ["f32", "bf16"]

[ops]
cast.numerics = { signed_zero = "unspecified", f32.flush_subnormals = ["f32"] }
concat.numerics.signed_zero = "unspecified"
transpose.numerics.signed_zero = "unspecified"
# Weights are dequantized to bf16, as the fpmath mode that this needs allows.
quantized_linear.numerics.bf16.matmul_inputs = "bf16"
# By design, these start from the furthest finite value.
max_pool2d.numerics.infinity = "unspecified"
reduce_max.numerics.infinity = "unspecified"
reduce_min.numerics.infinity = "unspecified"
)";

}  // namespace backend
