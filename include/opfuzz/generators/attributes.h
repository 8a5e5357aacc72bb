#pragma once

// The kinds of attribute, each with its generator. OPFUZZ_OPERATOR takes one for each attribute.

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// An axis of a tensor of this rank, negative half the time, with extra weight on the two ends.
int64_t draw_axis(Choices& choices, int rank);
/// Any subset of the axes, in any order and with either sign.
Dims draw_axes(Choices& choices, int rank);
Dims draw_permutation(Choices& choices, int rank);
/// In lexicographic order, from 0 to rank! - 1.
Dims nth_permutation(int rank, int64_t n);

/// One end of a fused clamp. The upper one is drawn second, and is at least `lower`.
double draw_bound(Choices& choices, AttributeKind kind, DType result_dtype, double lower);

/// Moves a drawn value into what a kernel declares, if it is not there yet.
void conform(Choices& choices, const AttributeSpec& spec, const AttributeLimit& limit,
             const Operand& first_input, Attribute& value);

namespace attribute {

/// Draws one entry of a list, given the call so far and the entry's position.
using EntryDraw = std::function<int64_t(Choices&, const Call&, int entry)>;

AttributeSpec flag(bool plain = false);
/// A flag that reverses the axes of an input.
AttributeSpec transposes(int input);
AttributeSpec integer(int64_t min, int64_t max);
/// Mostly the usual values, simplest first, and otherwise within the range. All are exact in f32.
AttributeSpec real(std::initializer_list<float> usual, float low, float high);
/// Any value of the first input's type.
AttributeSpec element();
AttributeSpec text(std::initializer_list<std::string_view> choices);
/// The ends of a fused clamp. They must be an operator's last two attributes: see `clamped`.
AttributeSpec lower_bound();
AttributeSpec upper_bound();
AttributeSpec axis();
AttributeSpec position();
AttributeSpec dimension();
AttributeSpec axes();
AttributeSpec permutation();
AttributeSpec per_axis(int repeats, EntryDraw draw, int64_t plain = 0);
/// Entries may be any 64-bit integer.
AttributeSpec per_listed_axis(EntryDraw draw, int64_t plain = 0);
AttributeSpec list(int length, int64_t min, EntryDraw draw);
/// A list of any length, with entries from `min` up.
AttributeSpec list(int64_t min, std::function<Dims(Choices&, const Call&)> draw);

}  // namespace attribute
}  // namespace opfuzz
