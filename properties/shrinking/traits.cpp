#include "properties/shrinking/traits.h"

#include <opfuzz/model/layout.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

enum Rare : uint8_t {
  strided_input,
  strided_output,
  far_offset,
  misaligned,
  has_byte_offset,
  aliased,
  resized,
  repeated,
  empty,
  has_nan,
  has_huge,
  has_tiny,
  first_attribute,
};

constexpr uint64_t bit(unsigned position) { return uint64_t{1} << (position % 64); }

constexpr uint64_t kValueBits = bit(has_nan) | bit(has_huge) | bit(has_tiny);

void add_values(const Elements& values, int64_t begin, int64_t end, uint64_t& rare) {
  const Format& format = format_of(values.dtype());
  const long double huge = std::sqrt(format.max);
  const long double tiny = std::sqrt(format.min_normal);
  for (int64_t i = begin; i < end; ++i) {
    const long double size = std::fabs(values.value(i));
    if (std::isnan(size)) rare |= bit(has_nan);
    if (size > huge && format.max > 1000) rare |= bit(has_huge);
    if (size != 0 && size < tiny) rare |= bit(has_tiny);
  }
}

void add_attributes(const Signature& signature, const Call& call, uint64_t& rare) {
  unsigned next = first_attribute;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    const Attribute& value = call.attributes[i];
    const auto usual =
        static_cast<unsigned>(std::ranges::find(spec.usual, value) - spec.usual.begin());
    if (is_bound(spec.kind)) {
      if (!spec.is_open(value, call.outputs[0].dtype)) rare |= bit(next);
      ++next;
      continue;
    }
    const bool is_plain =
        usual == 0 && std::ranges::count(value.ints, spec.plain) == value.ints.rank();
    const bool is_negative =
        std::ranges::any_of(value.ints, [](int64_t entry) { return entry < 0; });
    if (!is_plain &&
        (spec.kind == AttributeKind::text || spec.kind == AttributeKind::flag || is_negative)) {
      rare |= bit(next + usual);
    }
    next += 1 + static_cast<unsigned>(spec.usual.size());
  }
}

}  // namespace

Traits::Traits(const Target& target, const Case& c) : Traits(0, c) {
  if (c.calls.size() > 1) rare_ |= bit(resized);
  if (c.runs > 3) rare_ |= bit(repeated);
  for (const Call& call : c.calls) {
    add_attributes(target.op->signature, call, rare_);
    for (size_t slot = 0; slot < call.slots(); ++slot) {
      const Operand& operand = call.at(slot);
      if (!operand.present) continue;
      if (span_of(operand.shape, operand.strides).size() > INT32_MAX / 8) {
        rare_ |= bit(far_offset);
      } else if (operand.strides != target.arrangement(call, slot).plain_strides(operand.shape)) {
        rare_ |= bit(slot < call.inputs.size() ? strided_input : strided_output);
      }
      if (operand.placement.distance != 0) rare_ |= bit(misaligned);
      if (operand.placement.byte_offset != 0) rare_ |= bit(has_byte_offset);
      if (operand.alias >= 0 && operand.alias != target.limits.accumulates) rare_ |= bit(aliased);
      if (operand.size() == 0) rare_ |= bit(empty);
      if (!target.op->signature.is_saved(call, slot))
        add_values(operand.values, 0, operand.values.size(), rare_);
    }
  }
}

Traits Traits::as_first_seen() const {
  Traits plain = *this;
  plain.rare_ &= ~(bit(resized) | bit(repeated));
  return plain;
}

bool Traits::is_like(const Traits& known) const {
  if (rare_ != known.rare_) return false;
  // The margins are for a shrinker that stops short. Without rare traits, size is all there is.
  return is_ordinary() ? elements_ >= known.elements_ && elements_ <= 2 * known.elements_
                       : elements_ <= 4 * known.elements_ + 8;
}

uint64_t Traits::shape_class() const {
  const auto size = static_cast<uint64_t>(largest_);
  const uint64_t layout = rare_ & ~(kValueBits | bit(misaligned) | bit(has_byte_offset));
  return (layout * 64 + std::bit_width(size)) * 8 + size % 8;
}

uint64_t Traits::value_class() const { return rare_ & kValueBits; }

uint64_t Traits::value_class_at(const Call& call, int64_t position) {
  uint64_t rare = 0;
  for (const Operand& input : call.inputs) add_values(input.values, position, position + 1, rare);
  return rare;
}

bool same_cause(const Traits& a, FailureKind a_kind, const Traits& b, FailureKind b_kind) {
  constexpr int64_t kTellingSize = 8;
  const bool is_same_size = a.elements_ == b.elements_;
  // Two bugs seldom need the very same size, unless it is tiny.
  if (is_same_size && a_kind == b_kind && a.largest_ >= kTellingSize) return true;
  // Away from its guard page, an operand shows a stray read as a wrong value.
  const uint64_t counted = is_same_size ? ~bit(misaligned) : ~uint64_t{0};
  if (((a.rare_ | b.rare_) & counted) != 0) return (a.rare_ & b.rare_) != 0;
  // One stray access can crash, corrupt a gap or give a wrong value, but at much the same size.
  const auto [fewer, more] = std::minmax(a.elements_, b.elements_);
  return more <= (a_kind == b_kind ? 4 : 2) * fewer;
}

}  // namespace opfuzz
