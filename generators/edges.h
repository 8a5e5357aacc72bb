#pragma once

#include <opfuzz/core/elements.h>
#include <opfuzz/generators/choices.h>

namespace opfuzz {

/// A value of the type at which arithmetic changes its behaviour, or one of its near neighbours:
/// a boundary of this or a narrower type, or a threshold of exp or of squaring.
long double draw_edge(Choices& choices, DType dtype);

/// A NaN, an infinity or a zero of either sign. For an integer type, one of its ends, 0 or -1.
long double draw_special(Choices& choices, DType dtype);

/// A value of `dtype` at or beside a point halfway between two neighbours of `narrower`.
long double draw_midpoint(Choices& choices, DType dtype, DType narrower);

/// A second operand that ties with `first`, cancels it, or takes their sum, product or quotient
/// to a boundary of the type.
long double draw_partner(Choices& choices, DType dtype, long double first);

}  // namespace opfuzz
