#pragma once

#include <opfuzz/core/elements.h>
#include <opfuzz/generators/choices.h>

namespace opfuzz {

enum class BlockUse : uint8_t {
  decoded,   ///< Any scale will do.
  summed,    ///< Scales are finite, and mostly of one size, so that each block shows in the sum.
  measured,  ///< For accuracy: random levels, under ordinary scales alone.
};

/// Fills raw blocks: any levels, under ordinary or hostile scales.
void draw_blocks(Choices& choices, BlockUse use, Elements& blocks);

}  // namespace opfuzz
