#include "zoo/plain_cases.h"

#include <algorithm>
#include <cmath>

#include "generators/case.h"
#include "model/validation.h"

namespace zoo {
namespace {

constexpr int64_t kMostRank = 4;
/// Room for an over-read, as the heap leaves.
constexpr int64_t kSlackBytes = 256;

void draw_shapes(const Randomness& random, Binding& binding) {
  const Signature& signature = binding.signature();
  const int64_t packs = std::ranges::count(signature.dimensions, true, &Dimension::is_pack);
  for (size_t i = 0; i < binding.extents.size(); ++i) {
    const Dimension& dimension = signature.dimensions[i];
    const int64_t spare = kMostRank - static_cast<int64_t>(binding.input_axes(0).count);
    if (dimension.is_pack)
      binding.extents[i] = Dims::filled(
          static_cast<int>(random.integer(
              dimension.min_rank,
              std::max<int64_t>(std::min(spare, kMostRank / packs), dimension.min_rank))),
          1);
  }
  // The more axes, the shorter each.
  constexpr std::array<int64_t, 7> kLongest{1, 64, 32, 16, 8, 6, 4};
  const std::vector<Variable> variables = binding.variables();
  for (const Variable variable : variables)
    binding[variable] =
        random.integer(1, std::min(kLongest[std::min(variables.size(), kLongest.size() - 1)],
                                   signature.dimensions[variable.dimension].max));
  const bool broadcasts = random.integer(0, 3) == 3;
  for (size_t i = 0; i < binding.forms.size(); ++i) {
    if (signature.input(i).text.optional) binding.forms[i].present = random.integer(0, 1) == 1;
    const Binding::Axes axes = binding.input_axes(i);
    for (size_t axis = 0; axis < axes.count && broadcasts; ++axis) {
      if (axes.items[axis].term->broadcasts && random.integer(0, 2) == 2)
        binding.forms[i].collapsed |= 1U << axis;
    }
  }
  for (const AttributeSpec& spec : signature.attributes) {
    if (spec.transposes >= 0) binding.forms[spec.transposes].transposed = random.integer(0, 1) == 1;
  }
}

Attribute draw_attribute(const Randomness& random, const Signature& signature, size_t which,
                         const Call& call) {
  const AttributeSpec& spec = signature.attributes[which];
  const Shape& shape = call.inputs[0].shape;
  if (spec.kind == AttributeKind::element)
    return {.real = static_cast<double>(random.integer(0, 2)) * (spec.name == "min" ? -1 : 1)};
  if (!spec.usual.empty()) return spec.usual[random.integer(0, std::ssize(spec.usual) - 1)];
  if (spec.kind == AttributeKind::flag) return {{random.integer(0, 1)}};
  if (spec.kind == AttributeKind::axis) return {{random.integer(-1, shape.rank() - 1)}};
  Dims ints;
  if (spec.kind == AttributeKind::axes) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (random.integer(0, 1) == 1 || (ints.empty() && axis == shape.rank() - 1))
        ints.push_back(axis);
    }
  } else if (spec.kind == AttributeKind::permutation) {
    ints = all_axes(shape.rank());
    for (int axis = 1; axis < shape.rank(); ++axis)
      std::swap(ints[axis], ints[axis - random.integer(0, axis)]);
  } else if (spec.name == "split") {
    const int64_t extent = shape[call.attributes[0].ints[0]];
    const int64_t first = random.integer(1, extent);
    ints = first == extent ? Dims{extent} : Dims{first, extent - first};
  } else if (spec.name == "starts" || spec.name == "ends") {
    for (const int64_t axis : call.attributes[signature.find_attribute(AttributeKind::axes)].ints) {
      const int64_t start = spec.name == "ends" ? call.attributes[0].ints[ints.rank()] : 0;
      ints.push_back(spec.plain + random.integer(start, shape[axis] - 1));
    }
  } else {
    while (ints.rank() < signature.attribute_length(which, call))
      ints.push_back(spec.plain + random.integer(0, 2));
  }
  return {ints};
}

void draw_values(const Randomness& random, const Operator& op, Call& call, size_t which) {
  Operand& input = call.inputs[which];
  const std::string_view name = op.signature.input(which).text.name;
  input.values.reset(input.dtype, input.size());
  if (is_float(input.dtype)) {
    const bool is_scale = name == "scale" && !op.result_types.empty();
    const bool is_positive = is_scale || op.hints[std::min(which, op.hints.size() - 1)].low >= 0;
    int64_t i = 0;
    for (const float value : random.floats(input.size())) {
      const float size = is_scale ? std::min(std::fabs(value), 100.0F) + 0.01F : std::fabs(value);
      input.values.set(i++, is_positive ? size : value);
    }
    return;
  }
  std::pair<int64_t, int64_t> range{-100, 100};
  if (input.dtype == DType::boolean) range = {0, 1};
  if (name == "indices") range = {0, call.inputs[0].shape[call.attributes[0].ints[0]] - 1};
  if (name == "key_lengths" && input.present) range = {1, call.inputs[1].shape[2]};
  for (int64_t i = 0; i < input.size(); ++i)
    input.values.set(i, random.integer(range.first, range.second));
}

Call draw_call(const Target& target, const Randomness& random) {
  const Operator& op = *target.op;
  const Signature& signature = op.signature;
  Binding binding(
      signature,
      signature.inputs.size() + (signature.inputs.back().text.variadic ? random.integer(1, 3) : 0));
  draw_shapes(random, binding);
  Choices related(static_cast<uint64_t>(random.integer(0, 99)));
  if (op.adjust_shapes && binding.input_shape(0).product() > 1 && binding.input_shape(0)[-1] > 1)
    op.adjust_shapes(related, binding);
  Call call{.poison = Poison::number};
  apply_binding(target, binding, call);
  require(!call.inputs[0].shape.empty(), "the test leaves out scalars");
  const int axes = signature.find_attribute(AttributeKind::axes);
  if (axes >= 0) call.attributes[axes] = draw_attribute(random, signature, axes, call);
  for (int i = 0; i < std::ssize(call.attributes); ++i) {
    if (i != axes && signature.attributes[i].draw)
      call.attributes[i] = draw_attribute(random, signature, i, call);
  }
  signature.validate_attributes(call);
  Formula formula;
  op.build(formula, call, target.result_dtype);
  for (size_t i = 0; i < formula.outputs.size(); ++i)
    call.outputs.push_back(dense_operand(target.output_dtype(i), formula.outputs[i].shape));
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    Operand& operand = call.at(slot);
    if (!operand.present) continue;
    operand.strides = dense_strides(operand.shape);
    operand.placement.distance = kSlackBytes;
    if (slot < call.inputs.size()) draw_values(random, op, call, slot);
  }
  return call;
}

}  // namespace

Case plain_case(const Target& target, const Randomness& random) {
  constexpr int kAttempts = 200;
  for (int attempt = 1;; ++attempt) {
    try {
      Case c{target.op->name, {draw_call(target, random)}};
      validate(c);
      return c;
    } catch (const InvalidCase&) {
      if (attempt == kAttempts) throw;
    }
  }
}

}  // namespace zoo
