// Averages of levels.

#include "bench/zoo/quantized/windows.h"
#include "requantizers.h"

using namespace schemes;

OPFUZZ_TEST_TABLE(pool, qlinear_avg_pool2d, kCommonSchemes, u8)(auto& scheme, auto x, auto x_scale,
                                                                auto x_zero, auto y_scale,
                                                                auto y_zero, auto y, auto attrs) {
  for (const Index& i : y.indices()) {
    const PoolWindow window(x, attrs, i);
    const Scales scales{x_scale(), 1, y_scale() * static_cast<float>(window.count)};
    y[i] =
        clamped<u8>(scheme.function(centred_sum(window.levels, x_zero()), scales, y_zero()), attrs);
  }
};

OPFUZZ_TEST(dequantized, qlinear_avg_pool2d, i8)(auto x, auto x_scale, auto x_zero, auto y_scale,
                                                 auto y_zero, auto y, auto attrs) {
  for (const Index& i : y.indices()) {
    const PoolWindow window(x, attrs, i);
    float sum = 0;
    for (const Index& tap : window.levels.indices())
      sum += static_cast<float>(window.levels[tap] - x_zero()) * x_scale();
    y[i] = saturated<i8>(to_even(sum / static_cast<float>(window.count) / y_scale() + y_zero()));
  }
};

// As in TFLite, the result has the input's scale and zero point, so raw levels are averaged.
OPFUZZ_DECLARE(integer_division, qlinear_avg_pool2d, R"(
  numerics.requantize = "float_away"
  attributes.count_include_pad = [false]
  inputs = { y_scale.same_as = "x_scale", y_zero_point.same_as = "x_zero_point" }
)");
OPFUZZ_TEST(integer_division, qlinear_avg_pool2d, i8)(auto x, auto, auto, auto, auto, auto y,
                                                      auto attrs) {
  for (const Index& i : y.indices()) {
    const PoolWindow window(x, attrs, i);
    const int64_t sum = centred_sum(window.levels, 0);
    const int64_t count = std::max<int64_t>(window.count, 1);
    y[i] = saturated<i8>((sum + (sum < 0 ? -count : count) / 2) / count);
  }
};

OPFUZZ_TEST_TABLE(mean, qlinear_mean, kCommonSchemes, i8)(auto& scheme, auto x, auto x_scale,
                                                          auto x_zero, auto y_scale, auto y_zero,
                                                          auto y, auto attrs) {
  for (const Index& i : y.indices()) {
    const auto levels = reduced_levels(x, attrs.axes, i);
    const Scales scales{x_scale(), 1, y_scale() * static_cast<float>(levels.size())};
    y[i] = clamped<i8>(scheme.function(centred_sum(levels, x_zero()), scales, y_zero()), attrs);
  }
};
