#include "properties/shrinking/complexity.h"

#include <opfuzz/core/encoding.h>
#include <opfuzz/model/layout.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

int64_t bits_in(int64_t value) {
  return static_cast<int64_t>(
      std::bit_width(value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value)));
}

int64_t layout_cost(const Operand& operand) {
  const Placement& placement = operand.placement;
  int64_t cost = (placement.guard == Guard::back ? 1 : 0) + bits_in(placement.distance) +
                 bits_in(placement.byte_offset) + (operand.alias >= 0 ? 1000 : 0);
  if (!operand.present || are_dense(operand.shape, operand.strides)) return cost;
  const StrideRecipe recipe(operand.shape, operand.strides);
  for (int level = 0; level < recipe.order.rank(); ++level) {
    const StrideRecipe::Axis& axis = recipe.axes[recipe.order[level]];
    cost += 2 * bits_in(axis.gap) + (axis.reversed ? 5 : 0) + (axis.repeated ? 6 : 0) +
            (axis.unit_stride ? 3 : 0) + (recipe.order[level] != level ? 4 : 0);
  }
  return cost + 10;
}

int64_t attribute_cost(const AttributeSpec& spec, const Attribute& value, DType result_dtype) {
  if (is_bound(spec.kind))
    return spec.is_open(value, result_dtype) ? 0 : 1 + value_cost(value.real);
  const int64_t usual = std::ranges::find(spec.usual, value) - spec.usual.begin();
  if (usual < std::ssize(spec.usual)) return usual;
  if (is_real(spec.kind)) return usual + value_cost(value.real);
  int64_t cost = 0;
  for (int i = 0; i < value.ints.rank(); ++i) {
    const int64_t plain = spec.kind == AttributeKind::permutation ? i : spec.plain;
    const int64_t entry = std::clamp(value.ints[i], INT64_MIN / 256, INT64_MAX / 256);
    cost += 1 + std::abs(entry - plain) + (entry < 0 ? 16 : 0);
  }
  return cost;
}

std::array<int64_t, 7> structure_cost(const Operator& op, const Case& c) {
  std::array<int64_t, 7> cost{std::ssize(c.calls)};
  auto& [calls, inputs, outputs, rank, extents, layout, attributes] = cost;
  for (const Call& call : c.calls) {
    inputs += call.input_elements();
    outputs += call.output_elements();
    layout += call.poison == Poison::nan ? 0 : 1;
    for (const auto* operands : {&call.inputs, &call.outputs}) {
      for (const Operand& operand : *operands) {
        rank += operand.present ? operand.shape.rank() + 1 : 0;
        for (const int64_t extent : operand.shape) extents += extent == 0 ? 2 : extent;
        layout += layout_cost(operand);
      }
    }
    for (size_t i = 0; i < call.attributes.size(); ++i) {
      attributes += std::min(
          attribute_cost(op.signature.attributes[i], call.attributes[i], call.outputs[0].dtype),
          INT64_MAX / 4096);
    }
  }
  return cost;
}

/// How much more `a` costs than `b`, where both have as many elements.
int64_t extra_value_cost(const Elements& a, const Elements& b) {
  int64_t extra = 0;
  if (a == b) return extra;
  if (is_block(a.dtype())) return extra_value_cost(decoded(a), decoded(b));
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a.bits(i) != b.bits(i)) extra += value_cost(a.value(i)) - value_cost(b.value(i));
  }
  return extra;
}

}  // namespace

int64_t value_cost(long double value) {
  constexpr int64_t kSpecial = 10000;
  const int64_t sign = std::signbit(value) ? 1 : 0;
  if (!std::isfinite(value)) return kSpecial + (std::isnan(value) ? 2 : 0) + sign;
  if (value == 0) return 2 * sign;
  int exponent = 0;
  const auto significand = static_cast<uint64_t>(std::frexp(std::fabs(value), &exponent) * 0x1p64L);
  return 1 + sign + 2 * std::abs(exponent - 1) + 3 * (63 - std::countr_zero(significand));
}

bool is_simpler(const Operator& op, const Case& a, const Case& b) {
  if (const auto order = structure_cost(op, a) <=> structure_cost(op, b); order != 0)
    return order < 0;
  int64_t extra = 0;
  for (size_t call = 0; call < a.calls.size(); ++call) {
    const std::vector<Operand>& ours = a.calls[call].inputs;
    const std::vector<Operand>& theirs = b.calls[call].inputs;
    if (!std::ranges::equal(ours, theirs, {}, &Operand::size, &Operand::size)) return false;
    for (size_t i = 0; i < ours.size(); ++i) {
      if (!op.signature.is_saved(a.calls[call], i))
        extra += extra_value_cost(ours[i].values, theirs[i].values);
    }
  }
  return extra < 0;
}

}  // namespace opfuzz
