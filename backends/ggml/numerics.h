#pragma once

namespace backend {

/// Measured on ggml 0.12, on x86-64.
inline constexpr const char* kNumerics = R"(
[ops]
# exp(x) - 1 and log(1 + exp(x)).
expm1.numerics.functions.expm1 = { ulp = 4, abs = 1.2e-7 }
softplus.numerics.functions.softplus = { abs = 1.2e-7 }
selective_scan.numerics.functions.softplus = { abs = 1.2e-7 }
# A score of infinity takes all the weight.
attention.numerics.nan = "unspecified"
# These choose by a comparison, which drops a NaN.
relu.numerics.nan = "unspecified"
leaky_relu.numerics.nan = "unspecified"
clip.numerics.nan = "unspecified"
)";

/// The tanh form of GELU is a table of f16 values, and is 0 from -10 down whatever multiplies it.
inline constexpr const char* kGeluTableNumerics = R"(
numerics = { compute = "f16", nan = "unspecified" }
)";

}  // namespace backend
