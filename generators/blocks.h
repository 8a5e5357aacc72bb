#pragma once

#include <opfuzz/core/elements.h>
#include <opfuzz/generators/choices.h>

namespace opfuzz {

/// Fills raw blocks: any levels, under ordinary or hostile scales. Where the values `are_summed`,
/// they are finite, and mostly of one size, so that each block shows in the sum.
void draw_blocks(Choices& choices, bool are_summed, Elements& blocks);

}  // namespace opfuzz
