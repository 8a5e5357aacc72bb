// Quantized products and averages. Each operator gets the operands' own memory and pixel strides.

#include "operator.h"

namespace xnnpack {
namespace {

#define XNNPACK_PITCHED XNNPACK_CLAMPS "layouts = 'pitched'\n"
#define XNNPACK_PIXELS XNNPACK_PITCHED "order = 'channels_last'\n"

#define XNNPACK_PACKED \
  "inputs.w = { constant = true, layouts = 'dense' }\ninputs.bias.constant = true\n"
/// With one scale, XNNPACK asserts that the multiplier is at least 2^-32.
#define XNNPACK_ONE_SCALE XNNPACK_PACKED XNNPACK_MULTIPLIER(2.33e-10) "inputs.w_scale.rank = 0\n"
#define XNNPACK_CHANNEL_SCALES XNNPACK_PACKED "inputs.w_scale = { rank = 1, constant = true }\n"
#define XNNPACK_SYMMETRIC "inputs.w_zero_point.values = [0, 0]\n"

/// Calls `run_with` on what an operator takes to describe its weights' levels.
void with_weight_parameters(auto scale, auto zero_point, auto run_with) {
  if constexpr (std::is_signed_v<typename decltype(zero_point)::value_type>) {
    run_with(scale());
  } else {
    run_with(zero_point(), scale());
  }
}

void fully_connected(auto x, auto x_scale, auto x_zero, auto w, auto w_scale, auto w_zero,
                     auto y_scale, auto y_zero, auto bias, auto y, auto attrs) {
  const Rows in(x);
  const Rows out(y);
  with_weight_parameters(w_scale, w_zero, [&](auto... of_weights) {
    run(create(XNNPACK_BYTE(y, xnn_create_fully_connected_nc), in.width, out.width, in.stride,
               out.stride, x_zero(), x_scale(), of_weights..., w.data(), bias.data(), y_zero(),
               y_scale(), attrs.min, attrs.max, kNoFlags),
        XNNPACK_BYTE(y, xnn_setup_fully_connected_nc), in.count, x.data(), y.data());
  });
}

#define XNNPACK_FULLY_CONNECTED XNNPACK_PITCHED XNNPACK_ONE_SCALE "inputs.x_scale.rank = 0\n"

OPFUZZ_DECLARE(qs8, qlinear_gemm, XNNPACK_FULLY_CONNECTED XNNPACK_SYMMETRIC);
OPFUZZ_TEST(qs8, qlinear_gemm, i8)(auto... operands) { fully_connected(operands...); };

OPFUZZ_DECLARE(qu8, qlinear_gemm, XNNPACK_FULLY_CONNECTED);
OPFUZZ_TEST(qu8, qlinear_gemm, u8)(auto... operands) { fully_connected(operands...); };

int64_t pixel_stride(auto image) { return Rows(image.transpose({0, 2, 3, 1})).stride; }

void run_image(xnn_operator_t op, auto setup, auto x, auto y) {
  run(op, setup, x.shape(0), x.shape(2), x.shape(3), x.data(), y.data());
}

/// qc8 has a scale for each output channel.
template <bool HasChannelScales>
void convolution(auto x, auto x_scale, auto x_zero, auto w, auto w_scale, auto w_zero, auto y_scale,
                 auto y_zero, auto bias, auto y, auto attrs) {
  const auto run_with = [&](auto create_operator, auto setup, auto... of_weights) {
    run_image(create_window(create_operator, w.shape().range(2, 4), attrs, attrs.dilations[0],
                            attrs.dilations[1], attrs.group, w.shape(1), w.shape(0) / attrs.group,
                            pixel_stride(x), pixel_stride(y), x_zero(), x_scale(), of_weights...,
                            w.data(), bias.data(), y_zero(), y_scale(), attrs.min, attrs.max),
              setup, x, y);
  };
  if constexpr (HasChannelScales) {
    run_with(XNNPACK_PAIR(convolution2d_nhwc_qc8), w_scale.data());
  } else {
    with_weight_parameters(w_scale, w_zero, [&](auto... of_weights) {
      run_with(XNNPACK_BYTE_PAIR(y, convolution2d_nhwc), of_weights...);
    });
  }
}

/// Depthwise convolutions have microkernels of their own, for up to 25 taps.
#define XNNPACK_DEPTHWISE "dims = { c = [1], m = [1], group.min = 2, kh.max = 5, kw.max = 5 }\n"

#define XNNPACK_CONVOLUTION(suite, type, has_channel_scales, declaration) \
  OPFUZZ_DECLARE(suite, qlinear_conv2d, XNNPACK_PIXELS declaration);      \
  OPFUZZ_TEST(suite, qlinear_conv2d, type)(auto... operands) {            \
    convolution<has_channel_scales>(operands...);                         \
  }

XNNPACK_CONVOLUTION(qs8, i8, false, XNNPACK_ONE_SCALE XNNPACK_SYMMETRIC);
XNNPACK_CONVOLUTION(qc8, i8, true, XNNPACK_CHANNEL_SCALES XNNPACK_SYMMETRIC);
XNNPACK_CONVOLUTION(qu8, u8, false, XNNPACK_ONE_SCALE);
XNNPACK_CONVOLUTION(qs8_depthwise, i8, false,
                    XNNPACK_ONE_SCALE XNNPACK_SYMMETRIC XNNPACK_DEPTHWISE);
XNNPACK_CONVOLUTION(qc8_depthwise, i8, true,
                    XNNPACK_CHANNEL_SCALES XNNPACK_SYMMETRIC XNNPACK_DEPTHWISE);
XNNPACK_CONVOLUTION(qu8_depthwise, u8, false, XNNPACK_ONE_SCALE XNNPACK_DEPTHWISE);

void average_pool(auto x, auto x_scale, auto x_zero, auto y_scale, auto y_zero, auto y,
                  auto attrs) {
  run_image(create_window(xnn_create_average_pooling2d_nhwc_qu8, attrs.kernel_shape, attrs,
                          x.shape(1), pixel_stride(x), pixel_stride(y), x_zero(), x_scale(),
                          y_zero(), y_scale(), attrs.min, attrs.max),
            xnn_setup_average_pooling2d_nhwc_qu8, x, y);
}

#define XNNPACK_AVERAGE              \
  XNNPACK_PIXELS XNNPACK_MULTIPLIER( \
      0.00390625) "attributes.ceil_mode = [false]\nattributes.count_include_pad = [true]\n"

OPFUZZ_DECLARE(nhwc, qlinear_avg_pool2d, XNNPACK_AVERAGE);
OPFUZZ_TEST(nhwc, qlinear_avg_pool2d, u8)(auto x, auto x_scale, auto x_zero, auto y_scale,
                                          auto y_zero, auto y, auto attrs) {
  const auto is_spanned = [&](int axis) {
    return x.shape(2 + axis) + attrs.pads[axis] + attrs.pads[2 + axis] == attrs.kernel_shape[axis];
  };
  if (is_spanned(0) && is_spanned(1))
    opfuzz::decline("one window over the whole image is another kernel");
  average_pool(x, x_scale, x_zero, y_scale, y_zero, y, attrs);
};

// One window over the whole image runs as a global pool, which rounds in another way.
OPFUZZ_DECLARE(whole_image, qlinear_avg_pool2d, XNNPACK_AVERAGE R"(
attributes.pads = [[0, 1, 0, 1]]
attributes.kernel_shape.equals = ["h", "w + 2"]
numerics.requantize = "float")");
OPFUZZ_TEST(whole_image, qlinear_avg_pool2d, u8)(auto... operands) { average_pool(operands...); };

OPFUZZ_DECLARE(nwc, qlinear_mean,
               XNNPACK_PITCHED XNNPACK_MULTIPLIER(
                   0.00390625) "min_rank = 3\nmax_rank = 3\nattributes.axes = [[1]]");
OPFUZZ_TEST(nwc, qlinear_mean, i8, u8)(auto x, auto x_scale, auto x_zero, auto y_scale, auto y_zero,
                                       auto y, auto attrs) {
  run(create(XNNPACK_BYTE(y, xnn_create_global_average_pooling_nwc), x.shape(2), Rows(x).stride,
             Rows(y).stride, x_zero(), x_scale(), y_zero(), y_scale(), attrs.min, attrs.max,
             kNoFlags),
      XNNPACK_BYTE(y, xnn_setup_global_average_pooling_nwc), x.shape(0), x.shape(1), x.data(),
      y.data());
};

}  // namespace
}  // namespace xnnpack
