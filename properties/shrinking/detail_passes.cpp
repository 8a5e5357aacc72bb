// The passes that leave the inputs' shapes alone.

#include <algorithm>
#include <cmath>

#include "properties/shrinking/complexity.h"
#include "properties/shrinking/passes.h"

namespace opfuzz::shrink {
namespace {

void make_plain(const Target& target, Call& call, size_t slot) {
  Operand& operand = call.at(slot);
  if (!operand.present) return;
  operand.strides = target.arrangement(call, slot).plain_strides(operand.shape);
  operand.placement = {};
  operand.alias = -1;
}

std::vector<Strides> plainer_strides(const Operand& operand, const Arrangement& arrangement) {
  const Shape& shape = operand.shape;
  std::vector<Strides> options{arrangement.plain_strides(shape)};
  if (operand.strides == options[0]) return {};
  const StrideRecipe recipe(shape, operand.strides);
  const auto vary = [&](const auto& change) {
    StrideRecipe changed = recipe;
    change(changed);
    options.push_back(changed.strides_for(shape));
  };
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    StrideRecipe one_gap(shape.rank());
    one_gap.axes[axis].gap = 1;
    options.push_back(arrangement.strides_by(
        shape, [&](const Shape& in_order) { return one_gap.strides_for(in_order); }));
  }
  vary([&](StrideRecipe& changed) { changed.order = all_axes(shape.rank()); });
  for (int axis = 0; axis < shape.rank(); ++axis) {
    vary([&](StrideRecipe& changed) { changed.axes[axis] = {}; });
    vary([&](StrideRecipe& changed) { changed.axes[axis].reversed = false; });
    vary([&](StrideRecipe& changed) { changed.axes[axis].gap = 0; });
    vary([&](StrideRecipe& changed) { changed.axes[axis].gap /= 2; });
  }
  return options;
}

std::vector<Placement> plainer_placements(const Operand& operand) {
  const auto [guard, distance, byte_offset] = operand.placement;
  const int64_t element = size_of(operand.dtype);
  if (operand.placement == Placement{}) return {};
  return {{},
          {Guard::front, distance, byte_offset},
          {guard, 0, byte_offset},
          {guard, distance, 0},
          {Guard::front, element, 0},
          {guard, element, byte_offset},
          {guard, distance, element}};
}

std::vector<int64_t> simpler_integers(int64_t value, int64_t plain) {
  std::vector<int64_t> options{plain, plain + 1, plain + 2, -1};
  for (int64_t cut = value / 2; cut != 0; cut /= 2) options.push_back(value - cut);
  if (value != INT64_MIN)
    options.insert(options.end(), {-value, value < 0 ? value + 1 : value - 1});
  return options;
}

/// Rounder numbers, and those with an exponent nearer to zero.
std::vector<long double> simpler_numbers(long double value) {
  std::vector<long double> options{0, 1, -1, 2, -value};
  if (std::isnan(value)) options.push_back(NAN);
  if (std::isinf(value)) {
    for (const long double large : {0x1p15L, 0x1p127L, 0x1p1023L})
      options.push_back(std::copysign(large, value));
  }
  if (!std::isfinite(value) || value == 0) return options;
  const int exponent = std::ilogb(value);
  for (int cut = exponent; cut != 0; cut /= 2) options.push_back(std::ldexp(value, -cut));
  for (int bits = 0; bits < 63; bits += 1 + bits / 4) {
    const long double scaled = std::ldexp(value, bits - exponent);
    if (scaled == std::trunc(scaled)) break;
    options.push_back(std::ldexp(std::trunc(scaled), exponent - bits));
    options.push_back(std::ldexp(std::trunc(scaled) + std::copysign(1.0L, value), exponent - bits));
  }
  return options;
}

std::vector<Attribute> simpler_settings(const AttributeSpec& spec, const Attribute& value,
                                        const Call& call) {
  const int rank = call.inputs[0].shape.rank();
  std::vector<Attribute> options = spec.usual;
  if (spec.is_open(value, call.outputs[0].dtype)) return options;
  if (is_bound(spec.kind)) options.push_back(open_bound(spec.kind, call.outputs[0].dtype));
  if (is_real(spec.kind)) {
    for (const long double number : simpler_numbers(value.real))
      options.push_back({.real = static_cast<float>(number)});
  }
  const Dims& ints = value.ints;
  if (spec.kind == AttributeKind::dimension || ints.empty()) return options;
  options.push_back({spec.kind == AttributeKind::permutation
                         ? all_axes(rank)
                         : Dims::filled(ints.rank(), spec.plain)});
  for (int i = 0; i < ints.rank(); ++i) {
    if (spec.kind == AttributeKind::permutation || spec.kind == AttributeKind::axes) {
      for (int j = i + 1; j < ints.rank(); ++j)
        options.push_back({ints.with(i, ints[j]).with(j, ints[i])});
    }
    if (spec.kind == AttributeKind::permutation || ints[i] == spec.plain) continue;
    if (ints[i] < 0) options.push_back({ints.with(i, ints[i] + rank)});
    for (const int64_t entry : simpler_integers(ints[i], spec.plain))
      options.push_back({ints.with(i, entry)});
  }
  for (int i = 0; i < ints.rank() && spec.kind == AttributeKind::list; ++i)
    options.push_back({ints.without(i)});
  return options;
}

void drop_listed_axes(Edits& edits, size_t call) {
  const Signature& signature = edits.target.op->signature;
  const int axes = signature.find_attribute(AttributeKind::axes);
  for (int entry = 0; axes >= 0 && entry < edits.current.calls[call].attributes[axes].ints.rank();
       ++entry) {
    edits.add(call, [&signature, entry](Call& edited) {
      for (size_t i = 0; i < edited.attributes.size(); ++i) {
        const AttributeKind kind = signature.attributes[i].kind;
        Dims& ints = edited.attributes[i].ints;
        if (kind == AttributeKind::axes || kind == AttributeKind::per_listed_axis)
          ints = ints.without(entry);
      }
    });
  }
}

/// Calls `visit(call index, input index, values)` for each input that has values of its own.
template <class Visitor>
void for_each_input(const Edits& edits, const Visitor& visit) {
  for (size_t call = 0; call < edits.current.calls.size(); ++call) {
    const std::vector<Operand>& inputs = edits.current.calls[call].inputs;
    for (size_t i = inputs.size(); i-- > 0;) {
      if (inputs[i].size() > 0 && inputs[i].alias < 0 &&
          !edits.target.op->signature.is_saved(edits.current.calls[call], i))
        visit(call, i, inputs[i].values);
    }
  }
}

/// Wrong indices show only on values that differ.
void fill_with_count(Elements& values) {
  constexpr int64_t kLongestCount = 64;
  for (int64_t i = 0; i < values.size(); ++i)
    values.set(i, static_cast<long double>(i % kLongestCount + 1));
}

void add_fill(Edits& edits, size_t call, size_t input, int64_t begin, int64_t end, uint64_t bits) {
  edits.add(call, [=](Call& edited) {
    for (int64_t i = begin; i < end; ++i) edited.inputs[input].values.set_bits(i, bits);
  });
}

}  // namespace

void plain_layouts(Edits& edits) {
  for (size_t call = 0; call < edits.current.calls.size(); ++call) {
    const Call& current = edits.current.calls[call];
    const size_t count = current.slots();
    edits.add(call, [&target = edits.target, count](Call& edited) {
      for (size_t slot = 0; slot < count; ++slot) make_plain(target, edited, slot);
    });
    edits.add(call, [](Call& edited) { edited.poison = Poison::nan; });
    for (size_t slot = 0; slot < count; ++slot) {
      const Operand& operand = current.at(slot);
      edits.add(call,
                [&target = edits.target, slot](Call& edited) { make_plain(target, edited, slot); });
      edits.add(call, [slot](Call& edited) { edited.at(slot).alias = -1; });
      if (!operand.present) continue;
      for (const Strides& strides :
           plainer_strides(operand, edits.target.arrangement(current, slot))) {
        edits.add(call, [=](Call& edited) { edited.at(slot).strides = strides; });
      }
      for (const Placement& placement : plainer_placements(operand)) {
        edits.add(call, [=](Call& edited) { edited.at(slot).placement = placement; });
      }
    }
  }
}

void simpler_attributes(Edits& edits) {
  const Signature& signature = edits.target.op->signature;
  for (size_t call = 0; call < edits.current.calls.size(); ++call) {
    const Call& current = edits.current.calls[call];
    drop_listed_axes(edits, call);
    for (size_t i = 0; i < current.attributes.size(); ++i) {
      for (const Attribute& value :
           simpler_settings(signature.attributes[i], current.attributes[i], current)) {
        edits.add_here_and_everywhere(call, [=](Call& edited) { edited.attributes[i] = value; });
      }
    }
  }
}

void uniform_values(Edits& edits) {
  for (size_t call = 0; call < edits.current.calls.size(); ++call) {
    // A zero in one input can leave only a NaN in another to show the failure.
    edits.add(call, [](Call& edited) {
      for (Operand& input : edited.inputs) {
        if (is_float(input.dtype)) fill_with_count(input.values);
      }
    });
  }
  for_each_input(edits, [&](size_t call, size_t input, const Elements& values) {
    const DType dtype = values.dtype();
    const int64_t size = values.size();
    add_fill(edits, call, input, 0, size, encode(dtype, 1));
    add_fill(edits, call, input, 0, size, encode(dtype, 0));
    edits.add(call, [=](Call& edited) { fill_with_count(edited.inputs[input].values); });
    const int64_t suspect = edits.suspects(call)[input];
    for (const int rest : {0, 1}) {
      if (suspect < 0 || size == 1) break;
      edits.add(call, [=, kept = values.bits(suspect)](Call& edited) {
        edited.inputs[input].values.fill_bits(encode(dtype, rest));
        edited.inputs[input].values.set_bits(suspect, kept);
      });
    }
  });
}

void simpler_values(Edits& edits) {
  constexpr int64_t kMostRuns = 24;
  constexpr int64_t kMostSingles = 12;
  for_each_input(edits, [&](size_t call, size_t input, const Elements& values) {
    const DType dtype = values.dtype();
    // In most blocks, these bytes are levels of 0.
    const uint64_t one = is_block(dtype) ? 0x88 : encode(dtype, 1);
    std::vector<int64_t> busy;
    for (int64_t i = 0; i < values.size(); ++i) {
      if (values.bits(i) != 0 && values.bits(i) != one) busy.push_back(i);
    }
    const auto count = std::ssize(busy);
    for (int64_t length = (count + 1) / 2; length > 0 && count / length <= kMostRuns; length /= 2) {
      for (int64_t first = 0; first < count; first += length) {
        const int64_t end = busy[std::min(first + length, count) - 1] + 1;
        add_fill(edits, call, input, busy[first], end, 0);
        add_fill(edits, call, input, busy[first], end, one);
      }
    }
    for (const int64_t position : count <= kMostSingles ? busy : std::vector<int64_t>{}) {
      for (const long double number : simpler_numbers(values.value(position))) {
        add_fill(edits, call, input, position, position + 1, encode(dtype, number));
      }
    }
  });
}

}  // namespace opfuzz::shrink
