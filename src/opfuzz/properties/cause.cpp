#include <opfuzz/core/layout.h>
#include <opfuzz/properties/cause.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

enum Rare : uint8_t {
  strided_input,
  strided_output,
  far_offset,
  shifted,
  aliased,
  resized,
  repeated,
  empty,
  has_nan,
  has_huge,
  has_tiny,
  first_attribute,
};
enum Common : uint8_t { few_elements, many_elements, odd_value, odd_attribute };

constexpr uint64_t bit(unsigned position) { return uint64_t{1} << (position % 64); }

void add_values(const Elements& values, uint64_t& rare, uint64_t& common) {
  const Format& format = format_of(values.dtype());
  const long double huge = std::sqrt(format.max);
  const long double tiny = std::sqrt(format.min_normal);
  for (int64_t i = 0; i < values.size(); ++i) {
    const long double size = std::fabs(values.value(i));
    if (std::isnan(size)) rare |= bit(has_nan);
    if (size > huge && format.max > 1000) rare |= bit(has_huge);
    if (size != 0 && size < tiny) rare |= bit(has_tiny);
    if (size != 0 && values.value(i) != 1) common |= bit(odd_value);
  }
}

void add_attributes(const Signature& signature, const Call& call, uint64_t& rare,
                    uint64_t& common) {
  unsigned next = first_attribute;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    const Attribute& value = call.attributes[i];
    const auto usual =
        static_cast<unsigned>(std::ranges::find(spec.usual, value) - spec.usual.begin());
    const bool is_plain =
        usual == 0 && std::ranges::count(value.ints, spec.plain) == value.ints.rank();
    const bool is_negative =
        std::ranges::any_of(value.ints, [](int64_t entry) { return entry < 0; });
    if (!is_plain) common |= bit(odd_attribute);
    if (!is_plain &&
        (spec.kind == AttributeKind::text || spec.kind == AttributeKind::flag || is_negative)) {
      rare |= bit(next + usual);
    }
    next += 1 + static_cast<unsigned>(spec.usual.size());
  }
}

}  // namespace

Traits::Traits(const Operator& op, const Case& c) : elements_(c.input_elements()) {
  constexpr int64_t kMany = 256;
  if (c.calls.size() > 1) rare_ |= bit(resized);
  if (c.runs > 3) rare_ |= bit(repeated);
  for (const Call& call : c.calls) {
    add_attributes(op.signature, call, rare_, common_);
    for (size_t slot = 0; slot < call.slots(); ++slot) {
      const Operand& operand = call.at(slot);
      if (!operand.present) continue;
      if (span_of(operand.shape, operand.strides).size() > INT32_MAX / 8) {
        rare_ |= bit(far_offset);
      } else if (operand.strides != dense_strides(operand.shape)) {
        rare_ |= bit(slot < call.inputs.size() ? strided_input : strided_output);
      }
      if (operand.placement.distance != 0 || operand.placement.byte_offset != 0)
        rare_ |= bit(shifted);
      if (operand.alias >= 0) rare_ |= bit(aliased);
      if (operand.size() == 0) rare_ |= bit(empty);
      if (operand.size() > 1) common_ |= bit(operand.size() > kMany ? many_elements : few_elements);
      add_values(operand.values, rare_, common_);
    }
  }
}

bool same_cause(const Traits& a, FailureKind a_kind, const Traits& b, FailureKind b_kind) {
  if (a.rare_ != 0 || b.rare_ != 0) return (a.rare_ & b.rare_) != 0;
  const uint64_t sizes = bit(few_elements) | bit(many_elements);
  if (((a.common_ ^ b.common_) & bit(many_elements)) != 0) return false;
  // One stray access can crash, corrupt a gap or give a wrong value, but at much the same size.
  const auto [fewer, more] = std::minmax(a.elements_, b.elements_);
  if (a_kind != b_kind) return more <= 2 * fewer;
  return (a.common_ & sizes) == (b.common_ & sizes) || more <= 4 * fewer;
}

}  // namespace opfuzz
