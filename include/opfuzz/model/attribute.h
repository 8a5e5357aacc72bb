#pragma once

#include <opfuzz/model/case.h>

#include <functional>

namespace opfuzz {

class Choices;

/// What an attribute holds, and how it relates to the axes of the first input.
enum class AttributeKind : uint8_t {
  flag,
  integer,
  real,
  element,  ///< A real that the first input's type holds exactly.
  /// The ends of a fused clamp, which the result's type holds. They are open, and so change
  /// nothing, unless a kernel declares `clamp`.
  lower_bound,
  upper_bound,
  text,
  axis,
  position,   ///< The axis that follows the first input's first pack of dimensions.
  dimension,  ///< The extent of the dimension with the same name.
  axes,
  permutation,
  per_axis,         ///< `repeats` lists, joined, each with an entry per axis.
  per_listed_axis,  ///< An entry for each entry of the `axes` attribute.
  list,             ///< `repeats` entries, or any number if that is 0.
};

constexpr bool is_list(AttributeKind kind) { return kind >= AttributeKind::axes; }
constexpr bool is_bound(AttributeKind kind) {
  return kind == AttributeKind::lower_bound || kind == AttributeKind::upper_bound;
}
constexpr bool is_real(AttributeKind kind) {
  return kind == AttributeKind::real || kind == AttributeKind::element || is_bound(kind);
}

/// The bound that lets every result through: an infinity, or the end of an integer type.
Attribute open_bound(AttributeKind kind, DType result_dtype);

/// Draws an attribute of the call, in place. The inputs' shapes and types, `axes` and the
/// attributes listed earlier are set. A list whose length is known arrives filled with its plain
/// value.
using AttributeDraw = std::function<void(Choices&, const Call&, Attribute&)>;

struct AttributeSpec {
  AttributeKind kind = AttributeKind::integer;
  std::string name;
  AttributeDraw draw;
  /// For reals and texts, the values that shrinking prefers, simplest first. A text has no others.
  std::vector<Attribute> usual;
  int64_t plain = 0;  ///< The simplest integer.
  int64_t min = -kMaxCaseElements;
  int64_t max = kMaxCaseElements;
  int repeats = 0;
  int transposes = -1;  ///< For a flag: the input whose axes it reverses.

  /// Throws InvalidCase if the value is not of this kind. `length` is negative if any will do.
  void validate(const Attribute& value, const Operand& first_input, int length) const;
  /// Whether it is an open bound, which files and reports leave out.
  bool is_open(const Attribute& value, DType result_dtype) const {
    return is_bound(kind) && value == open_bound(kind, result_dtype);
  }

  /// The values that a text can take.
  std::vector<std::string> texts() const;
  /// As it would be typed in a manifest.
  std::string text_of(const Attribute& value) const;
};

}  // namespace opfuzz
