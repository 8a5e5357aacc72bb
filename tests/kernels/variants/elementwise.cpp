#include "elementwise.h"

#include <algorithm>
#include <cstring>

using namespace variants;

OPFUZZ_TEST(reciprocal, sigmoid, f32)(auto x, auto y) {
  apply(x, y, [](float value) { return 1 / (1 + std::exp(-value)); });
};
OPFUZZ_TEST(ratio, sigmoid, f32)(auto x, auto y) { apply(x, y, sigmoid_as_ratio); };

OPFUZZ_TEST(polynomial, exp, f32)(auto x, auto y) { apply(x, y, polynomial_exp<7>); };

OPFUZZ_TEST(polynomial, swiglu, f32)(auto gate, auto up, auto y) {
  apply(gate, up, y, [](float g, float u) { return g * u * (1 / (1 + polynomial_exp<7>(-g))); });
};

OPFUZZ_TEST(erfc, gelu, f32)(auto x, auto y, auto attrs) {
  apply(x, y, [uses_tanh = attrs.approximate == "tanh"](float value) {
    if (!uses_tanh) return value * (std::erfc(value * -0.707106781F) / 2);
    return value * sigmoid_as_ratio(value * (1.59576912F + 0.0713548163F * value * value));
  });
};

OPFUZZ_DECLARE(unfused_f16, swiglu, R"(numerics.compute = "f16")");
OPFUZZ_TEST(unfused_f16, swiglu, f16)(auto gate, auto up, auto y) {
  apply(gate, up, y, unfused_swiglu<as_f16>);
};

OPFUZZ_DECLARE(unfused_bf16, swiglu, R"(numerics.compute = "bf16")");
OPFUZZ_TEST(unfused_bf16, swiglu, bf16)(auto gate, auto up, auto y) {
  apply(gate, up, y, unfused_swiglu<as_bf16>);
};

OPFUZZ_DECLARE(flushing, swiglu, R"(numerics.flush_subnormals = ["f16"])");
OPFUZZ_TEST(flushing, swiglu, f16)(auto gate, auto up, auto y) {
  apply(gate, up, y, [](float g, float u) {
    return flushed_f16(unfused_swiglu<as_f32>(flushed_f16(g), flushed_f16(u)));
  });
};

// Inputs, intermediates and outputs all flush: https://github.com/pytorch/executorch/pull/23719
OPFUZZ_DECLARE(unfused_flushing, swiglu,
               R"(numerics = { compute = "f16", flush_subnormals = ["f16"] })");
OPFUZZ_TEST(unfused_flushing, swiglu, f16)(auto gate, auto up, auto y) {
  apply(gate, up, y, unfused_swiglu<as_flushed_f16>);
};

#ifdef __SSE__
// A flushed input halves a normal result: https://github.com/gpuweb/cts/issues/1118
OPFUZZ_DECLARE(ftz, add, "broadcast = false\nnumerics.flush_subnormals = [\"f32\"]");
OPFUZZ_TEST(ftz, add, f32)(auto a, auto b, auto y) {
  const FlushMode mode;
  apply(a, b, y, std::plus<>());
};

// A subnormal is lost as an array is made: https://github.com/data-apis/array-api-tests/issues/42
OPFUZZ_DECLARE(ftz, cast, R"(numerics.flush_subnormals = ["f32"])");
OPFUZZ_TEST(ftz, cast, f64 - f32)(auto x, auto y) {
  const FlushMode mode;
  apply(x, y, [](double value) { return static_cast<float>(value); });
};

OPFUZZ_DECLARE(ftz, div, "broadcast = false\nnumerics.flush_subnormals = [\"f32\"]");
OPFUZZ_TEST(ftz, div, f32)(auto a, auto b, auto y) {
  const FlushMode mode;
  apply(a, b, y, [](float dividend, float divisor) { return dividend * (1 / divisor); });
};

// The comparison sees a negative subnormal as zero, and the subnormal is then copied.
OPFUZZ_DECLARE(ftz, maximum, "broadcast = false\nnumerics.flush_subnormals = [\"f32\"]");
OPFUZZ_TEST(ftz, maximum, f32)(auto a, auto b, auto y) {
  const FlushMode mode;
  for (int64_t i = 0; i < y.size(); ++i) {
    const bool is_first = a[i] > b[i] || std::isnan(a[i]);
    std::memcpy(&y[i], is_first ? &a[i] : &b[i], sizeof(f32));
  }
};
#endif

OPFUZZ_DECLARE(upward, mul, "broadcast = false\nnumerics.rounding = \"any\"");
OPFUZZ_TEST(upward, mul, f32)(auto a, auto b, auto y) {
  const Direction direction(FE_UPWARD);
  apply(a, b, y, std::multiplies<>());
};

OPFUZZ_DECLARE(downward, add, "broadcast = false\nnumerics.rounding = \"any\"");
OPFUZZ_TEST(downward, add, f32)(auto a, auto b, auto y) {
  const Direction direction(FE_DOWNWARD);
  apply(a, b, y, std::plus<>());
};

OPFUZZ_DECLARE(toward_zero, swiglu, R"(numerics.rounding = "any")");
OPFUZZ_TEST(toward_zero, swiglu, bf16)(auto gate, auto up, auto y) {
  apply(gate, up, y,
        [](float g, float u) { return truncated<bf16>(unfused_swiglu<as_f32>(g, u)); });
};

OPFUZZ_DECLARE(reciprocal, div, "broadcast = false");
OPFUZZ_TEST(reciprocal, div, f32)(auto a, auto b, auto y) {
  apply(a, b, y, [](float dividend, float divisor) { return dividend * (1 / divisor); });
};

OPFUZZ_DECLARE(comparing, relu, R"(numerics.nan = "unspecified")");
OPFUZZ_TEST(comparing, relu, f32)(auto x, auto y) {
  apply(x, y, [](float value) { return value > 0 ? value : 0; });
};

// 3 / 0.24 and 3 * (1 / 0.24) lie either side of a tie:
// https://github.com/pytorch/pytorch/pull/47468 The same tipped one value of a small tensor:
// https://github.com/ggml-org/llama.cpp/pull/16295
OPFUZZ_TEST(reciprocal, quantize, f32 - i8)(auto x, auto scale, auto zero, auto y, auto attrs) {
  for (int64_t i = 0; i < y.size(); ++i) {
    const int64_t channel = i / x.stride(attrs.axis) % scale.size();
    const float steps = std::nearbyint(x[i] * (1 / scale[channel])) + zero[channel];
    y[i] = static_cast<i8>(std::fmin(std::fmax(steps, -128.0F), 127.0F));
  }
};

// The other half of https://github.com/sgl-project/sglang/pull/35795
OPFUZZ_TEST(fma, rope, bf16)(auto x, auto cos, auto sin, auto y, auto attrs) {
  const int64_t pairs = cos.shape(-1);
  const int64_t width = x.shape(3);
  std::copy_n(x.data(), x.size(), y.data());
  for (int64_t row = 0; row < x.size() / width; ++row) {
    const int64_t batch = row / (x.shape(1) * x.shape(2));
    const int64_t angles = (batch * x.shape(2) + row % x.shape(2)) * pairs % cos.size();
    for (int64_t i = 0; i < pairs; ++i) {
      const int64_t first = row * width + (attrs.interleaved ? 2 * i : i);
      const int64_t second = first + (attrs.interleaved ? 1 : pairs);
      y[first] = std::fmaf(x[first], cos[angles + i], -(x[second] * sin[angles + i]));
      y[second] = std::fmaf(x[first], sin[angles + i], x[second] * cos[angles + i]);
    }
  }
};
