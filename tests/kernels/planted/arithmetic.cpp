// Kernels whose arithmetic falls short of `ieee`, with and without saying so.

#include <opfuzz/gtest.h>

#include <cmath>

namespace {

using opfuzz::f16;
using opfuzz::Tensor;

float flushed(f16 x) { return std::fabs(x) < 0x1p-14F ? 0.0F : static_cast<float>(x); }

void fused(Tensor<const f16> gate, Tensor<const f16> up, Tensor<f16> y, float gain) {
  for (int64_t i = 0; i < y.size(); ++i) {
    y[i] = flushed(flushed(gate[i]) / (1 + std::exp(-flushed(gate[i]))) * flushed(up[i]) * gain);
  }
}

void unfused(Tensor<const f16> gate, Tensor<const f16> up, Tensor<f16> y, float gain) {
  for (int64_t i = 0; i < y.size(); ++i) {
    const float sigmoid = flushed(1 / flushed(1 + flushed(std::exp(-flushed(gate[i])))));
    y[i] = flushed(flushed(flushed(gate[i]) * sigmoid) * flushed(up[i]) * gain);
  }
}

constexpr const char* kFused = R"(numerics.flush_subnormals = ["f16"])";
constexpr const char* kUnfused = R"(numerics = { flush_subnormals = ["f16"], compute = "f16" })";

}  // namespace

OPFUZZ_TEST(undeclared, swiglu, f16)(auto gate, auto up, auto y) { fused(gate, up, y, 1); };

OPFUZZ_DECLARE(fused, swiglu, kFused);
OPFUZZ_TEST(fused, swiglu, f16)(auto gate, auto up, auto y) { fused(gate, up, y, 1); };

OPFUZZ_DECLARE(unfused, swiglu, kUnfused);
OPFUZZ_TEST(unfused, swiglu, f16)(auto gate, auto up, auto y) { unfused(gate, up, y, 1); };

OPFUZZ_DECLARE(fused_off, swiglu, kFused);
OPFUZZ_DECLARE(fused_off, swiglu, R"(versus = "unfused.swiglu")");
OPFUZZ_TEST(fused_off, swiglu, f16)(auto gate, auto up, auto y) { fused(gate, up, y, 1.01F); };

OPFUZZ_DECLARE(unfused_off, swiglu, kUnfused);
OPFUZZ_DECLARE(unfused_off, swiglu, R"(versus = "fused.swiglu")");
OPFUZZ_TEST(unfused_off, swiglu, f16)(auto gate, auto up, auto y) { unfused(gate, up, y, 1.01F); };

// Wrong on two inputs in 65,536, which only a sweep is sure to meet.
OPFUZZ_TEST(bad_table, tanh, f16)(auto x, auto y) {
  for (int64_t i = 0; i < y.size(); ++i)
    y[i] = x[i].bits == 0x2d51 || x[i].bits == 0x2d52 ? 0.0F : std::tanh(x[i]);
};

OPFUZZ_TEST(truncating, cast, f16 - f8e5m2)(auto x, auto y, auto attrs) {
  for (int64_t i = 0; i < y.size(); ++i) {
    const bool is_special = !(std::fabs(x[i]) <= 57344);
    const float limited = attrs.saturate && !std::isnan(x[i]) ? std::copysign(57344.0F, x[i])
                                                              : static_cast<float>(x[i]);
    y[i] = is_special ? opfuzz::f8e5m2(limited) : opfuzz::f8e5m2::from_bits(x[i].bits >> 8);
  }
};
