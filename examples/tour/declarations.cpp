#include <opfuzz/gtest.h>

#include <cmath>

// Attributes arrive typed, and the kernel takes any strides.
OPFUZZ_DECLARE(Tour, transpose, R"(
  layouts = "any"
  max_rank = 4
)");
OPFUZZ_TEST(Tour, transpose, f32, u8)(auto x, auto y, auto attrs) {
  const auto moved = x.transpose(attrs.perm);
  opfuzz::report_shape(moved.shape());
  for (const opfuzz::Index& i : y.indices()) y[i] = moved[i];
};

// A conversion names both of its types.
OPFUZZ_TEST(Tour, cast, f32 - bf16)(auto x, auto y) {
  for (int64_t i = 0; i < x.size(); ++i) y[i] = x[i];
};

namespace {

float flushed(opfuzz::f16 x) { return std::fabs(x) < 0x1p-14F ? 0.0F : static_cast<float>(x); }

}  // namespace

// A fused kernel and an unfused one, each under its own arithmetic.
OPFUZZ_DECLARE(Fused, swiglu, R"(
  numerics.flush_subnormals = ["f16"]
  versus = "Unfused.swiglu"
)");
OPFUZZ_TEST(Fused, swiglu, f16)(auto gate, auto up, auto y) {
  for (int64_t i = 0; i < y.size(); ++i) {
    y[i] = flushed(flushed(gate[i]) / (1 + std::exp(-flushed(gate[i]))) * flushed(up[i]));
  }
};

OPFUZZ_DECLARE(Unfused, swiglu, R"(numerics = { compute = "f16", flush_subnormals = ["f16"] })");
OPFUZZ_TEST(Unfused, swiglu, f16)(auto gate, auto up, auto y) {
  auto& silu = opfuzz::state<std::vector<opfuzz::f16>>();  // Lives across the instance's calls.
  silu.resize(y.size());
  for (int64_t i = 0; i < y.size(); ++i) silu[i] = gate[i] * flushed(1 / (1 + std::exp(-gate[i])));
  for (int64_t i = 0; i < y.size(); ++i) y[i] = flushed(flushed(silu[i]) * flushed(up[i]));
};
