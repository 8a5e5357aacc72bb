#pragma once

#include "generators/value_writer.h"

namespace opfuzz {

/// Rewrites a few of the rows that a formula reduces along `axes`: constant, a large mean with a
/// small spread, all negative, tied, a run of -inf, cancelling pairs, or one spike.
void draw_row_patterns(Choices& choices, ValueWriter& writer, const Shape& shape, const Dims& axes);

}  // namespace opfuzz
