#include <opfuzz/generators/shape.h>

#include <algorithm>

namespace opfuzz {
namespace {

void draw_order(Choices& choices, Dims& order, int movable) {
  Dims head = order.range(0, movable);
  if (movable >= 3 && choices.percent(30)) {
    head = head.without(1) + Dims{1};
  } else {
    choices.shuffle(head);
  }
  order = head + order.range(movable, order.rank());
}

/// Stretches the outermost axis so far that offsets no longer fit 31 or 32 bits. Only the pages
/// that hold elements are ever touched.
void stretch(Choices& choices, Operand& operand, const Arrangement& arrangement,
             int64_t max_offset) {
  constexpr int64_t kMostPages = 16;
  StrideRecipe recipe(operand.shape, operand.strides);
  for (const int64_t axis : recipe.order) {
    const int64_t extent = operand.shape[axis];
    if (extent <= 1 || operand.strides[axis] == 0) continue;
    if (extent > kMostPages) return;
    recipe.axes[axis].gap += (int64_t{1} << choices.pick({31, 32})) / (extent - 1);
    const Strides strides = recipe.strides_for(operand.shape);
    if (arrangement.fits(operand.shape, strides) &&
        span_of(operand.shape, strides).size() <= max_offset) {
      operand.strides = strides;
    }
    return;
  }
}

Placement draw_placement(Choices& choices, const Arrangement& arrangement) {
  const DType dtype = arrangement.dtype;
  Placement placement{.guard = choices.percent(60) ? Guard::back : Guard::front};
  if (choices.percent(25)) placement.distance = size_of(dtype) * choices.log_between(1, 31);
  if (arrangement.alignment == 0 && choices.percent(25)) {
    placement.byte_offset = size_of(dtype) * choices.log_between(1, 63);
  }
  return placement;
}

bool has_free_strides(const Limits& limits) {
  const auto is_free = [](const LayoutLimit& limit) {
    return limit.layouts.value_or(Layouts::dense) != Layouts::dense;
  };
  return limits.layouts != Layouts::dense ||
         std::ranges::any_of(limits.inputs, is_free, &InputLimit::layout) ||
         std::ranges::any_of(limits.outputs, is_free);
}

void draw_aliases(Choices& choices, const Target& target, Call& call) {
  const auto is_free = [&](size_t input) {
    return !target.input_limit(input).constant && !target.op->signature.is_saved(call, input);
  };
  const auto suits_first = [&](size_t slot) {
    const Operand& first = call.inputs[0];
    const Arrangement own = target.arrangement(call, slot);
    // An operand of another shape or type loses its alias later.
    return call.at(slot).shape != first.shape ||
           (own.fits(first.shape, first.strides) &&
            own.alignment <= target.arrangement(call, 0).alignment);
  };
  // Shared values must suit both inputs, which a limit or the operator's own rule may not allow.
  if (call.inputs.size() > 1 && !target.op->adjust_values && choices.percent(4)) {
    const auto second = static_cast<size_t>(choices.between(1, std::ssize(call.inputs) - 1));
    if (is_free(0) && is_free(second) && call.inputs[second].present &&
        !target.input_limit(second).values && target.op->hint_for(second).part <= Part::levels &&
        suits_first(second) && target.limits.accumulates < 0) {
      call.inputs[second].alias = 0;
    }
  }
  if (target.limits.accumulates >= 0) {
    call.outputs[0].alias = target.limits.accumulates;
  } else if (target.limits.in_place && is_free(0) && choices.percent(30) &&
             suits_first(call.inputs.size())) {
    call.outputs[0].alias = 0;
  }
}

}  // namespace

Strides draw_strides(Choices& choices, const Shape& shape, Layouts layouts, bool is_input) {
  const int rank = shape.rank();
  const int movable = layouts == Layouts::any ? rank : rank - 1;
  if (layouts == Layouts::dense || movable <= 0) return dense_strides(shape);
  StrideRecipe recipe(rank);
  const auto some_axis = [&]() -> StrideRecipe::Axis& {
    return recipe.axes[choices.below(movable)];
  };
  const bool only_pads = layouts == Layouts::padded || layouts == Layouts::pitched;
  if (!only_pads && choices.percent(35)) draw_order(choices, recipe.order, movable);
  if (rank >= 2 && choices.percent(only_pads ? 80 : 35)) {
    const int64_t level =
        layouts == Layouts::pitched || choices.percent(60) ? rank - 2 : choices.below(rank - 1);
    recipe.axes[recipe.order[level]].gap = choices.log_between(1, shape.product() > 4096 ? 3 : 17);
  }
  if (layouts == Layouts::pitched) {
    // Outer strides count the gap even where there is only one row.
    return dense_strides(shape.with(-1, shape[-1] + recipe.axes[rank - 2].gap));
  }
  if (only_pads) return recipe.strides_for(shape);
  if (movable == rank && choices.percent(25))
    recipe.axes[recipe.order[-1]].gap = choices.between(1, 2);
  for (int chance = 22; choices.percent(chance); chance = 35) some_axis().reversed = true;
  for (int chance = 12; is_input && choices.percent(chance); chance = 25)
    some_axis().repeated = true;
  for (int axis = 0; axis < movable; ++axis) {
    if (shape[axis] == 1 && choices.percent(25)) {
      recipe.axes[axis].unit_stride = choices.pick({0, 1, -1, 7, 1000003});
    }
  }
  return recipe.strides_for(shape);
}

void draw_memory(Choices& choices, const Target& target, Call& call) {
  constexpr int64_t kMostStretchedElements = 256;
  const Limits& limits = target.limits;
  // Fast paths break too, and they need every operand dense, or every operand alike.
  const bool any_strided = has_free_strides(limits) && choices.percent(65);
  const bool all_alike = any_strided && choices.percent(12);
  const bool may_stretch = any_strided && choices.percent(5);
  const Signature& signature = target.op->signature;
  const Operand& first = call.inputs[0];
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    Operand& operand = call.at(slot);
    if (!operand.present) continue;
    const Arrangement arrangement = target.arrangement(call, slot);
    operand.alias = -1;
    operand.placement = draw_placement(choices, arrangement);
    // The gradient of a sum is one number, which autograd hands on as a broadcast.
    const Strides none = Strides::filled(operand.shape.rank(), 0);
    if (signature.is_incoming(call, slot) && arrangement.fits(operand.shape, none) &&
        choices.percent(12)) {
      operand.strides = none;
      continue;
    }
    if (all_alike && slot > 0 && operand.shape == first.shape &&
        arrangement.fits(first.shape, first.strides)) {
      operand.strides = first.strides;
      continue;
    }
    const bool is_strided = all_alike || (any_strided && choices.percent(65));
    const bool may_repeat = slot < call.inputs.size() && !signature.is_saved(call, slot) &&
                            !all_alike && limits.accumulates != static_cast<int>(slot);
    operand.strides = !is_strided
                          ? arrangement.plain_strides(operand.shape)
                          : arrangement.strides_by(operand.shape, [&](const Shape& shape) {
                              return draw_strides(choices, shape, arrangement.layouts, may_repeat);
                            });
    if (!limits.negative_strides) {
      for (int64_t& stride : operand.strides) stride = std::abs(stride);
    }
    if (span_of(operand.shape, operand.strides).size() > limits.max_offset)
      operand.strides = arrangement.plain_strides(operand.shape);
    if (may_stretch && operand.size() <= kMostStretchedElements && choices.percent(60))
      stretch(choices, operand, arrangement, limits.max_offset);
  }
  draw_aliases(choices, target, call);
  call.poison = choices.percent(35) ? Poison::number : Poison::nan;
}

}  // namespace opfuzz
