#pragma once

// Shapes, and how they lie in memory.

#include <opfuzz/generators/choices.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// Low ranks are the most frequent.
int draw_rank(Choices& choices, int min_rank, int max_rank);

/// From 1 to `max`: 1, small numbers, every remainder around vector and tile widths, and odd sizes
/// in each power-of-two band.
int64_t draw_extent(Choices& choices, int64_t max);

/// A size at, just past or up to twice a threshold at which kernels change strategy or overflow.
int64_t draw_size_past(Choices& choices, int64_t threshold);

/// A shape on its own, with unit and empty axes.
Shape draw_shape(Choices& choices, int64_t max_elements, int min_rank = 0, int max_rank = kMaxRank);

/// Permuted, channels-last, padded, stepped, negative and arbitrary unit-axis strides, drawn
/// independently. Inputs also get strides of zero.
Strides draw_strides(Choices& choices, const Shape& shape, Layouts layouts, bool is_input);

/// Gives each operand of a call its strides and placement, and chooses which share memory.
void draw_memory(Choices& choices, const Target& target, Call& call);

}  // namespace opfuzz
