#include "oracles/lowering/index_maps.h"

namespace opfuzz::oracle {

IndexMap coalesced(const IndexMap& map) {
  IndexMap result{
      .offset = map.offset, .first_piece = map.first_piece, .piece_count = map.piece_count};
  for (int axis = 0; axis < map.shape.rank(); ++axis) {
    const int64_t extent = map.shape[axis];
    if (axis == map.pieced_axis) {
      result.pieced_axis = result.shape.rank();
    } else if (extent == 1) {
      continue;
    } else if (result.pieced_axis != result.shape.rank() - 1 &&
               result.strides[-1] == map.strides[axis] * extent) {
      result.shape[-1] *= extent;
      result.strides[-1] = map.strides[axis];
      continue;
    }
    result.shape.push_back(extent);
    result.strides.push_back(map.strides[axis]);
  }
  if (result.shape.empty()) return {.shape = {1}, .strides = {0}, .offset = map.offset};
  return result;
}

bool is_identity(const IndexMap& map, int64_t source_size) {
  return map.pieced_axis < 0 && map.offset == 0 && map.shape.rank() == 1 &&
         map.shape[0] == source_size && (source_size <= 1 || map.strides[0] == 1);
}

IndexMap broadcasting(const Shape& from, const Shape& to) {
  IndexMap map{.shape = to, .strides = to};
  int64_t stride = 1;
  for (int axis = -1; axis >= -to.rank(); --axis) {
    const int64_t extent = axis >= -from.rank() ? from[axis] : 1;
    map.strides[axis] = extent == 1 ? 0 : stride;
    stride *= extent;
  }
  return map;
}

IndexMap transposing(const Shape& shape, const Dims& order) {
  return {.shape = shape.permuted(order), .strides = dense_strides(shape).permuted(order)};
}

IndexMap untransposing(const Shape& shape, const Dims& order) {
  const Strides strides = dense_strides(shape.permuted(order));
  IndexMap map{.shape = shape, .strides = strides};
  for (int axis = 0; axis < order.rank(); ++axis) map.strides[order[axis]] = strides[axis];
  return map;
}

}  // namespace opfuzz::oracle
