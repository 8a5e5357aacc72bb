#include <fmt/format.h>
#include <opfuzz/core/text.h>
#include <opfuzz/model/attribute.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {

Attribute open_bound(AttributeKind kind, DType result_dtype) {
  const bool is_lower = kind == AttributeKind::lower_bound;
  // No double holds the largest i64.
  if (is_float(result_dtype) || result_dtype == DType::i64)
    return {.real = is_lower ? -HUGE_VAL : HUGE_VAL};
  return {.real = is_lower ? lowest_of(result_dtype) : format_of(result_dtype).max};
}

void AttributeSpec::validate(const Attribute& value, const Operand& first_input, int length) const {
  const auto fail = [&](std::string_view cause) {
    throw InvalidCase(fmt::format("attribute '{}' {}", name, cause));
  };
  if (kind == AttributeKind::text) {
    if (std::ranges::find(usual, value) != usual.end()) return;
    throw InvalidCase(unknown_name(name, value.text, texts()));
  }
  if (kind == AttributeKind::element && rounded_to(first_input.dtype, value.real) != value.real &&
      !(std::isnan(value.real) && is_float(first_input.dtype))) {
    fail(fmt::format("is not exact in {}", name_of(first_input.dtype)));
  }
  if (is_real(kind)) return;

  const int rank = first_input.shape.rank();
  if (length >= 0 && value.ints.rank() != length) fail("must hold " + counted(length, "integer"));
  const bool names_axes =
      kind == AttributeKind::axis || kind == AttributeKind::position || kind == AttributeKind::axes;
  const int64_t low = names_axes ? -rank : min;
  const int64_t high = names_axes ? rank - 1 : max;
  for (const int64_t entry : value.ints) {
    if (entry < low || entry > high) fail(fmt::format("must lie in [{}, {}]", low, high));
  }
}

std::vector<std::string> AttributeSpec::texts() const {
  std::vector<std::string> known;
  for (const Attribute& choice : usual) known.push_back(choice.text);
  return known;
}

std::string AttributeSpec::text_of(const Attribute& value) const {
  if (kind == AttributeKind::text) return fmt::format("\"{}\"", value.text);
  if (!is_real(kind)) return is_list(kind) ? to_string(value.ints) : std::to_string(value.ints[0]);
  return fmt::format("{}", value.real);
}

}  // namespace opfuzz
