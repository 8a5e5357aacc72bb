#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

namespace opfuzz {
namespace {

/// A scale or a zero point, shaped to broadcast along `axis` of x.
Value along_axis(const Value& parameter, const Value& x, int64_t axis) {
  return reshape(parameter, Shape::filled(x.rank(), 1).with(axis, parameter.size()));
}

void require_sound(const Value& scale, const Value& zero_point) {
  require(scale.shape() == zero_point.shape(), "scale and zero_point differ in shape");
  const Elements& scales = scale.operand().values;
  for (int64_t i = 0; i < scales.size(); ++i) {
    require(scales.value(i) > 0 && std::isfinite(scales.value(i)),
            "a scale is not positive and finite");
  }
}

void match_forms(Choices& /*choices*/, Binding& binding) { binding.forms[2] = binding.forms[1]; }

/// Powers of two are frequent, since only they make a quotient exactly halfway for every kernel.
void draw_scales(Choices& choices, Elements& scales) {
  const bool are_powers = choices.percent(45);
  Choices bulk(choices.bits(4));
  for (int64_t i = 0; i < scales.size(); ++i) {
    const double significand = are_powers ? 1 : 1 + bulk.fraction();
    scales.set(i, std::ldexp(significand, static_cast<int>(bulk.between(-8, 1))));
  }
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(quantize, "x[before..., c, after...], scale[c?], zero_point[c?]: to -> y",
                (Int, axis, position())) {
  op.summary =
      "saturate(round(x / scale) + zero_point), with ties to even; per tensor if scale has rank 0";
  op.types = {DType::f32, DType::f16, DType::bf16};
  op.result_types = kBytes | kNibbles;
  op.adjust_shapes = match_forms;
  op.formula([](const Value& x, const Value& scale, const Value& zero_point, const auto& attrs) {
    require_sound(scale, zero_point);
    const Value steps = round(intermediate(lone_quotient(x, along_axis(scale, x, attrs.axis))));
    const DType to = x.result_dtype();
    return clamp(steps + along_axis(zero_point, x, attrs.axis), lowest_of(to), format_of(to).max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    Elements& scales = call.inputs[1].values;
    draw_scales(choices, scales);
    if (!choices.percent(50)) return;
    Operand& x = call.inputs[0];
    const int64_t inner = dense_strides(x.shape)[call.attributes[0].ints[0]];
    Choices bulk(choices.bits(4));
    for (int64_t i = 0; i < x.size(); i += 1 + x.size() / 256) {
      x.values.set(i, scales.value(i / inner % scales.size()) *
                          static_cast<double>(bulk.between(-600, 600)) / 4);
    }
  };
}

OPFUZZ_OPERATOR(dequantize, "x[before..., c, after...], scale[c?]: to, zero_point[c?] -> y",
                (Int, axis, position())) {
  op.summary = "(x - zero_point) * scale; per tensor if scale has rank 0; an i32 zero_point is 0";
  op.types = DTypeSet{DType::i32} | kBytes | kNibbles;
  op.result_types = {DType::f32, DType::f16, DType::bf16};
  op.adjust_shapes = match_forms;
  op.formula([](const Value& x, const Value& scale, const Value& zero_point, const auto& attrs) {
    require_sound(scale, zero_point);
    const Elements& points = zero_point.operand().values;
    for (int64_t i = 0; points.dtype() == DType::i32 && i < points.size(); ++i)
      require(points.bits(i) == 0, "an i32 zero_point is not 0");
    return (x - along_axis(zero_point, x, attrs.axis)) * along_axis(scale, x, attrs.axis);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    draw_scales(choices, call.inputs[1].values);
    if (call.inputs[2].dtype == DType::i32) call.inputs[2].values.fill_bits(0);
  };
}
