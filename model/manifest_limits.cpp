#include "model/manifest_limits.h"

#include "model/attribute_field.h"

namespace opfuzz {
namespace {

constexpr int64_t kPageBytes = 4096;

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
    limit.multiple_of = step->integer(1, kMaxCaseElements);
}

void read_dimensions(const Field& field, const Signature& signature, Limits& limits) {
  std::vector<std::string> names;
  for (const Dimension& dimension : signature.dimensions) names.push_back(dimension.name);
  names.emplace_back("last");
  const Table table(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Field> entry = table.find(names[i]);
    if (!entry) continue;
    ExtentLimit& limit = i < limits.dimensions.size() ? limits.dimensions[i] : limits.last;
    read_extent_limit(*entry, limit);
    if (limit.nearest(1) < 0) entry->fail("no extent meets these limits");
  }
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

void read_inputs(const Field& field, const Signature& signature, Limits& limits) {
  std::vector<std::string> names;
  for (const OperandSpec& input : signature.inputs) names.emplace_back(input.text.name);
  const Table inputs(field, names);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Field> entry = inputs.find(names[i]);
    if (!entry) continue;
    const Table table(*entry, {"dtype", "values", "constant", "present"});
    const OperandText& text = signature.inputs[i].text;
    InputLimit& limit = limits.inputs[i];
    if (const auto dtype = table.find("dtype")) {
      if (i == 0 || text.fixed_type)
        dtype->fail("this input's type comes from 'dtypes' or from the operator");
      limit.dtype = dtype->dtype();
    }
    if (const auto values = table.find("values")) limit.values = read_value_limit(*values);
    if (const auto constant = table.find("constant")) limit.constant = constant->flag();
    if (const auto present = table.find("present")) {
      if (!text.optional) present->fail("this input is not optional");
      limit.present = present->flag();
    }
  }
}

}  // namespace

std::vector<std::string> limit_keys() {
  return {"layouts",    "in_place",  "over_read_bytes", "min_rank",        "max_rank",
          "empty",      "broadcast", "alignment",       "max_offset",      "dims",
          "attributes", "values",    "inputs",          "negative_strides"};
}

void read_limits(const Table& kernel, const Signature& signature, Limits& limits) {
  if (const auto layouts = kernel.find("layouts"))
    limits.layouts =
        static_cast<Layouts>(layouts->word({kLayoutNames.begin(), kLayoutNames.end()}));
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
  if (const auto alignment = kernel.find("alignment")) {
    limits.alignment = alignment->integer(1, kPageBytes);
    if (!std::has_single_bit(static_cast<uint64_t>(limits.alignment)))
      alignment->fail("expected a power of two");
  }
  if (const auto dims = kernel.find("dims")) read_dimensions(*dims, signature, limits);
  if (const auto attributes = kernel.find("attributes")) {
    const Table table(*attributes, signature.attribute_names());
    for (size_t i = 0; i < signature.attributes.size(); ++i) {
      const AttributeSpec& spec = signature.attributes[i];
      if (const auto entry = table.find(spec.name))
        read_attribute_limit(*entry, spec, limits.attributes[i]);
    }
  }
  if (const auto values = kernel.find("values")) {
    for (size_t i = 0; i < signature.inputs.size(); ++i) {
      // Masks, and integers beside the data, which are indices, are not what the limit is about.
      const std::optional<DType> fixed = signature.inputs[i].text.fixed_type;
      const bool is_data = !fixed || is_float(*fixed) || (i == 0 && fixed != DType::boolean);
      if (is_data) limits.inputs[i].values = read_value_limit(*values);
    }
  }
  if (const auto inputs = kernel.find("inputs")) read_inputs(*inputs, signature, limits);
}

}  // namespace opfuzz
