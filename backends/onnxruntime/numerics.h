#pragma once

namespace backend {

/// Measured on ONNX Runtime 1.24, on x86-64.
inline constexpr const char* kNumerics = R"(
[numerics]
# sigmoid and tanh are rational approximations, and tanh's numerator underflows.
functions.sigmoid = { abs = 2.4e-7 }
functions.tanh = { ulp = 8, abs = 3e-43 }

[numerics.f64]
functions = { sigmoid.abs = 2.3e-16, tanh.ulp = 8, sin.ulp = 4, sin.abs = 1e-15 }

[ops]
attention.numerics.f16 = { compute = "f16", accumulate = "f16" }
# Without AVX-512, an exponential that would be subnormal is 0.
softmax.numerics.f32.flush_subnormals = ["f32"]
attention.numerics.f32.flush_subnormals = ["f32"]
# ONNX gives these no rounding, and they go through f32.
cast.numerics = { f64-f16.compute = "f32", f64-bf16.compute = "f32" }
where.numerics.signed_zero = "unspecified"
# ONNX does not say what these do with a NaN, nor what the mean of nothing is.
max_pool2d.numerics.nan = "unspecified"
adaptive_max_pool2d.numerics.nan = "unspecified"
scatter.numerics.nan = "unspecified"
reduce_max.numerics.nan = "unspecified"
reduce_min.numerics.nan = "unspecified"
reduce_mean.numerics.nan = "unspecified"
)";

}  // namespace backend
