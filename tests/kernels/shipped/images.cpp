// Convolution, pooling and interpolation.

#include "bilinear.h"
#include "kernel_limits.h"
#include "pooling.h"
#include "winograd.h"

using namespace shipped;

// Caffe's convolution.
SHIPPED_CONV2D(im2col, f32, im2col<>);

// XNNPACK's indirect convolution.
SHIPPED_CONV2D(indirect, f32, indirect_convolution);

// PyTorch adds the bias to the tensor that cuDNN has written.
OPFUZZ_DECLARE(late_bias, conv2d, R"(numerics.intermediates = "stored")");
SHIPPED_CONV2D(late_bias, f16, im2col<>, as_f16);

// Winograd's convolution with the small tile, F(2 x 2, 3 x 3).
OPFUZZ_DECLARE(winograd_2, conv2d, kWinogradLimits);
OPFUZZ_DECLARE(winograd_2, conv2d, "numerics.cancellation = 32");
SHIPPED_CONV2D(winograd_2, f32, winograd_2);

// ncnn and Arm's Compute Library have the larger tile too.
OPFUZZ_DECLARE(winograd_4, conv2d, kWinogradLimits);
OPFUZZ_DECLARE(winograd_4, conv2d, "numerics.cancellation = 1024");
SHIPPED_CONV2D(winograd_4, f32, winograd_4);

// SciPy's uniform_filter and OpenCV's box filter slide a sum, though in a wider type.
OPFUZZ_DECLARE(running_sums, avg_pool2d, kNoOverflow);
OPFUZZ_DECLARE(running_sums, avg_pool2d, "numerics.cancellation = 16");
SHIPPED_AVG_POOL2D(running_sums, running_sums);

// A summed-area table, as OpenCV's integral() makes for box filters.
OPFUZZ_DECLARE(integral_image, avg_pool2d, kNoOverflow);
OPFUZZ_DECLARE(integral_image, avg_pool2d, "numerics.cancellation = 16");
SHIPPED_AVG_POOL2D(integral_image, integral_image);

// TensorFlow's and XNNPACK's bilinear resizing blend as a + t (b - a).
OPFUZZ_DECLARE(by_differences, bilinear, kNoOverflow);
OPFUZZ_DECLARE(by_differences, bilinear, "numerics.cancellation = 4");
OPFUZZ_TEST(by_differences, bilinear, f32)(auto x, auto y, auto attrs) {
  bilinear_by_differences(x, y, attrs.down, attrs.across);
};
