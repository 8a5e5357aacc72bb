#include <opfuzz/gtest.h>
#include <opfuzz/operators/windows.h>

#include <cmath>

OPFUZZ_OPERATOR(min_pool1d, "x[n, c, w] -> y", (Ints, kernel_shape, list(1, 1, draw_kernel)),
                (Ints, strides, list(1, 1, draw_stride)),
                (Ints, pads, list(2, 0, pads_that_fit(-1, 2)))) {
  take_images(op);
  op.formula([](const Value& x, const auto& attrs) {
    const Slides sliding = slides(x, attrs.kernel_shape, attrs, {1}, false);
    return squeeze(min(pooling_windows(x, sliding, HUGE_VAL), {-1}), {-1});
  });
}

OPFUZZ_TEST(Tour, min_pool1d, f32)(auto x, auto y, auto attrs) {
  for (const opfuzz::Index& i : y.indices()) {
    float least = HUGE_VALF;
    for (int64_t tap = 0; tap < attrs.kernel_shape[0]; ++tap) {
      const int64_t at = i[2] * attrs.strides[0] + tap - attrs.pads[0];
      if (at < 0 || at >= x.shape(2)) continue;
      const float value = x(i[0], i[1], at);
      if (value < least || std::isnan(value)) least = value;
    }
    y[i] = least;
  }
};
