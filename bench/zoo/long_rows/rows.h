#pragma once

// Dense f32 copies of operands, so that one kernel serves every type and layout.

#include "zoo/fault.h"

namespace zoo {

using Row = std::vector<float>;

Shape input_shape(Args args, size_t position);
Shape output_shape(Args args);

/// An order of axes in which the listed ones come last.
Dims with_last(const Dims& axes, int rank);

/// The input's elements, with its axes in this order if one is given. An absent input has none.
Row load(Args args, size_t position, const Dims& order = {});
/// The reverse of `load`, for the output.
void store(Args args, const Row& values, const Dims& order = {});

}  // namespace zoo
