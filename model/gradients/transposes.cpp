#include "model/gradients/transposes.h"

#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>

#include <algorithm>
#include <bit>

namespace opfuzz::gradients {
namespace {

/// The axes of `full` that a tensor of this shape is broadcast along.
Dims broadcast_axes(const Shape& full, const Shape& shape) {
  const Shape padded = Shape::filled(full.rank() - shape.rank(), 1) + shape;
  Dims axes;
  for (int axis = 0; axis < full.rank(); ++axis) {
    if (padded[axis] != full[axis]) axes.push_back(axis);
  }
  return axes;
}

Value reordered(const Value& x, const Dims& order) {
  return order == all_axes(x.rank()) ? x : transpose(x, order);
}

/// For each coordinate of a view's pieced axis, its offset in the source, or a negative one.
std::vector<int64_t> piece_offsets(const Formula& formula, const IndexMap& map) {
  std::vector<int64_t> offsets(map.shape[map.pieced_axis], -1);
  for (const Piece& piece : std::span(formula.pieces).subspan(map.first_piece, map.piece_count)) {
    for (int64_t i = piece.begin; i < piece.end; ++i) offsets[i] = piece.source(i);
  }
  return offsets;
}

/// The axes of a view that run along one axis of its source, and the coordinates that they read.
struct AxisGroup {
  int64_t extent;  ///< Of the source's axis.
  int64_t first;
  Dims axes{};
  Dims extents{};
  Dims steps{};

  int64_t coordinate(int64_t i) const { return first + offset_of(unravel(i, extents), steps); }
  bool fits() const {
    int64_t low = first;
    int64_t high = first;
    for (int i = 0; i < axes.rank(); ++i)
      (steps[i] < 0 ? low : high) += (extents[i] - 1) * steps[i];
    return low >= 0 && high < extent;
  }
  bool is_identity() const {
    return first == 0 && extents.product() == extent && steps == dense_strides(extents);
  }
};

/// A group for each axis of a source of this shape, which must have one.
std::vector<AxisGroup> axis_groups(const IndexMap& map, const Shape& shape) {
  const Strides dense = dense_strides(shape);
  const Index first = unravel(map.offset, shape);
  std::vector<AxisGroup> groups;
  for (int axis = 0; axis < shape.rank(); ++axis) groups.push_back({shape[axis], first[axis]});
  for (int axis = 0; axis < map.shape.rank(); ++axis) {
    if (map.shape[axis] == 1) continue;
    const int64_t stride = map.strides[axis];
    int along = 0;
    while (along + 1 < shape.rank() &&
           (shape[along] == 1 || stride == 0 || stride % dense[along] != 0))
      ++along;
    groups[along].axes.push_back(axis);
    groups[along].extents.push_back(map.shape[axis]);
    groups[along].steps.push_back(stride / dense[along]);
  }
  return groups;
}

/// Adds up an axis, unless it has one element.
Value added_up(const Value& lists, int axis, const Shape& shape) {
  return reshape(lists.shape(axis) == 1 ? lists : sum(lists, {axis}), shape);
}

/// Adds each coordinate of an axis into its place in `shape`, or drops it if that is negative.
/// Lists of terms are padded to one length, so places with about as many terms are summed together.
Value summed_by_place(const Value& x, int axis, std::span<const int64_t> places,
                      const Shape& shape) {
  constexpr int64_t kMostPadding = 4;
  const int64_t extent = shape[axis];
  std::vector<int64_t> counts(extent);
  for (const int64_t place : places) {
    if (place >= 0) ++counts[place];
  }
  const int64_t fullest = std::ranges::max(counts);
  if (fullest == 1 || fullest * extent <= kMostPadding * std::ssize(places))
    return added_up(
        collect(x, axis, extent, [&](int64_t i) { return places[i]; }, 0.0), axis + 1, shape);
  Value total = zeros(x.formula(), shape);
  std::vector<int64_t> rows(extent);
  for (int64_t most = fullest; most > 0; most /= kMostPadding) {
    int64_t members = 0;
    for (int64_t place = 0; place < extent; ++place)
      rows[place] = counts[place] <= most && counts[place] > most / kMostPadding ? members++ : -1;
    if (members == 0) continue;
    const Value lists = collect(
        x, axis, members, [&](int64_t i) { return places[i] < 0 ? -1 : rows[places[i]]; }, 0.0);
    const Value sums = added_up(lists, axis + 1, shape.with(axis, members));
    total = take(sums, axis, extent, [&](int64_t place) { return rows[place]; }, total);
  }
  return total;
}

Value scattered_affine(const Value& x, const IndexMap& map, const Shape& shape) {
  std::vector<AxisGroup> groups = axis_groups(map, shape.empty() ? Shape{1} : shape);
  // A view may run on from one row of its source into the next.
  if (!std::ranges::all_of(groups, &AxisGroup::fits)) groups = axis_groups(map, {shape.product()});
  Dims order;
  for (const AxisGroup& group : groups) order = order + group.axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape(axis) == 1) order.push_back(axis);
  }
  // Each source element's terms gather on the last axis, so that one sum adds them all.
  Value lists = reordered(x, order);
  int64_t done = 1;
  int64_t terms = 1;
  for (const AxisGroup& group : groups) {
    if (!group.is_identity()) {
      const int64_t count = group.extents.product();
      lists = reshape(lists, {done, count, lists.size() / (done * count)});
      lists = collect(lists, 1, group.extent, [&](int64_t i) { return group.coordinate(i); }, 0.0);
      terms *= lists.shape(2);
      if (lists.shape(2) > 1) lists = move_axis(lists, 2, 3);
    }
    done *= group.extent;
  }
  return added_up(reshape(lists, {done, terms}), 1, shape);
}

}  // namespace

Value zeros(Formula& formula, const Shape& shape) {
  return {formula, Value(0.0).node_in(formula, shape), shape};
}

Value summed_to(const Value& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const Dims axes = broadcast_axes(x.shape(), shape);
  return reshape(axes.empty() ? x : sum(x, axes), shape);
}

Value scattered(const Value& x, const IndexMap& map, const Shape& shape) {
  if (x.size() == 0 || shape.product() == 0) return zeros(x.formula(), shape);
  if (map.pieced_axis < 0) return scattered_affine(x, map, shape);
  const int axis = map.pieced_axis;
  const std::vector<int64_t> offsets = piece_offsets(x.formula(), map);
  std::vector<int64_t> places;
  for (const int64_t offset : offsets)
    places.push_back(offset < 0 ? -1 : offset / map.strides[axis]);
  return summed_by_place(x, axis, places, shape);
}

Value in_holes(const Value& x, const IndexMap& map) {
  if (x.size() == 0) return x;
  const std::vector<int64_t> offsets = piece_offsets(x.formula(), map);
  return take(
      x, map.pieced_axis, std::ssize(offsets), [&](int64_t i) { return offsets[i] < 0 ? i : -1; },
      0.0);
}

Value summed_from_end(const Value& x, unsigned axes) {
  const int axis = std::countr_zero(axes);
  const SliceRange backward{x.shape(axis) - 1, x.shape(axis), -1};
  return x.size() == 0 ? x : slice(cumsum(slice(x, axis, backward), axis), axis, backward);
}

Value contracted_to(const Value& a, const Value& b, const Shape& shape) {
  const int rows = a.rank() - 2;
  const Dims folded =
      broadcast_axes(a.shape().range(0, rows), shape.range(0, std::max(shape.rank() - 2, 0)));
  if (folded.empty()) return summed_to(contract(a, b), shape);
  Dims others;
  Shape batch = a.shape().range(0, rows);
  for (int axis = 0; axis < rows; ++axis) {
    if (std::ranges::count(folded, axis) == 0) others.push_back(axis);
  }
  for (const int64_t axis : folded) batch[axis] = 1;
  const auto fold = [&](const Value& x) {
    const int64_t length = x.shape().permuted(folded).product() * x.shape(-1);
    return reshape(reordered(x, others + Dims{rows} + folded + Dims{rows + 1}),
                   batch + Shape{x.shape(-2), length});
  };
  const Value left = fold(a);
  return summed_to(contract(left, fold(b)), shape);
}

}  // namespace opfuzz::gradients
