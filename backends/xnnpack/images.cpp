#include "operator.h"

namespace xnnpack {
namespace {

/// An image with its channels last, which is the only order that `nhwc` operators have. It is the
/// operand's own memory where the two orders agree, and otherwise a copy.
template <class T>
class ChannelsLast {
 public:
  explicit ChannelsLast(const opfuzz::Tensor<T>& image) : view_(image.transpose({0, 2, 3, 1})) {
    if (image.shape(1) == 1 || image.shape(2) * image.shape(3) == 1) return;
    copy_.reserve(view_.size() + XNN_EXTRA_BYTES);
    for (const opfuzz::Index& i : view_.indices()) copy_.push_back(view_[i]);
    copy_.resize(copy_.size() + XNN_EXTRA_BYTES);
  }
  T* data() { return copy_.empty() ? view_.data() : copy_.data(); }
  void write_back() {
    if (copy_.empty()) return;
    const T* next = copy_.data();
    for (const opfuzz::Index& i : view_.indices()) view_[i] = *next++;
  }

 private:
  opfuzz::Tensor<T> view_;
  std::vector<std::remove_const_t<T>> copy_;
};

void run_nhwc(xnn_operator_t op, auto setup, auto x, auto y, auto... sizes) {
  ChannelsLast in(x);
  ChannelsLast out(y);
  run(op, setup, x.shape(0), x.shape(2), x.shape(3), sizes..., in.data(), out.data());
  out.write_back();
}

xnn_operator_t create_convolution(auto create_operator, auto x, auto weight, auto bias,
                                  const auto& attrs) {
  return create_window(create_operator, weight.shape().range(2, 4), attrs, attrs.dilations[0],
                       attrs.dilations[1], attrs.group, weight.shape(1),
                       weight.shape(0) / attrs.group, x.shape(1), weight.shape(0),
                       ChannelsLast(weight).data(), bias.data(), attrs.min, attrs.max);
}

#define XNNPACK_WEIGHTS XNNPACK_CLAMPS "inputs = { weight.constant = true, bias.constant = true }\n"

OPFUZZ_DECLARE(nhwc, conv2d, XNNPACK_WEIGHTS);
OPFUZZ_TEST(nhwc, conv2d, f32, f16)(auto x, auto weight, auto bias, auto y, auto attrs) {
  run_nhwc(
      create_convolution(XNNPACK_FLOAT(y, xnn_create_convolution2d_nhwc), x, weight, bias, attrs),
      XNNPACK_FLOAT(y, xnn_setup_convolution2d_nhwc), x, y);
};

// Channels first, XNNPACK has a sparse 1x1 convolution and some depthwise ones.
void run_nchw(auto x, auto weight, auto bias, auto y, const auto& attrs) {
  run(create_convolution(xnn_create_convolution2d_nchw_f32, x, weight, bias, attrs),
      xnn_setup_convolution2d_nchw_f32, x.shape(0), x.shape(2), x.shape(3), x.data(), y.data());
}

OPFUZZ_DECLARE(nchw_sparse, conv2d, XNNPACK_WEIGHTS R"(
dims = { kh = [1], kw = [1], group = [1] }
attributes = { strides = [1], dilations = [1], pads = [0] })");
OPFUZZ_TEST(nchw_sparse, conv2d, f32)(auto x, auto weight, auto bias, auto y, auto attrs) {
  run_nchw(x, weight, bias, y, attrs);
};

OPFUZZ_DECLARE(nchw_depthwise, conv2d, XNNPACK_WEIGHTS R"(
dims = { kh = [3], kw = [3], c = [1], m = [1], group.min = 2 }
attributes = { strides = [[1, 1], [2, 2]], dilations = [1], pads = [1] })");
OPFUZZ_TEST(nchw_depthwise, conv2d, f32)(auto x, auto weight, auto bias, auto y, auto attrs) {
  run_nchw(x, weight, bias, y, attrs);
};

OPFUZZ_DECLARE(nhwc, conv_transpose2d,
               XNNPACK_LIMITS "inputs = { weight.constant = true, bias.constant = true }");
OPFUZZ_TEST(nhwc, conv_transpose2d, f32, f16)(auto x, auto weight, auto bias, auto y, auto attrs) {
  const int64_t c = x.shape(1) / attrs.group;
  const int64_t m = weight.shape(1);
  const opfuzz::Shape taps = weight.shape().range(2, 4);
  // For each group, its filters are [m, kh, kw, c].
  std::vector<typename decltype(y)::value_type> filters;
  for (const opfuzz::Index& i : opfuzz::indices({attrs.group, m, taps[0], taps[1], c}))
    filters.push_back(weight(i[0] * c + i[4], i[1], i[2], i[3]));
  run_nhwc(create_window(XNNPACK_FLOAT(y, xnn_create_deconvolution2d_nhwc), taps, attrs,
                         attrs.dilations[0], attrs.dilations[1], attrs.group, c, m, x.shape(1),
                         y.shape(1), filters.data(), bias.data(), kNoMin, kNoMax),
           XNNPACK_FLOAT(y, xnn_setup_deconvolution2d_nhwc), x, y, attrs.output_padding[0],
           attrs.output_padding[1]);
};

OPFUZZ_DECLARE(nhwc, resize, XNNPACK_LIMITS R"(
attributes.mode = ["linear"]
attributes.coordinate_transformation_mode = ["half_pixel", "asymmetric", "align_corners"])");
OPFUZZ_TEST(nhwc, resize, f32, f16)(auto x, auto y, auto attrs) {
  const std::string_view mode = attrs.coordinate_transformation_mode;
  uint32_t flags = mode == "asymmetric" ? XNN_FLAG_TENSORFLOW_LEGACY_MODE : kNoFlags;
  if (mode == "align_corners") flags = XNN_FLAG_ALIGN_CORNERS;
  const int64_t channels = x.shape(1);
  run_nhwc(create(XNNPACK_FLOAT(y, xnn_create_resize_bilinear2d_nhwc), channels, channels, channels,
                  flags),
           XNNPACK_FLOAT(y, xnn_setup_resize_bilinear2d_nhwc), x, y, y.shape(2), y.shape(3));
};

void run_max_pool(auto create_operator, auto setup, auto x, auto y, const auto& attrs) {
  const int64_t channels = x.shape(1);
  run_nhwc(create_window(create_operator, attrs.kernel_shape, attrs, attrs.dilations[0],
                         attrs.dilations[1], channels, channels, channels, attrs.min, attrs.max),
           setup, x, y);
}

OPFUZZ_DECLARE(nhwc, max_pool2d,
               XNNPACK_CLAMPS "attributes = { ceil_mode = [false], dilations = [1] }");
OPFUZZ_TEST(nhwc, max_pool2d, f32, f16)(auto x, auto y, auto attrs) {
  run_max_pool(XNNPACK_FLOAT_PAIR(y, max_pooling2d_nhwc), x, y, attrs);
};
OPFUZZ_TEST(nhwc, max_pool2d, i8)(auto x, auto y, auto attrs) {
  run_max_pool(XNNPACK_PAIR(max_pooling2d_nhwc_s8), x, y, attrs);
};
OPFUZZ_TEST(nhwc, max_pool2d, u8)(auto x, auto y, auto attrs) {
  run_max_pool(XNNPACK_PAIR(max_pooling2d_nhwc_u8), x, y, attrs);
};

// Dilation takes another path through the library. As a kernel of its own, a fault there does not
// end the search of the usual one.
OPFUZZ_DECLARE(dilated, max_pool2d, XNNPACK_LIMITS "attributes.ceil_mode = [false]");
OPFUZZ_TEST(dilated, max_pool2d, f32)(auto x, auto y, auto attrs) {
  run_max_pool(XNNPACK_PAIR(max_pooling2d_nhwc_f32), x, y, attrs);
};

OPFUZZ_DECLARE(nhwc, avg_pool2d,
               XNNPACK_CLAMPS "attributes = { ceil_mode = [false], count_include_pad = [false] }");
OPFUZZ_TEST(nhwc, avg_pool2d, f32)(auto x, auto y, auto attrs) {
  const int64_t channels = x.shape(1);
  run_nhwc(create_window(xnn_create_average_pooling2d_nhwc_f32, attrs.kernel_shape, attrs, channels,
                         channels, channels, attrs.min, attrs.max),
           xnn_setup_average_pooling2d_nhwc_f32, x, y);
};

OPFUZZ_DECLARE(nhwc, depth_to_space, XNNPACK_LIMITS R"(
dims.blocksize = { min = 2 }
attributes.mode = ["DCR"])");
OPFUZZ_TEST(nhwc, depth_to_space, f32)(auto x, auto y, auto attrs) {
  run_nhwc(create(xnn_create_depth_to_space_nhwc_x32, y.shape(1), x.shape(1), y.shape(1),
                  attrs.blocksize, kNoFlags),
           xnn_setup_depth_to_space_nhwc_x32, x, y);
};

}  // namespace
}  // namespace xnnpack
