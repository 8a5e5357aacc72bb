#pragma once

// Draws the shapes of a call, in the terms of its signature and inside the kernel's limits.

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/binding.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// How a call's size is shared among its axes.
enum class AxisStyle : uint8_t {
  free,        ///< Each extent is drawn from the room that the others have left.
  short_axis,  ///< One axis has any extent up to a few hundred, and so every remainder.
  long_axis,   ///< One axis has any extent up to a few thousand, and so every narrow band.
  block,       ///< Two or three axes each span a few tiles.
  panel,       ///< One axis passes a cache block, and two others a few tiles or one too.
  long_rows,   ///< One axis, or two together, is as long as a model's rows, and the others are
               ///< short.
};

/// How large a call should be.
struct SizeGoal {
  int64_t elements;  ///< Of the largest operand.
  bool is_floor;     ///< Reach at least this many, instead of at most.
  int64_t products;  ///< A ceiling on the product of all dimensions, which is a contraction's work.
  bool no_unit_axes = false;
  AxisStyle spread = AxisStyle::free;
  /// For `long_rows`: their length, and about how many there are. `is_floor` asks for no fewer.
  int64_t row_length = 0;
  int64_t rows = 0;
};

/// Draws which inputs are there, their ranks and their broadcasts, and leaves every extent at 1.
/// `rank` fixes that of the first input.
Binding draw_forms(Choices& choices, const Target& target, std::optional<int> rank);

/// Draws these variables anew, and leaves the others as they are.
void draw_extents(Choices& choices, const Target& target, const SizeGoal& goal,
                  const std::vector<Variable>& variables, Binding& binding);

/// The extent nearest to `wanted` that the signature and the kernel both allow.
int64_t allowed_extent(const Target& target, const Binding& binding, Variable variable,
                       int64_t wanted);

}  // namespace opfuzz
