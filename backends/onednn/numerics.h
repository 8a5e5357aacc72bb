#pragma once

namespace backend {

/// Measured on oneDNN 3.13, on x86-64.
inline constexpr const char* kNumerics = R"(
[numerics]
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
# These use the processor's max and min, which drop a NaN.
relu.numerics.nan = "unspecified"
leaky_relu.numerics.nan = "unspecified"
clip.numerics.nan = "unspecified"
maximum.numerics.nan = "unspecified"
minimum.numerics.nan = "unspecified"
reduce_max.numerics.nan = "unspecified"
reduce_min.numerics.nan = "unspecified"
max_pool2d.numerics.nan = "unspecified"
softmax.numerics.nan = "unspecified"
log_softmax.numerics.nan = "unspecified"
)";

}  // namespace backend
