// Layers whose weights are rows, as quantized formats keep them.

#include <opfuzz/operators/building_blocks.h>

#include <cmath>

#include "operators/quantized/quantized_weights.h"

namespace opfuzz {
namespace {

/// [rows, groups * group], times a factor [rows, groups] for each group.
Value scaled_by_group(const Value& x, const Value& factors, int64_t group) {
  const Shape groups{x.shape(0), x.shape(1) / group};
  return reshape(
      reshape(x, groups + Shape{group}) * reshape(broadcast_to(factors, groups), groups + Shape{1}),
      x.shape());
}

/// Kernels multiply the scales together, or a sum by each in turn, and nothing may leave the range.
void require_moderate(const Value& scale) {
  const Elements& values = scale.operand().values;
  for (int64_t i = 0; i < values.size(); ++i) {
    const long double size = std::fabs(values.value(i));
    require(size == 0 || (size >= 0x1p-40 && size <= 0x1p40),
            "a scale is not 0, or from 2^-40 to 2^40 in magnitude");
  }
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(linear, "x[m, k], weight[n, k]: weights, bias[n]?: to -> y[m, n]",
                (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "x times the transpose of weight, plus bias; the weights may be blocks";
  op.weight_types = kFloats | kFloat8s | kBlockTypes;
  op.quantizes_activations = true;
  op.formula([](const Value& x, const Value& weight, const Value& bias, const auto& attrs) {
    const bool has_blocks = !x.formula().decoded_inputs.empty();
    return clamped(has_blocks ? quantized_product(x, weights_in_blocks(weight), bias)
                              : contract_then_add(x, weight, bias),
                   attrs.min, attrs.max);
  });
}

OPFUZZ_OPERATOR(quantized_linear,
                "x[m, blocks*block], weight[n, blocks*block]: weights, scale[n, blocks], "
                "zero_point[n, blocks]?: weights, "
                "bias[n]?: to -> y[m, n]",
                (Int, block, dimension()), (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary =
      "linear, on (weight - zero_point) * scale; with no zero_point, an unsigned type has its "
      "middle";
  op.types = {DType::f32, DType::f16, DType::bf16};
  op.weight_types = kBytes | kNibbles;
  op.differentiate = nullptr;
  op.quantizes_activations = true;
  // Kernels sum a group of bytes in 32 bits.
  op.dimension("block").max = 1 << 15;
  op.hint("weight").part = Part::levels;
  op.hint("scale").part = Part::scale;
  op.hint("zero_point").part = Part::zero_point;
  op.formula([](const Value& x, const Value& weight, const Value& scale, const Value& zero_point,
                const Value& bias, const auto& attrs) {
    require_moderate(scale);
    const DType dtype = weight.operand().dtype;
    const auto count = static_cast<int64_t>(format_of(dtype).max - lowest_of(dtype) + 1);
    const Shape groups{weight.shape(0), scale.shape(1), attrs.block};
    const Value middle = zero_point.present() ? reshape(zero_point, groups.with(2, 1))
                                              : Value(lowest_of(dtype) < 0 ? 0 : count / 2);
    const Value levels =
        reshape(cast(DType::i64, reshape(weight, groups) - middle), weight.shape());
    // A level and its zero point, as unsigned numbers, are each below `count`.
    const GroupedWeights weights{intermediate(scaled_by_group(levels, scale, attrs.block)),
                                 attrs.block, abs(scale) * (2 * count)};
    return clamped(quantized_product(x, weights, bias), attrs.min, attrs.max);
  });
}

OPFUZZ_OPERATOR(
    scaled_matmul,
    "a[m, blocks*block], b[panels*panel, blocks*block]: weights, a_scale[~m, ~blocks]: f32, "
    "b_scale[~panels, ~blocks]: f32, bias[panels*panel]?: to -> y[m, panels*panel]",
    (Int, blocks, dimension()), (Int, block, dimension()), (Int, panel, dimension()),
    (Real, min, lower_bound()), (Real, max, upper_bound())) {
  op.summary = "a times the transpose of b, plus bias, with a scale for each tensor, row or block";
  op.types = op.weight_types = kFloat8s | DTypeSet{DType::f4e2m1, DType::i8, DType::i4};
  op.result_types = {DType::f32, DType::f16, DType::bf16};
  op.hint("a").part = op.hint("b").part = Part::levels;
  op.hint("a_scale").part = op.hint("b_scale").part = Part::scale;
  op.formula([](const Value& a, const Value& b, const Value& a_scale, const Value& b_scale,
                const Value& bias, const auto& attrs) {
    require_moderate(a_scale);
    require_moderate(b_scale);
    require(a.type() == NumberType::real || a.shape(1) < 1 << 17,
            "a sum of bytes could leave 32 bits");
    const Shape tiles{b.shape(0) / attrs.panel, attrs.panel, b.shape(1) / attrs.block};
    const Value of_panels = reshape(broadcast_to(b_scale, tiles.without(1)), tiles.with(1, 1));
    const Value of_rows = reshape(broadcast_to(of_panels, tiles), {b.shape(0), tiles[2]});
    // An integer sum is also rounded as it becomes a float.
    const Value left = allow(scaled_by_group(a, a_scale, attrs.block), {.roundings = 1});
    return clamped(contract_then_add(left, scaled_by_group(b, of_rows, attrs.block), bias),
                   attrs.min, attrs.max);
  });
}
