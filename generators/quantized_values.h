#pragma once

// Values for the inputs that are blocks, or the parts of a quantized tensor.

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/formula.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

bool has_quantized_values(const Operator& op, const Call& call, size_t input);

/// For an operator that requantizes: moves the result's scale so that the multipliers are within
/// the kernel's limit, and now and then at its ends.
void fit_multipliers(Choices& choices, const Target& target, Call& call);

/// Constant inputs are those of an instance's first call. If they take a later call's multipliers
/// out of the limit, its other scales become that call's too.
void keep_multipliers(const Target& target, const Call& first, Call& later);

/// Fills each such input, whose values must have their size already. Accuracy is measured on values
/// that `are_plain`.
void draw_quantized_values(Choices& choices, const Target& target, const Formula& formula,
                           bool are_plain, Call& call);

}  // namespace opfuzz
