#pragma once

#include <opfuzz/core/value.h>

#include <functional>

namespace opfuzz {

/// The element count. Throws InvalidCase for a negative extent, or past kMaxCaseElements.
int64_t checked_size(const Shape& shape);

Value reshape(const Value& x, const Shape& shape);
/// Any affine view. Strides and offset address `x` in row-major order.
Value strided(const Value& x, const Shape& shape, const Strides& strides, int64_t offset = 0);
Value transpose(const Value& x, const Dims& order);
Value move_axis(const Value& x, int64_t from, int64_t to);
Value broadcast_to(const Value& x, const Shape& shape);
Value slice(const Value& x, int64_t axis, const SliceRange& range);

/// Gives `axis` a new extent, and reads coordinate `source(i)` for coordinate i. Where that is
/// negative, the element comes from `background`. Over the half-open range `straight`, the source
/// steps evenly, and is asked only for the two ends.
Value take(const Value& x, int64_t axis, int64_t extent,
           const std::function<int64_t(int64_t)>& source, const Value& background = {},
           std::pair<int64_t, int64_t> straight = {});

/// The inverse of `take`, for scatters. Gives `axis` a new extent, and a new axis after it. Along
/// that lie, in order, the coordinates i whose `destination(i)` is this one, and then `fill`. A
/// negative destination drops i. The new axis is as long as the fullest list, and at least 1.
Value collect(const Value& x, int64_t axis, int64_t extent,
              const std::function<int64_t(int64_t)>& destination, const Value& fill);

/// Adds `before` and `after` elements of `fill` along an axis. A negative count crops.
Value pad(const Value& x, int64_t axis, int64_t before, int64_t after, const Value& fill);
/// A tensor of integers or bools whose element at each row-major position is `rule(position)`.
Value tabulate(Formula& formula, DType dtype, const Shape& shape,
               const std::function<int64_t(int64_t)>& rule);
Value concat(std::span<const Value> parts, int64_t axis);

}  // namespace opfuzz
