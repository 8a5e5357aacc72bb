#include "generators/coverage.h"

#include <fmt/format.h>

#include <algorithm>

namespace opfuzz {
namespace {

enum Bit : uint8_t {
  rank_0,
  empty = rank_0 + kMaxRank + 1,
  unit_axis,
  past_2_10,
  past_2_15,
  past_2_16,
  resized,
  dense,
  permuted,
  padded,
  stepped,
  negative,
  zero,
  far,
  offset,
  unaligned,
  shared_inputs,
  in_place,
  first_value_class,
  edges = first_value_class + kValueClasses,
  row_patterns,
  first_attribute,
};

constexpr std::array<std::string_view, first_attribute> kNames{
    "rank 0",     "rank 1",      "rank 2",         "rank 3",     "rank 4",        "rank 5",
    "rank 6",     "empty",       "unit axis",      "past 2^10",  "past 2^15",     "past 2^16",
    "resized",    "dense",       "permuted",       "padded",     "stepped",       "negative",
    "zero",       "past 2^31",   "offset",         "unaligned",  "shared inputs", "in place",
    "moderate",   "one sign",    "small integers", "exact sums", "distinct",      "constant",
    "large mean", "narrow band", "whole range",    "tiny",       "huge",          "exact rows",
    "few terms",  "edges",       "row patterns"};

void classify_memory(const Operand& operand, Coverage& coverage) {
  const Placement& placement = operand.placement;
  if (placement.byte_offset != 0) coverage.set(offset);
  if (placement.distance % 16 != 0) coverage.set(unaligned);
  if (are_dense(operand.shape, operand.strides)) {
    coverage.set(dense);
    return;
  }
  const StrideRecipe recipe(operand.shape, operand.strides);
  if (!std::ranges::is_sorted(recipe.order)) coverage.set(permuted);
  for (const int64_t axis : recipe.order) {
    const StrideRecipe::Axis& steps = recipe.axes[axis];
    if (steps.gap > 0) coverage.set(axis == recipe.order[-1] ? stepped : padded);
    if (operand.strides[static_cast<int>(axis)] < 0) coverage.set(negative);
    if (operand.strides[static_cast<int>(axis)] == 0) coverage.set(zero);
  }
  if (span_of(operand.shape, operand.strides).size() > INT32_MAX) coverage.set(far);
}

/// An attribute's classes are its texts, or else these two.
std::array<std::string_view, 2> two_classes(const AttributeSpec& spec) {
  if (spec.kind == AttributeKind::flag) return {"= 0", "= 1"};
  if (spec.kind == AttributeKind::permutation) return {"in order", "out of order"};
  if (is_real(spec.kind)) return {"usual", "unusual"};
  if (spec.min < 0) return {"not negative", "negative"};
  return {"plain", "not plain"};
}

size_t class_count(const AttributeSpec& spec) {
  if (is_bound(spec.kind)) return 0;
  return spec.kind == AttributeKind::text ? spec.usual.size() : 2;
}

size_t class_of(const AttributeSpec& spec, const Attribute& value) {
  const auto usual = static_cast<size_t>(std::ranges::find(spec.usual, value) - spec.usual.begin());
  if (spec.kind == AttributeKind::text) return usual;
  if (spec.kind == AttributeKind::flag) return value.ints[0];
  if (spec.kind == AttributeKind::permutation) return std::ranges::is_sorted(value.ints) ? 0 : 1;
  if (is_real(spec.kind)) return usual < spec.usual.size() ? 0 : 1;
  const auto is_second = [&](int64_t entry) {
    return spec.min < 0 ? entry < 0 : entry != spec.plain;
  };
  return std::ranges::any_of(value.ints, is_second) ? 1 : 0;
}

}  // namespace

std::vector<CoverageClass> coverage_classes(const Operator& op) {
  std::vector<CoverageClass> classes;
  for (size_t bit = 0; bit < first_attribute; ++bit) {
    if (bit == shared_inputs && op.signature.inputs.size() == 1) continue;
    const char* layouts_or_values = bit < first_value_class ? "layouts" : "values";
    classes.push_back({bit, bit < dense ? "shapes" : layouts_or_values, std::string(kNames[bit])});
  }
  size_t bit = first_attribute;
  for (const AttributeSpec& spec : op.signature.attributes) {
    for (size_t i = 0; i < class_count(spec) && bit < Coverage().size(); ++i) {
      const std::string name = spec.kind == AttributeKind::text ? "= " + spec.usual[i].text
                                                                : std::string(two_classes(spec)[i]);
      classes.push_back({bit++, "attributes", fmt::format("{} {}", spec.name, name)});
    }
  }
  return classes;
}

Coverage classify(const Operator& op, const Case& c, const DrawnValues& values) {
  Coverage coverage = Coverage(values.classes) << first_value_class;
  coverage[edges] = values.has_edges;
  coverage[row_patterns] = values.has_row_patterns;
  coverage[resized] = c.calls.size() > 1;
  for (const Call& call : c.calls) {
    const Shape& shape = call.inputs[0].shape;
    coverage.set(rank_0 + shape.rank());
    if (std::ranges::count(shape, 1) > 0) coverage.set(unit_axis);
    for (const auto* operands : {&call.inputs, &call.outputs}) {
      for (const Operand& operand : *operands) {
        if (!operand.present) continue;
        const int64_t size = operand.size();
        if (size == 0) coverage.set(empty);
        if (size > 1 << 10) coverage.set(past_2_10);
        if (size > 1 << 15) coverage.set(past_2_15);
        if (size > 1 << 16) coverage.set(past_2_16);
        if (operand.alias >= 0) coverage.set(operands == &call.inputs ? shared_inputs : in_place);
        classify_memory(operand, coverage);
      }
    }
    size_t first = first_attribute;
    for (size_t i = 0; i < call.attributes.size(); ++i) {
      const AttributeSpec& spec = op.signature.attributes[i];
      const size_t bit = first + class_of(spec, call.attributes[i]);
      if (bit < coverage.size() && class_count(spec) > 0) coverage.set(bit);
      first += class_count(spec);
    }
  }
  return coverage;
}

}  // namespace opfuzz
