#pragma once

#include <opfuzz/generators/choices.h>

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

}  // namespace opfuzz
