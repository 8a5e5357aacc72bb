#include "generators/reshaping.h"

#include <opfuzz/core/encoding.h>

#include <algorithm>
#include <utility>

#include "generators/case.h"
#include "model/validation.h"

namespace opfuzz {
namespace {

/// An input's shape with each product split into its factors, and which of those are `variable`.
struct Factored {
  Factored(const Binding& binding, size_t input, Variable variable) {
    for (const Binding::Axis& axis : binding.input_axes(input)) {
      if (axis.omitted || axis.collapsed) continue;
      if (axis.term->multiplier != 1) shape.push_back(axis.term->multiplier);
      for (const int dimension : axis.term->dimensions) {
        if (binding.variable(axis, dimension) == variable) axes.push_back(shape.rank());
        shape.push_back(binding[binding.variable(axis, dimension)]);
      }
    }
  }
  Shape shape;
  Dims axes;
};

/// Carries an operand's layout over to a new shape.
void refit(Operand& operand, const Shape& old_shape, const Arrangement& arrangement) {
  constexpr int64_t kFarGap = int64_t{1} << 24;
  const Shape& shape = operand.shape;
  if (shape == old_shape) return;
  const bool was_plain = operand.strides == arrangement.plain_strides(old_shape);
  Shape from = old_shape;
  StrideRecipe recipe(from, operand.strides);
  // Strides do not say where an axis of extent 1 lies, but a declared order does.
  if (arrangement.order.kind != AxisOrder::Kind::row_major && arrangement.layouts != Layouts::any &&
      !was_plain) {
    const Dims order = arrangement.order.at_rank(from.rank());
    const StrideRecipe in_order(from.permuted(order), operand.strides.permuted(order));
    recipe.order = order.permuted(in_order.order);
    for (int level = 0; level < order.rank(); ++level)
      recipe.axes[order[level]] = in_order.axes[level];
  }
  for (int axis = 0; from.rank() > shape.rank(); ++axis) {
    if (axis < shape.rank() && (from[axis] != 1 || shape[axis] == 1)) continue;
    recipe = recipe.without_axis(axis);
    from = from.without(axis--);
  }
  for (int axis = 0; axis < from.rank(); ++axis) {
    // What matters about a far stride is how far its axis reaches.
    int64_t& gap = recipe.axes[axis].gap;
    if (gap > kFarGap && shape[axis] > 1) gap = (gap + 4096) * (from[axis] - 1) / (shape[axis] - 1);
  }
  const bool is_carried = !was_plain && from.rank() == shape.rank();
  if (is_carried) operand.strides = recipe.strides_for(shape);
  if (!is_carried || !arrangement.fits(shape, operand.strides))
    operand.strides = arrangement.plain_strides(shape);
}

void adopt(const Target& target, Call& call, const Binding& binding) {
  std::vector<Shape> old_shapes;
  for (const Operand& input : call.inputs) old_shapes.push_back(input.shape);
  apply_binding(target, binding, call);
  for (size_t i = 0; i < binding.forms.size(); ++i) {
    if (call.inputs[i].present) refit(call.inputs[i], old_shapes[i], target.arrangement(call, i));
  }
}

/// The shape and the ranges count values, and along the last axis must take whole blocks.
Elements cropped(const Elements& values, Shape shape, int64_t axis, std::vector<Range> kept,
                 int64_t extent) {
  if (axis == shape.rank() - 1 && is_block(values.dtype())) {
    const auto in_bytes = [&](int64_t& count) { count = stored_shape(values.dtype(), {count})[0]; };
    for (Range& range : kept) {
      in_bytes(range.begin);
      in_bytes(range.end);
    }
    in_bytes(extent);
  }
  shape = stored_shape(values.dtype(), shape);
  const Shape smaller = shape.with(axis, extent);
  const Strides from = dense_strides(shape);
  const Strides to = dense_strides(smaller);
  Elements result(values.dtype(), smaller.product());
  int64_t done = 0;
  for (const auto [begin, end] : kept) {
    if (result.size() == 0) break;
    copy_strided(values.dtype(), shape.with(axis, end - begin), values.at(begin * from[axis]), from,
                 result.at(done * to[axis]), to);
    done += end - begin;
  }
  return result;
}

/// Gives an input of a new size a run of its old values, which ends at `last` if that is given.
void refill(Operand& input, int64_t last) {
  const Elements old = std::move(input.values);
  input.values.reset(input.dtype, input.size());
  if (old.size() == 0) return input.values.fill_bits(encode(input.dtype, 1));
  const bool has_last = last >= 0 && old.size() != input.size() && !is_block(input.dtype);
  int64_t from = has_last ? last % old.size() : old.size() - 1;
  for (int64_t to = input.size() - 1; to >= 0; --to, from = (from == 0 ? old.size() : from) - 1)
    input.values.set_bits(to, old.bits(from));
}

/// What a crop kept of one variable.
struct Cut {
  int64_t before = -1;
  int64_t after = -1;
  std::vector<Range> kept{{0, 0}};
};

/// Gives a backward pass's saved outputs and their gradients the formula's shapes. No pattern ties
/// their axes to the variables, so an axis follows a cut if its extent changes with it.
void fit_later_inputs(const Target& target, const Formula& formula, Call& call,
                      const Cut& cut = {}) {
  call.inputs.resize(formula.own_inputs + formula.later_inputs.size(),
                     dense_operand(call.inputs.back().dtype, {}));
  for (size_t i = formula.own_inputs; i < call.inputs.size(); ++i) {
    Operand& input = call.inputs[i];
    const Shape old_shape = input.shape;
    const Shape& wanted = formula.later_inputs[i - formula.own_inputs];
    for (int axis = 0; axis < wanted.rank() && wanted.rank() == old_shape.rank(); ++axis) {
      const int64_t extent = wanted[axis];
      if (extent >= old_shape[axis] || input.values.size() != input.size()) continue;
      const bool is_cut = old_shape[axis] == cut.before && extent == cut.after;
      const int64_t first =
          std::min(old_shape[axis] - extent,
                   cut.kept[0].begin * old_shape[axis] / std::max<int64_t>(cut.before, 1));
      input.values =
          cropped(input.values, input.shape, axis,
                  is_cut ? cut.kept : std::vector<Range>{{first, first + extent}}, extent);
      input.shape[axis] = extent;
    }
    input.shape = wanted;
    if (input.values.size() != input.size()) refill(input, -1);
    refit(input, old_shape, target.arrangement(call, i));
  }
}

int64_t renumbered(int64_t axis, int removed, int rank) {
  const int at = normalize_axis(axis, rank);
  require(at != removed, "the axis is in use");
  return axis < 0 ? axis + (at < removed ? 1 : 0) : axis - (at > removed ? 1 : 0);
}

void drop_axis_from_attributes(const Signature& signature, Call& call, int removed) {
  const int rank = call.inputs[0].shape.rank();
  int listed = -1;
  if (const int axes = signature.find_attribute(AttributeKind::axes); axes >= 0) {
    const Dims& list = call.attributes[axes].ints;
    for (int i = 0; i < list.rank(); ++i)
      listed = normalize_axis(list[i], rank) == removed ? i : listed;
  }
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeKind kind = signature.attributes[i].kind;
    Dims& ints = call.attributes[i].ints;
    if (kind == AttributeKind::permutation)
      ints = ints.without(std::ranges::find(ints, removed) - ints.begin());
    if (listed >= 0 && (kind == AttributeKind::axes || kind == AttributeKind::per_listed_axis))
      ints = ints.without(listed);
    if (kind == AttributeKind::per_axis) {
      for (int repeat = ints.rank() / rank - 1; repeat >= 0; --repeat)
        ints = ints.without(repeat * rank + removed);
    }
    if (kind == AttributeKind::axis || kind == AttributeKind::axes ||
        kind == AttributeKind::permutation) {
      for (int64_t& axis : ints) axis = renumbered(axis, removed, rank);
    }
  }
}

void follow_derivations(const Target& target, Call& call) {
  if (!target.derives()) return;
  Binding binding(target.op->signature, call);
  Binding wanted = binding;
  target.derive_dimensions(wanted);
  for (const Variable variable : binding.variables()) {
    if (wanted[variable] >= binding[variable]) continue;
    crop(target, call, variable, {{0, wanted[variable]}});
    binding[variable] = wanted[variable];
  }
  if (binding.extents != wanted.extents) rebind(target, call, wanted);
  target.derive_attributes(wanted, call.attributes);
  validate_inputs(*target.op, call);
}

}  // namespace

void crop(const Target& target, Call& call, Variable variable, std::initializer_list<Range> kept) {
  Binding binding(target.op->signature, call);
  require(variable.member < binding.extents[variable.dimension].rank(), "there is no such axis");
  int64_t extent = 0;
  for (const auto [begin, end] : kept) {
    require(begin >= 0 && begin <= end && end <= binding[variable],
            "the range is outside the axis");
    extent += end - begin;
  }
  for (size_t i = 0; i < binding.forms.size(); ++i) {
    Factored factored(binding, i, variable);
    for (const int64_t axis : factored.axes) {
      call.inputs[i].values = cropped(call.inputs[i].values, factored.shape, axis, kept, extent);
      factored.shape[axis] = extent;
    }
  }
  const Cut cut{std::exchange(binding[variable], extent), extent, kept};
  adopt(target, call, binding);
  if (target.op->forward == nullptr) return;
  Formula formula;
  try {
    target.op->build(formula, call, target.numerics);
  } catch (const InvalidCase&) {
    return;  // An attribute or an index may yet be changed to suit.
  }
  fit_later_inputs(target, formula, call, cut);
}

void remove_axis(const Target& target, Call& call, Variable variable) {
  const Signature& signature = target.op->signature;
  Binding binding(signature, call);
  require(variable.member < binding.extents[variable.dimension].rank() && binding[variable] == 1,
          "there is no such unit axis");
  int position = 0;
  for (const Binding::Axis& axis : binding.input_axes(0)) {
    if (axis.omitted) continue;
    if (signature.is_pack(*axis.term) &&
        binding.variable(axis, axis.term->dimensions[0]) == variable) {
      drop_axis_from_attributes(signature, call, position);
    }
    ++position;
  }
  binding.remove(variable);
  adopt(target, call, binding);
}

void rebind(const Target& target, Call& call, const Binding& binding,
            const std::vector<int64_t>& last_positions) {
  adopt(target, call, binding);
  for (size_t i = 0; i < binding.forms.size(); ++i)
    refill(call.inputs[i], i < last_positions.size() ? last_positions[i] : -1);
}

void refit_call(const Target& target, Call& call) {
  validate_inputs(*target.op, call);
  follow_derivations(target, call);
  copy_shared_values(target, call);
  Formula formula;
  target.op->build(formula, call, target.numerics);
  fit_later_inputs(target, formula, call);
  call.outputs.resize(formula.outputs.size(), dense_operand(call.outputs.back().dtype, {}));
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const Shape old_shape = std::exchange(call.outputs[i].shape, formula.outputs[i].shape);
    refit(call.outputs[i], old_shape, target.arrangement(call, call.inputs.size() + i));
  }
  if (target.limits.accumulates >= 0) call.outputs[0].alias = target.limits.accumulates;
}

std::optional<int64_t> coordinate_of(const Binding& binding, size_t input, int64_t position,
                                     Variable variable) {
  const Factored factored(binding, input, variable);
  if (factored.axes.empty()) return std::nullopt;
  return unravel(position, factored.shape)[factored.axes[0]];
}

}  // namespace opfuzz
