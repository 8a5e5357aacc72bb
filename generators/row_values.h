#pragma once

// Rows whose sums are tightly bounded however long they are: exact ones, and those with few terms.

#include <opfuzz/generators/values.h>

#include "generators/distributions.h"

namespace opfuzz {

/// One of the two classes, or nothing for ordinary values. The looser the sum, the likelier.
std::optional<ValueClass> draw_row_class(Choices& choices, const ValueUse& use);

/// Fills all of the call's inputs, each as suits the way in which it feeds the longest sum.
void draw_row_values(Choices& choices, const Target& target, const Formula& formula,
                     const ValueUse& use, ValueClass row_class, Call& call);

}  // namespace opfuzz
