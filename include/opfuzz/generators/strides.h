#pragma once

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// Permuted, channels-last, padded, stepped, negative and arbitrary unit-axis strides, drawn
/// independently. Inputs also get strides of zero.
Strides draw_strides(Choices& choices, const Shape& shape, Layouts layouts, bool is_input);

/// Gives each operand of a call its strides and placement, and chooses which share memory.
void draw_memory(Choices& choices, const Target& target, Call& call);

}  // namespace opfuzz
