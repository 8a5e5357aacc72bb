#include <fmt/format.h>
#include <opfuzz/core/shape.h>

#include <algorithm>
#include <ostream>

namespace opfuzz {

Dims all_axes(int rank) {
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  Shape result = a;
  for (int axis = -b.rank(); axis < 0; ++axis) {
    require(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "the shapes do not broadcast");
    if (a[axis] == 1) result[axis] = b[axis];
  }
  return result;
}

Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  require(broadcast_shapes(shape, target) == target, "a shape does not broadcast to its target");
  Strides result = Strides::filled(target.rank(), 0);
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    if (shape[axis] == target[axis]) result[axis] = strides[axis];
  }
  return result;
}

void require_permutation(const Dims& order, int rank) {
  require(std::ranges::is_permutation(order, all_axes(rank)),
          "a permutation must name each axis once");
}

unsigned require_distinct_axes(const Dims& axes, int rank) {
  unsigned listed = 0;
  for (const int64_t axis : axes) {
    const unsigned bit = 1U << normalize_axis(axis, rank);
    require((listed & bit) == 0, "an axis is listed twice");
    listed |= bit;
  }
  return listed;
}

SliceRange slice_range(int64_t extent, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "a step is zero");
  if (extent == 0) return {0, 0, 1};
  if (start < 0) start += extent;
  if (end < 0) end += extent;
  const int64_t last = step > 0 ? extent : extent - 1;
  start = std::clamp<int64_t>(start, 0, last);
  end = std::clamp<int64_t>(end, step > 0 ? 0 : -1, last);
  // A step past the extent takes one element, and clamping it keeps products from overflowing.
  step = std::clamp(step, -extent, extent);
  const int64_t distance = step > 0 ? end - start : start - end;
  if (distance <= 0) return {0, 0, 1};
  return {start, (distance - 1) / std::abs(step) + 1, step};
}

std::string to_string(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::ostream& operator<<(std::ostream& stream, const Dims& dims) {
  return stream << to_string(dims);
}

}  // namespace opfuzz
