#pragma once

// Values for the inputs that are blocks, or the parts of a quantized tensor.

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/formula.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

bool has_quantized_values(const Operator& op, const Call& call, size_t input);

/// Fills each such input, whose values must have their size already.
void draw_quantized_values(Choices& choices, const Target& target, const Formula& formula,
                           Call& call);

}  // namespace opfuzz
