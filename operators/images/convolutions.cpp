// Convolutions along one and three axes, and the transposed one.

#include <opfuzz/operators/windows.h>

#include <algorithm>

namespace opfuzz {
namespace {

constexpr auto kConvolution = [](const Value& x, const Value& weight, const Value& bias,
                                 const auto& attrs) {
  const Dims kernel = weight.shape().range(2, weight.rank());
  return convolved(x, weight, bias, slides(x, kernel, attrs, attrs.dilations, false), attrs.group);
};

// The attributes of conv_transpose2d, by position.
constexpr int kStrides = 1;
constexpr int kDilations = 2;
constexpr int kPads = 3;

int64_t draw_growth(Choices& choices, const Call& call, int axis) {
  // A stride as long as the kernel has code of its own, since no two windows overlap.
  if (choices.percent(15)) return call.inputs[1].shape[2 + axis];
  return call.inputs[0].size() > 8192 ? choices.pick({1, 2}) : choices.pick({1, 1, 2, 2, 2, 3, 4});
}

int64_t draw_crop(Choices& choices, const Call& call, int entry) {
  const int axis = entry % 2;
  const int64_t overlap =
      (call.inputs[1].shape[2 + axis] - 1) * call.attributes[kDilations].ints[axis];
  const int64_t before = entry < 2 ? 0 : call.attributes[kPads].ints[axis];
  const int64_t spare =
      (call.inputs[0].shape[2 + axis] - 1) * call.attributes[kStrides].ints[axis] + overlap -
      before;
  const int64_t any = choices.between(0, overlap + 2);
  return std::clamp<int64_t>(
      spare, 0, choices.pick<int64_t>({0, overlap / 2, entry < 2 ? any : before, any}));
}

int64_t draw_output_padding(Choices& choices, const Call& call, int axis) {
  const int64_t stride = call.attributes[kStrides].ints[axis];
  const int64_t dilation = call.attributes[kDilations].ints[axis];
  return choices.below(choices.percent(20) ? std::max(stride, dilation) : stride);
}

/// The filters [groups * m, c, kh, kw] of the convolution that gives the same result.
Value turned_round(const Value& weight, int64_t groups) {
  const Shape taps = weight.shape().range(2, 4);
  const int64_t c = weight.shape(0) / groups;
  const int64_t m = weight.shape(1);
  const int64_t count = taps.product();
  const Value turned =
      strided(weight, {groups, m, c, count}, {c * m * count, count, m * count, -1}, count - 1);
  return reshape(turned, Shape{groups * m, c} + taps);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(conv1d,
                "x[n, group*c, w], weight[group*m, c, kw], bias[group*m]? -> y[n, group*m, w]",
                (Int, group, dimension()), (Ints, strides, list(1, 1, draw_stride)),
                (Ints, dilations, list(1, 1, draw_dilation)),
                (Ints, pads, list(2, 0, pads_that_fit(2, 3)))) {
  op.summary = "Cross-correlation along one axis";
  take_images_and_filters(op);
  op.formula(kConvolution);
}

OPFUZZ_OPERATOR(conv3d,
                "x[n, group*c, d, h, w], weight[group*m, c, kd, kh, kw], bias[group*m]? -> y[n, "
                "group*m, d, h, w]",
                (Int, group, dimension()), (Ints, strides, list(3, 1, draw_stride)),
                (Ints, dilations, list(3, 1, draw_dilation)),
                (Ints, pads, list(6, 0, pads_that_fit(2, 3)))) {
  op.summary = "Cross-correlation along three axes; pads are all befores, then all afters";
  take_images_and_filters(op);
  op.formula(kConvolution);
}

OPFUZZ_OPERATOR(
    conv_transpose2d,
    "x[n, group*c, h, w], weight[group*c, m, kh, kw], bias[group*m]? -> y[n, group*m, h, w]",
    (Int, group, dimension()), (Ints, strides, list(2, 1, draw_growth)),
    (Ints, dilations, list(2, 1, draw_dilation)), (Ints, pads, list(4, 0, draw_crop)),
    (Ints, output_padding, list(2, 0, draw_output_padding))) {
  op.summary = "Each pixel adds a scaled filter to the result; pads crop that";
  take_images_and_filters(op);
  op.formula([](const Value& x, const Value& weight, const Value& bias, const auto& attrs) {
    Slides sliding;
    for (int axis = 0; axis < 2; ++axis) {
      require(attrs.output_padding[axis] < std::max(attrs.strides[axis], attrs.dilations[axis]),
              "output_padding is less than neither the stride nor the dilation");
      const int64_t overlap = (weight.shape(2 + axis) - 1) * attrs.dilations[axis];
      sliding.push_back({.extent = x.shape(2 + axis),
                         .kernel = weight.shape(2 + axis),
                         .dilation = attrs.dilations[axis],
                         .before = overlap - attrs.pads[axis],
                         .after = overlap - attrs.pads[2 + axis] + attrs.output_padding[axis],
                         .spread = attrs.strides[axis]});
    }
    return convolved(x, turned_round(weight, attrs.group), bias, sliding, attrs.group);
  });
}
