#include "model/manifest_limits.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>

#include <numeric>

#include "model/attribute_field.h"
#include "model/derivation.h"
#include "model/manifest_layouts.h"

namespace opfuzz {
namespace {

/// The value of `equals`, if the field is a table that has it.
std::optional<Field> find_equals(const Field& field) {
  if (!field.json().is_object()) return std::nullopt;
  for (const auto& [key, value] : field.members()) {
    if (folded(key) != "equals") continue;
    if (field.json().size() > 1) field.fail("'equals' leaves nothing for other keys to limit");
    return value;
  }
  return std::nullopt;
}

Derivation read_derivation(const Field& field, const Signature& signature, std::vector<int>& used) {
  const std::string text =
      field.json().is_number() ? fmt::format("{:f}", field.real()) : field.text();
  return field.blame([&] { return parse_derivation(text, signature, used); });
}

std::vector<std::string> dimension_names(const Signature& signature) {
  std::vector<std::string> names;
  for (const Dimension& dimension : signature.dimensions) names.push_back(dimension.name);
  return names;
}

/// A table of `min`, `max`, `multiple_of` and `one_of`, or just the allowed values.
void read_extent_limit(const Field& field, ExtentLimit& limit) {
  const int64_t least = limit.min;
  const auto read_allowed = [&](const Field& list) {
    for (const Field& item : list.items())
      limit.one_of.push_back(item.json().is_boolean() ? (item.flag() ? 1 : 0)
                                                      : item.integer(least, limit.max));
    if (limit.one_of.empty()) list.fail("the list allows no value");
  };
  if (!field.json().is_object()) return read_allowed(field);
  const Table table(field, {"min", "max", "multiple_of", "one_of"});
  if (const auto allowed = table.find("one_of")) read_allowed(*allowed);
  if (const auto min = table.find("min")) limit.min = min->integer(least, limit.max);
  if (const auto max = table.find("max")) limit.max = std::min(limit.max, max->integer(limit.min));
  if (const auto step = table.find("multiple_of"))
    limit.multiple_of = std::lcm(limit.multiple_of, step->integer(1, kMaxCaseElements));
}

void read_dimensions(const Field& field, const Signature& signature, Limits& limits) {
  std::vector<std::string> names = dimension_names(signature);
  names.emplace_back("last");
  std::vector<int> used;
  const Table table(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Field> entry = table.find(names[i]);
    if (!entry) continue;
    if (const std::optional<Field> equals = find_equals(*entry)) {
      if (i == limits.dimensions.size() || signature.dimensions[i].is_pack ||
          signature.dimensions[i].is_own)
        equals->fail("only a dimension that is one named axis can follow others");
      limits.derived_dimensions.emplace_back(i, read_derivation(*equals, signature, used));
      continue;
    }
    ExtentLimit& limit = i < limits.dimensions.size() ? limits.dimensions[i] : limits.last;
    read_extent_limit(*entry, limit);
    if (limit.nearest(1) < 0) entry->fail("no extent meets these limits");
  }
  for (const auto& [dimension, derivation] : limits.derived_dimensions) {
    if (std::ranges::count(used, dimension) > 0)
      table[names[dimension]].fail("it follows other dimensions, so none can follow it");
  }
}

void read_tiles(const Field& field, const Signature& signature, Limits& limits) {
  constexpr int64_t kLargestTile = 4096;
  std::vector<std::string> names = dimension_names(signature);
  const std::vector<Term>& terms = signature.inputs[0].terms;
  if (!terms.empty() && !terms.back().dimensions.empty()) names.emplace_back("last");
  const Table table(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Field> tile = table.find(names[i]);
    if (tile)
      limits.tiles.emplace_back(
          i < signature.dimensions.size() ? i : terms.back().dimensions.back(),
          tile->integer(1, kLargestTile));
  }
}

void read_derived_attribute(const Field& equals, const Signature& signature,
                            const AttributeSpec& spec, AttributeLimit& limit) {
  if (!spec.draw || spec.kind == AttributeKind::text)
    equals.fail("this attribute cannot follow the shapes");
  std::vector<int> used;
  for (const Field& entry :
       is_list(spec.kind) ? equals.items(Dims::kCapacity) : std::vector{equals})
    limit.equals.push_back(read_derivation(entry, signature, used));
  if (spec.kind == AttributeKind::list && spec.repeats > 0 &&
      std::ssize(limit.equals) != spec.repeats)
    equals.fail(fmt::format("expected a list of {}", spec.repeats));
}

void read_attribute_limit(const Field& field, const AttributeSpec& spec, AttributeLimit& limit) {
  if (is_real(spec.kind) && field.json().is_object()) {
    const Table table(field, {"min", "max"});
    if (const auto min = table.find("min")) limit.min_real = min->real();
    if (const auto max = table.find("max")) limit.max_real = max->real();
    if (!(limit.min_real <= limit.max_real)) field.fail("min is above max");
    return;
  }
  const bool whole_lists = is_list(spec.kind) && field.json().is_array() && !field.json().empty() &&
                           field.json()[0].is_array();
  if (!whole_lists && !is_real(spec.kind) && spec.kind != AttributeKind::text) {
    return read_extent_limit(field, limit.entries);
  }
  for (const Field& item : field.items()) {
    limit.one_of.push_back(read_attribute(item, spec));
    // The kernel takes such an attribute as a float, and the formula must see the same number.
    double& real = limit.one_of.back().real;
    if (spec.kind == AttributeKind::real) real = static_cast<float>(real);
  }
  if (limit.one_of.empty()) field.fail("the list allows no value");
}

std::optional<ValueLimit> read_value_limit(const Field& field) {
  if (field.json().is_string()) {
    return field.word({"any", "finite"}) == 0 ? std::nullopt : std::optional(ValueLimit{});
  }
  ValueLimit limit;
  if (field.json().is_object()) {
    const Table table(field, {"min", "max"});
    if (const auto min = table.find("min")) limit.low = min->real();
    if (const auto max = table.find("max")) limit.high = max->real();
  } else {
    const std::vector<Field> ends = field.items(2);
    if (ends.size() != 2) field.fail(R"(expected "finite", "any" or [low, high])");
    limit = {ends[0].real(), ends[1].real()};
  }
  if (!(limit.low <= limit.high)) field.fail("the range is empty");
  return limit;
}

std::vector<std::string> names_of(const std::vector<OperandSpec>& operands) {
  std::vector<std::string> names;
  for (const OperandSpec& operand : operands) names.emplace_back(operand.text.name);
  return names;
}

DType read_input_type(const Field& field, const Signature& signature, size_t input) {
  if (input == 0 || signature.inputs[input].text.fixed_type)
    field.fail("this input's type comes from 'dtypes' or from the operator");
  return field.dtype();
}

/// What OPFUZZ_TEST writes, since `inputs` may be an inline table of the user's, which TOML closes.
void read_input_types(const Field& field, const Signature& signature, Limits& limits) {
  const std::vector<std::string> names = names_of(signature.inputs);
  const Table table(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    if (const auto dtype = table.find(names[i]))
      limits.inputs[i].dtype = read_input_type(*dtype, signature, i);
  }
}

void read_inputs(const Field& field, Target& target) {
  const Signature& signature = target.op->signature;
  Limits& limits = target.limits;
  const std::vector<std::string> names = names_of(signature.inputs);
  const Table inputs(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Field> entry = inputs.find(names[i]);
    if (!entry) continue;
    const Table table(*entry, {"dtype", "values", "constant", "present", "rank", "same_as",
                               "layouts", "order", "alignment", "gradient"});
    if (const size_t shared = signature.input_index(i); shared != i)
      entry->fail(fmt::format("it shares what is declared for '{}'", names[shared]));
    const OperandText& text = signature.inputs[i].text;
    InputLimit& limit = limits.inputs[i];
    if (const auto dtype = table.find("dtype")) limit.dtype = read_input_type(*dtype, signature, i);
    limit.layout = read_layout(table);
    if (limit.layout.order && is_packed(target.input_dtype(i)))
      table["order"].fail("a packed type is always row-major");
    if (const auto rank = table.find("rank"))
      limit.rank = static_cast<int>(rank->integer(0, kMaxRank));
    if (const auto other = table.find("same_as"))
      limit.same_as = static_cast<int>(other->word(names));
    if (const auto values = table.find("values")) {
      if (is_block(target.input_dtype(i))) values->fail("blocks hold any values");
      limit.values = read_value_limit(*values);
    }
    if (const auto gradient = table.find("gradient")) {
      if (target.op->forward == nullptr || i >= signature.patterned || !text.has_gradient())
        gradient->fail("it is for an input of a backward pass that has a gradient");
      limit.gradient = gradient->flag();
    }
    if (const auto constant = table.find("constant")) limit.constant = constant->flag();
    if (const auto present = table.find("present")) {
      if (!text.optional) present->fail("this input is not optional");
      limit.present = present->flag();
    }
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const int other = limits.inputs[i].same_as;
    if (other >= 0 &&
        (limits.inputs[other].same_as >= 0 || target.input_dtype(other) != target.input_dtype(i)))
      inputs[names[i]].fail(
          "'same_as' must name an input of the same type, with values of its own");
  }
}

void read_outputs(const Field& field, const Signature& signature, Limits& limits) {
  const std::vector<std::string> names = names_of(signature.outputs);
  const Table outputs(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    if (const auto entry = outputs.find(names[i]))
      limits.outputs[i] = read_layout(Table(*entry, {"layouts", "order", "alignment"}));
  }
}

void read_accumulator(const Field& field, Target& target) {
  const auto input = static_cast<int>(field.word(names_of(target.op->signature.inputs)));
  InputLimit& limit = target.limits.inputs[input];
  if (target.input_dtype(input) != target.output_dtype(0) || limit.constant)
    field.fail("the input must have the output's type, and cannot be constant");
  target.limits.accumulates = input;
  limit.present = true;
  // They are one piece of memory.
  LayoutLimit& output = target.limits.outputs[0];
  if (limit.layout.layouts || limit.layout.order || limit.layout.alignment)
    field.fail("the input has the output's layout, so declare that under `outputs`");
  limit.layout = output;
}

}  // namespace

std::vector<std::string> limit_keys() {
  return {"layouts",
          "in_place",
          "over_read_bytes",
          "min_rank",
          "max_rank",
          "empty",
          "broadcast",
          "alignment",
          "max_offset",
          "dims",
          "attributes",
          "values",
          "inputs",
          "negative_strides",
          "order",
          "outputs",
          "clamp",
          "accumulates",
          "tiles",
          "multiplier",
          "types"};
}

void read_limits(const Table& kernel, Target& target) {
  const Signature& signature = target.op->signature;
  Limits& limits = target.limits;
  const LayoutLimit layout = read_layout(kernel);
  limits.layouts = layout.layouts.value_or(limits.layouts);
  limits.order = layout.order.value_or(limits.order);
  limits.alignment = layout.alignment.value_or(limits.alignment);
  if (const auto clamp = kernel.find("clamp")) {
    limits.clamp = clamp->flag();
    if (limits.clamp && signature.find_attribute(AttributeKind::lower_bound) < 0)
      clamp->fail(fmt::format("{} has no fused clamp", target.op->name));
  }
  if (const auto negative = kernel.find("negative_strides"))
    limits.negative_strides = negative->flag();
  if (const auto in_place = kernel.find("in_place")) limits.in_place = in_place->flag();
  if (const auto empty = kernel.find("empty")) limits.empty = empty->flag();
  if (const auto broadcast = kernel.find("broadcast")) limits.broadcast = broadcast->flag();
  if (const auto bytes = kernel.find("over_read_bytes"))
    limits.over_read_bytes = bytes->integer(0, kMaxShiftBytes);
  if (const auto offset = kernel.find("max_offset"))
    limits.max_offset = offset->integer(INT32_MAX / 2);
  if (const auto rank = kernel.find("min_rank"))
    limits.min_rank = static_cast<int>(rank->integer(0, kMaxRank));
  if (const auto rank = kernel.find("max_rank")) {
    limits.max_rank = static_cast<int>(std::min<int64_t>(rank->integer(limits.min_rank), kMaxRank));
  }
  if (const auto range = kernel.find("multiplier")) {
    if (!target.op->requantizes())
      range->fail(fmt::format("{} does not requantize", target.op->name));
    const std::optional<ValueLimit> given = read_value_limit(*range);
    if (!given || !(given->low > 0 && given->high >= 2 * given->low))
      range->fail("expected [low, high], above 0 and at least a factor of 2 apart");
    limits.multiplier = *given;
  }
  if (const auto types = kernel.find("types")) read_input_types(*types, signature, limits);
  if (const auto tiles = kernel.find("tiles")) read_tiles(*tiles, signature, limits);
  if (const auto dims = kernel.find("dims")) read_dimensions(*dims, signature, limits);
  if (const auto attributes = kernel.find("attributes")) {
    const Table table(*attributes, signature.attribute_names());
    for (size_t i = 0; i < signature.attributes.size(); ++i) {
      const AttributeSpec& spec = signature.attributes[i];
      const std::optional<Field> entry = table.find(spec.name);
      if (!entry) continue;
      if (is_bound(spec.kind) && !limits.clamp)
        entry->fail("it is a bound of the fused clamp, so declare clamp = true");
      if (const std::optional<Field> equals = find_equals(*entry)) {
        read_derived_attribute(*equals, signature, spec, limits.attributes[i]);
      } else {
        read_attribute_limit(*entry, spec, limits.attributes[i]);
      }
    }
  }
  if (const auto values = kernel.find("values")) {
    for (size_t i = 0; i < signature.inputs.size(); ++i) {
      // Masks, and integers beside the data, which are indices, are not what the limit is about.
      const std::optional<DType> fixed = signature.inputs[i].text.fixed_type;
      const bool is_data = !fixed || is_float(*fixed) || (i == 0 && fixed != DType::boolean);
      // Scales and zero points have limits of their own, if any.
      const bool is_parameter = target.op->hints[i].part > Part::levels;
      if (is_data && !is_parameter && !is_block(target.input_dtype(i)))
        limits.inputs[i].values = read_value_limit(*values);
    }
  }
  if (const auto inputs = kernel.find("inputs")) read_inputs(*inputs, target);
  if (const auto outputs = kernel.find("outputs")) read_outputs(*outputs, signature, limits);
  if (const auto input = kernel.find("accumulates")) read_accumulator(*input, target);
  kernel["dtypes"].blame([&] {
    target.keep_blocks_whole();
    return true;
  });
}

}  // namespace opfuzz
