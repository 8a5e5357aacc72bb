#include <opfuzz/core/encoding.h>
#include <opfuzz/model/layout.h>

#include <algorithm>

namespace opfuzz {
namespace {

bool steps_through_memory(const Shape& shape, const Strides& strides, int64_t axis) {
  return shape[axis] > 1 && strides[axis] != 0;
}

/// Sorts the axes that step through memory by stride, and leaves the others where they are.
Dims memory_order(const Shape& shape, const Strides& strides) {
  Dims order = all_axes(shape.rank());
  for (int i = 0; i < order.rank(); ++i) {
    if (!steps_through_memory(shape, strides, order[i])) continue;
    for (int j = i + 1; j < order.rank(); ++j) {
      if (steps_through_memory(shape, strides, order[j]) &&
          std::abs(strides[order[j]]) > std::abs(strides[order[i]])) {
        std::swap(order[i], order[j]);
      }
    }
  }
  return order;
}

/// Whether each step along an axis clears all of the axes inside it.
bool is_row_major(const Shape& shape, const Strides& strides) {
  int64_t least = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (strides[axis] < least) return false;
    if (shape[axis] > 1) least = strides[axis] * shape[axis];
  }
  return true;
}

void follow_alias(Operand& operand, const std::vector<Operand>& inputs, bool is_input) {
  if (operand.alias < 0) return;
  const Operand& source = inputs[operand.alias];
  if (!source.present || source.shape != operand.shape || source.dtype != operand.dtype ||
      (!is_input && has_repeats(source.shape, source.strides))) {
    operand.alias = -1;
    return;
  }
  operand.strides = source.strides;
  operand.placement = source.placement;
  if (is_input) operand.values = source.values;
}

}  // namespace

StrideRecipe::StrideRecipe(const Shape& shape, const Strides& strides)
    : order(memory_order(shape, strides)) {
  int64_t packed = 1;
  for (int level = shape.rank() - 1; level >= 0; --level) {
    const int64_t axis = order[level];
    if (shape[axis] <= 1) {
      if (strides[axis] != packed) axes[axis].unit_stride = strides[axis];
    } else if (strides[axis] == 0) {
      axes[axis].repeated = true;
    } else {
      axes[axis].gap = std::max<int64_t>(0, std::abs(strides[axis]) - packed);
      axes[axis].reversed = strides[axis] < 0;
      packed = std::abs(strides[axis]) * shape[axis];
    }
  }
}

Strides StrideRecipe::strides_for(const Shape& shape) const {
  Strides strides = shape;
  int64_t packed = 1;
  for (int level = shape.rank() - 1; level >= 0; --level) {
    const int64_t axis = order[level];
    const Axis& recipe = axes[axis];
    if (recipe.unit_stride && shape[axis] <= 1) {
      strides[axis] = *recipe.unit_stride;
    } else if (recipe.repeated) {
      strides[axis] = 0;
    } else {
      const int64_t stride = packed + recipe.gap;
      strides[axis] = recipe.reversed ? -stride : stride;
      if (shape[axis] > 1) packed = stride * shape[axis];
    }
  }
  return strides;
}

StrideRecipe StrideRecipe::without_axis(int axis) const {
  StrideRecipe result = *this;
  std::shift_left(result.axes.begin() + axis, result.axes.end(), 1);
  result.order = {};
  for (const int64_t other : order) {
    if (other != axis) result.order.push_back(other > axis ? other - 1 : other);
  }
  return result;
}

Span span_of(const Shape& shape, const Strides& strides) {
  Span span{0, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 0) return {};
    const int64_t reach = (shape[axis] - 1) * strides[axis];
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

bool is_nested(const Shape& shape, const Strides& strides) {
  if (shape.product() == 0) return true;
  const Dims order = memory_order(shape, strides);
  int64_t reach = 0;
  for (int level = shape.rank() - 1; level >= 0; --level) {
    const int64_t axis = order[level];
    if (!steps_through_memory(shape, strides, axis)) continue;
    if (std::abs(strides[axis]) <= reach) return false;
    reach += (shape[axis] - 1) * std::abs(strides[axis]);
  }
  return true;
}

bool has_repeats(const Shape& shape, const Strides& strides) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

bool fits(Layouts layouts, const Shape& shape, const Strides& strides) {
  if (layouts == Layouts::dense) return are_dense(shape, strides);
  if (layouts == Layouts::any || shape.empty()) return true;
  if (layouts == Layouts::pitched && shape.rank() >= 2)
    return strides[-2] >= shape[-1] && are_dense(shape.with(-1, strides[-2]), strides);
  return strides[-1] == 1 && (layouts == Layouts::rows || is_row_major(shape, strides));
}

Dims AxisOrder::at_rank(int rank) const {
  const Dims all = all_axes(rank);
  if (kind == Kind::channels_last && rank >= 3) return all.without(1) + Dims{1};
  if (kind == Kind::column_major && rank >= 2) return all.without(rank - 2) + Dims{rank - 2};
  return kind == Kind::listed && listed.rank() == rank ? listed : all;
}

bool Arrangement::fits(const Shape& shape, const Strides& strides) const {
  if (is_block(dtype) && shape.product() > 0) {
    const auto splits_block = [bytes = encoding_of(dtype).bytes](int64_t stride) {
      return stride % bytes != 0;
    };
    if (std::any_of(strides.begin(), strides.end() - 1, splits_block)) return false;
  }
  if (order.kind == AxisOrder::Kind::row_major) return opfuzz::fits(layouts, shape, strides);
  const Dims axes = order.at_rank(shape.rank());
  return opfuzz::fits(layouts, shape.permuted(axes), strides.permuted(axes));
}

Strides Arrangement::plain_strides(const Shape& shape) const {
  return order.kind == AxisOrder::Kind::row_major ? dense_strides(shape)
                                                  : strides_by(shape, dense_strides);
}

Strides Arrangement::strides_by(const Shape& shape,
                                const std::function<Strides(const Shape&)>& row_major) const {
  if (is_block(dtype)) {
    if (shape.product() == 0) return dense_strides(shape);
    const int64_t bytes = encoding_of(dtype).bytes;
    Strides strides = row_major(shape.with(-1, shape[-1] / bytes));
    for (int64_t& stride : strides) stride *= bytes;
    return strides.with(-1, 1);
  }
  if (order.kind == AxisOrder::Kind::row_major) return row_major(shape);
  const Dims axes = order.at_rank(shape.rank());
  const Strides in_order = row_major(shape.permuted(axes));
  Strides strides = in_order;
  for (int level = 0; level < axes.rank(); ++level) strides[axes[level]] = in_order[level];
  return strides;
}

void settle_shared_memory(Call& call) {
  for (Operand& input : call.inputs) {
    follow_alias(input, call.inputs, true);
    if (input.size() == 0 || !has_repeats(input.shape, input.strides)) continue;
    Strides source = dense_strides(input.shape);
    for (int axis = 0; axis < source.rank(); ++axis) {
      if (input.strides[axis] == 0) source[axis] = 0;
    }
    input.values = input.values.gathered(0, input.shape, source);
  }
  for (Operand& output : call.outputs) follow_alias(output, call.inputs, false);
}

}  // namespace opfuzz
