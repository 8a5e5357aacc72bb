// Products of quantized tensors.

#include <opfuzz/operators/windows.h>

#include "operators/quantized/qlinear.h"

OPFUZZ_OPERATOR(qlinear_matmul,
                "a[~batch..., m, k], a_scale[m?]: f32, a_zero_point[m?], "
                "b[~batch..., k, n]: weights, b_scale[n?]: f32, b_zero_point[n?]: weights, "
                "y_scale[]: f32, y_zero_point[]: to -> y[batch..., m, n]",
                (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary =
      "ONNX's QLinearMatMul, with scales for each tensor, or each row of a and column of b";
  take_quantized(op);
  op.formula([](const Value& a, const Value& a_scale, const Value& a_point, const Value& b,
                const Value& b_scale, const Value& b_point, const Value& y_scale,
                const Value& y_point, const auto& attrs) {
    const Shape rows{a_scale.size(), 1};
    const Value products =
        matmul(centred(a, a_scale, a_point, rows), centred(b, b_scale, b_point, b_scale.shape()));
    return saturated(requantized(with_bias(products, a.shape(-1), {}, {}),
                                 {{a_scale, rows}, b_scale}, {y_scale}, parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    fit_to_products(choices, call, call.inputs[0].shape[-1]);
  };
}

OPFUZZ_OPERATOR(qlinear_gemm,
                "x[m, k], x_scale[m?]: f32, x_zero_point[m?], "
                "w[n, k]: weights, w_scale[n?]: f32, w_zero_point[n?]: weights, "
                "y_scale[]: f32, y_zero_point[]: to, bias[n]?: i32 -> y[m, n]",
                (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary =
      "A fully connected layer: x times the transpose of w, plus a bias in units of both scales";
  take_quantized(op);
  op.weight_types = kBytes | kNibbles;
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& w,
                const Value& w_scale, const Value& w_point, const Value& y_scale,
                const Value& y_point, const Value& bias, const auto& attrs) {
    const Shape rows{x_scale.size(), 1};
    const Value products = contract(centred(x, x_scale, x_point, rows),
                                    centred(w, w_scale, w_point, {w_scale.size(), 1}));
    const Totals totals = with_bias(products, x.shape(1), bias, bias.shape());
    return saturated(requantized(totals, {{x_scale, rows}, w_scale}, {y_scale}, parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    fit_to_products(choices, call, call.inputs[0].shape[1]);
  };
}

OPFUZZ_OPERATOR(
    qlinear_conv2d,
    "x[n, group*c, h, w], x_scale[]: f32, x_zero_point[], "
    "w[group*m, c, kh, kw]: weights, w_scale[group*m?]: f32, w_zero_point[group*m?]: weights, "
    "y_scale[]: f32, y_zero_point[]: to, bias[group*m]?: i32 -> y[n, group*m, h, w]",
    (Int, group, dimension()), (Ints, strides, list(2, 1, draw_stride)),
    (Ints, dilations, list(2, 1, draw_dilation)), (Ints, pads, list(4, 0, pads_that_fit(2, 3))),
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "ONNX's QLinearConv; the padding is x's zero point";
  take_images_and_filters(op);
  take_quantized(op);
  op.formula([](const Value& x, const Value& x_scale, const Value& x_point, const Value& w,
                const Value& w_scale, const Value& w_point, const Value& y_scale,
                const Value& y_point, const Value& bias, const auto& attrs) {
    const Value products = convolved(
        centred(x, x_scale, x_point), centred(w, w_scale, w_point, {w_scale.size(), 1, 1, 1}), {},
        slides(x, w.shape().range(2, 4), attrs, attrs.dilations, false), attrs.group);
    const Totals totals =
        with_bias(products, w.shape().range(1, 4).product(), bias, {w.shape(0), 1, 1});
    return saturated(requantized(totals, {x_scale, {w_scale, {w_scale.size(), 1, 1}}}, {y_scale},
                                 parameter(y_point)),
                     attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    fit_to_products(choices, call, call.inputs[3].shape.range(1, 4).product());
  };
}
