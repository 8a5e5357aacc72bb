// Quantized averages. A quantized maximum is max_pool2d on the levels.

#include <opfuzz/operators/windows.h>

#include <algorithm>

#include "operators/quantized/qlinear.h"

namespace opfuzz {
namespace {

/// The mean of centred levels over `axes`, which are dropped, in steps of y_scale.
Value requantized_mean(const Value& terms, const Dims& axes, const Scale& counts,
                       const Value& x_scale, const Value& y_scale, const Value& y_point) {
  int64_t length = 1;
  for (const int64_t axis : axes) length *= terms.shape(axis);
  Totals totals{cast(DType::i64, squeeze(sum(terms, axes), axes)),
                255 * static_cast<double>(length)};
  // A kernel that dequantizes first adds floats, and each addition may round all of the terms.
  if (!is_fixed_point(terms))
    totals.cancelled = cast(DType::i64, length * squeeze(sum(abs(terms), axes), axes));
  return requantized(totals, {x_scale}, {y_scale, counts}, y_point);
}

/// Runtimes mostly keep the input's scale and zero point, and then ties are common.
void fit_to_mean(Choices& choices, Call& call) {
  if (call.inputs[4].dtype == call.inputs[2].dtype && choices.percent(40)) {
    call.inputs[3].values = call.inputs[1].values;
    call.inputs[4].values = call.inputs[2].values;
    return;
  }
  const Moments x(call, 0);
  fit_result_scale(choices, call, 3, x.mean * x.scale, std::max(x.deviation / 2, 16.0) * x.scale);
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(
    qlinear_avg_pool2d,
    "x[n, c, h, w], x_scale[]: f32, x_zero_point[], y_scale[]: f32, y_zero_point[]: to -> y",
    (Ints, kernel_shape, list(2, 1, draw_kernel)), (Ints, strides, list(2, 1, draw_stride)),
    (Ints, pads, list(4, 0, pads_that_fit(-1, 2))), (Flag, ceil_mode, flag()),
    (Flag, count_include_pad, flag()), (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "avg_pool2d, requantized; the padding is x's zero point";
  take_images(op);
  take_quantized(op);
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    const Slides sliding = slides(x, attrs.kernel_shape, attrs, {1, 1}, attrs.ceil_mode);
    const Value terms = pooling_windows(centred(x, x_scale, x_point), sliding, 0);
    const Value counts = window_counts(x.formula(), sliding, attrs.count_include_pad);
    return saturated(requantized_mean(terms, {4, 5}, counts, x_scale, y_scale, parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = fit_to_mean;
}

OPFUZZ_OPERATOR(
    qlinear_mean,
    "x[dims...], x_scale[]: f32, x_zero_point[], y_scale[]: f32, y_zero_point[]: to -> y",
    (Ints, axes, axes()), (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary =
      "The mean over axes, which are dropped, requantized; a global average pool has the axes 2 "
      "and 3";
  op.dimension("dims").min = 1;
  take_quantized(op);
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    require(!attrs.axes.empty(), "there are no axes");
    double count = 1;
    for (const int64_t axis : attrs.axes) count *= static_cast<double>(x.shape(axis));
    return saturated(requantized_mean(centred(x, x_scale, x_point), attrs.axes,
                                      Scale::constant(count), x_scale, y_scale, parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = fit_to_mean;
}
