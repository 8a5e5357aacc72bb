// Kernels that use raw pointers, and so are right only if their declarations are kept.

#include <opfuzz/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace {

void rely_on(bool fact) {
  if (!fact) throw std::logic_error("a declaration was not kept");
}

}  // namespace

OPFUZZ_DECLARE(pixels, max_pool2d, R"(
  order = "channels_last"
  layouts = "pitched"
  clamp = true
  empty = false
  outputs.y = { layouts = "dense", alignment = 64 }
  dims.w.equals = "h + 1"
  attributes = { kernel_shape.equals = ["h", "w"], pads = [0], dilations = [1] }
)");
OPFUZZ_TEST(pixels, max_pool2d, u8)(auto x, auto y, auto attrs) {
  rely_on(reinterpret_cast<uintptr_t>(y.data()) % 64 == 0);
  const int64_t pixels = x.shape(2) * (x.shape(2) + 1);
  const int64_t channels = x.shape(1);
  for (int64_t i = 0; i < y.size(); ++i) {
    const uint8_t* first = x.data() + i / channels * pixels * x.stride(3) + i % channels;
    double most = attrs.min;
    for (int64_t p = 0; p < pixels; ++p) most = std::max<double>(most, first[p * x.stride(3)]);
    y.data()[i] = static_cast<uint8_t>(std::min<double>(most, attrs.max));
  }
};

OPFUZZ_DECLARE(ignores_clamp, max_pool2d, R"(
  clamp = true
  attributes = { kernel_shape = [1], strides = [1], pads = [0] }
)");
OPFUZZ_TEST(ignores_clamp, max_pool2d, u8)(auto x, auto y, auto) {
  std::copy_n(x.data(), y.size(), y.data());
};

OPFUZZ_DECLARE(in_place, add_sum, R"(
  accumulates = "total"
  max_rank = 1
  attributes = { squares = [0], scale = [1] }
)");
OPFUZZ_TEST(in_place, add_sum, u8 - i32)(auto x, auto, auto y, auto) {
  *y.data() = static_cast<int32_t>(
      std::accumulate(x.data(), x.data() + x.size(), static_cast<uint32_t>(*y.data())));
};

OPFUZZ_DECLARE(one_scale, requantize, R"(
  inputs = { y_scale.same_as = "x_scale", y_zero_point.same_as = "x_zero_point" }
)");
OPFUZZ_TEST(one_scale, requantize, i8)(auto x, auto, auto, auto, auto, auto y, auto) {
  std::copy_n(x.data(), y.size(), y.data());
};

OPFUZZ_DECLARE(per_tensor, qlinear_gemm, R"(
  multiplier = [0.001, 0.5]
  inputs.x_scale.rank = 0
  inputs.w.order = "column_major"
  inputs.w_scale.rank = 0
  inputs.w_zero_point.rank = 0
  inputs.bias.present = false
)");
OPFUZZ_TEST(per_tensor, qlinear_gemm, i8)(auto x, auto x_scale, auto x_zero, auto w, auto w_scale,
                                          auto w_zero, auto y_scale, auto y_zero, auto, auto y,
                                          auto) {
  const float multiplier = x_scale() * w_scale() / y_scale();
  rely_on(multiplier >= 0.001F && multiplier <= 0.5F);
  const int64_t n = y.shape(1);
  for (int64_t i = 0; i < y.size(); ++i) {
    int64_t total = 0;
    for (int64_t k = 0; k < x.shape(1); ++k)
      total += (x(i / n, k) - x_zero()) * (w.data()[k * n + i % n] - w_zero());
    const float level = std::nearbyint(static_cast<float>(total) * multiplier);
    y[i] = static_cast<int8_t>(std::clamp(level + static_cast<float>(y_zero()), -128.0F, 127.0F));
  }
};

namespace {

/// Copies whole tiles, and so may pass the end.
void pack(const float* from, int64_t count, int64_t tile, float* to) {
  for (int64_t i = 0; i < (count + tile - 1) / tile * tile; ++i) to[i] = i < count ? from[i] : 0;
}

/// How many elements a row sets aside for its packed copy.
using Room = int64_t (*)(int64_t count);

const std::vector<opfuzz::TableKernel<Room>> kPackers{
    {"roomy", [](int64_t count) { return (count + 23) / 24 * 24; }, {{"last", 24}}},
    {"tight", [](int64_t count) { return count; }, {{"last", 24}}},
    {"absent", nullptr, {}, [] { return false; }},
};

}  // namespace

OPFUZZ_TEST_TABLE(packs, neg, kPackers, f32)(auto& row, auto x, auto y) {
  auto* packed = opfuzz::guarded<float>(row.function(x.size()));
  pack(x.data(), x.size(), row.tile("last"), packed);
  for (int64_t i = 0; i < y.size(); ++i) y[i] = -packed[i];
};
