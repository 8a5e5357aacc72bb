// Convolution and pooling.

#include <opfuzz/operators/windows.h>

#include <cmath>

OPFUZZ_OPERATOR(
    conv2d,
    "x[n, group*c, h, w], weight[group*m, c, kh, kw], bias[group*m]? -> y[n, group*m, h, w]",
    (Int, group, dimension()), (Ints, strides, list(2, 1, draw_stride)),
    (Ints, dilations, list(2, 1, draw_dilation)), (Ints, pads, list(4, 0, pads_that_fit(2, 3))),
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "Cross-correlation; pads are top, left, bottom, right";
  op.types = kFloats | DTypeSet{DType::i32, DType::i8, DType::u8};
  take_images_and_filters(op);
  op.formula([](const Value& x, const Value& weight, const Value& bias, const auto& attrs) {
    const Slides sliding = slides(x, weight.shape().range(2, 4), attrs, attrs.dilations, false);
    return clamped(convolved(x, weight, bias, sliding, attrs.group), attrs.min, attrs.max);
  });
}

OPFUZZ_OPERATOR(max_pool2d, "x[n, c, h, w] -> y", (Ints, kernel_shape, list(2, 1, draw_kernel)),
                (Ints, strides, list(2, 1, draw_stride)),
                (Ints, dilations, list(2, 1, draw_dilation)),
                (Ints, pads, list(4, 0, pads_that_fit(2, 3))), (Flag, ceil_mode, flag()),
                (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "Padding is ignored, and NaN wins";
  op.types = kFloats | DTypeSet{DType::i8, DType::u8};
  take_images(op);
  op.formula([](const Value& x, const auto& attrs) {
    const Slides sliding = slides(x, attrs.kernel_shape, attrs, attrs.dilations, attrs.ceil_mode);
    return clamped(squeeze(max(pooling_windows(x, sliding, -HUGE_VAL), {4, 5}), {4, 5}), attrs.min,
                   attrs.max);
  });
}

OPFUZZ_OPERATOR(avg_pool2d, "x[n, c, h, w] -> y", (Ints, kernel_shape, list(2, 1, draw_kernel)),
                (Ints, strides, list(2, 1, draw_stride)),
                (Ints, pads, list(4, 0, pads_that_fit(-1, 2))), (Flag, ceil_mode, flag()),
                (Flag, count_include_pad, flag()), (Real, min, lower_bound()),
                (Real, max, upper_bound())) {
  op.summary = "What ceil_mode adds beyond the padding is never counted";
  take_images(op);
  op.formula([](const Value& x, const auto& attrs) {
    const Slides sliding = slides(x, attrs.kernel_shape, attrs, {1, 1}, attrs.ceil_mode);
    const Value means = squeeze(mean(pooling_windows(x, sliding, 0), {4, 5}), {4, 5});
    // A running sum, or an integral image, has had the whole plane in it.
    if (x.numerics().cancellation > 0) with_magnitude(means, sum(abs(x), {2, 3}));
    const Value counts = window_counts(x.formula(), sliding, attrs.count_include_pad);
    const Value correction = attrs.kernel_shape.product() / counts;
    return clamped(with_scale(means * correction, scale_of(means) * correction), attrs.min,
                   attrs.max);
  });
}
