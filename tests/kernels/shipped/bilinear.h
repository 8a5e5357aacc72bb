#pragma once

// An operator that samples an image between its pixels, and a kernel that uses another form.

#include <opfuzz/gtest.h>
#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(bilinear, "x[planes, h, w] -> y", (Real, down, real({0.5F, 0.25F}, 0.01F, 1)),
                (Real, across, real({0.5F, 0.75F}, 0.01F, 1))) {
  op.dimension("h").min = op.dimension("w").min = 2;
  op.formula([](const Value& x, const auto& attrs) {
    const auto blend = [](const Value& image, int64_t axis, double t) {
      require(t >= 0 && t <= 1, "a shift is not within one pixel");
      const int64_t extent = image.shape(axis);
      const Value a = slice(image, axis, slice_range(extent, 0, extent - 1, 1));
      const Value b = slice(image, axis, slice_range(extent, 1, extent, 1));
      return (1 - t) * a + t * b;
    };
    return blend(blend(x, 2, attrs.across), 1, attrs.down);
  });
}

namespace shipped {

inline void bilinear_by_differences(const opfuzz::Tensor<const float>& x,
                                    const opfuzz::Tensor<float>& y, double down, double across) {
  const auto blend = [](float a, float b, double t) { return a + static_cast<float>(t) * (b - a); };
  float* out = y.data();
  for (int64_t plane = 0; plane < y.shape(0); ++plane) {
    for (int64_t i = 0; i < y.shape(1); ++i) {
      const float* top = &x(plane, i, 0);
      const float* bottom = &x(plane, i + 1, 0);
      for (int64_t j = 0; j < y.shape(2); ++j) {
        *out++ =
            blend(blend(top[j], top[j + 1], across), blend(bottom[j], bottom[j + 1], across), down);
      }
    }
  }
}

}  // namespace shipped
