#include <opfuzz/core/value_movement.h>

namespace opfuzz {
namespace {

bool is_identity(const IndexMap& map, int64_t source_size) {
  if (map.pieced_axis >= 0 || map.offset != 0 || map.shape.product() != source_size) return false;
  const Strides dense = dense_strides(map.shape);
  for (int axis = 0; axis < dense.rank(); ++axis) {
    if (map.shape[axis] > 1 && map.strides[axis] != dense[axis]) return false;
  }
  return true;
}

/// Drops unit axes and joins neighbours that step as one, so that runs are long.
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

Value view(const Value& x, const IndexMap& map, const Value& background = {}) {
  Formula& formula = x.formula();
  const int64_t size = checked_size(map.shape);
  if (is_identity(map, x.size())) return reshape(x, map.shape);
  const int behind = background.present() ? background.node_in(formula, map.shape) : -1;
  const auto index = static_cast<int>(formula.maps.size());
  formula.maps.push_back(coalesced(map));
  const auto view_of = [&](int source) {
    if (source < 0) return source;
    return formula.add(
        {.step = Step::view, .operands = {source, behind, -1}, .index = index, .size = size});
  };
  const int node = view_of(x.node());
  return {formula, node, map.shape, view_of(x.scale_node())};
}

}  // namespace

int64_t checked_size(const Shape& shape) {
  // Empty axes count as 1, because strides are products of the other extents.
  int64_t reach = 1;
  for (const int64_t extent : shape) {
    require(extent >= 0, "an extent is negative");
    require(extent <= kMaxCaseElements && (reach *= extent > 1 ? extent : 1) <= kMaxCaseElements,
            "a tensor has more than 2^30 elements");
  }
  return shape.product();
}

Value reshape(const Value& x, const Shape& shape) {
  require(checked_size(shape) == x.size(), "a reshape changes the element count");
  return {x.formula(), x.node(), shape, x.scale_node()};
}

Value strided(const Value& x, const Shape& shape, const Strides& strides, int64_t offset) {
  return view(x, {.shape = shape, .strides = strides, .offset = offset});
}

Value transpose(const Value& x, const Dims& order) {
  require_permutation(order, x.rank());
  return strided(x, x.shape().permuted(order), dense_strides(x.shape()).permuted(order));
}

Value move_axis(const Value& x, int64_t from, int64_t to) {
  const int source = normalize_axis(from, x.rank());
  const int target = normalize_axis(to, x.rank());
  const Dims others = all_axes(x.rank()).without(source);
  return transpose(x, others.range(0, target) + Dims{source} + others.range(target, others.rank()));
}

Value broadcast_to(const Value& x, const Shape& shape) {
  return strided(x, shape, broadcast_strides(x.shape(), dense_strides(x.shape()), shape));
}

Value slice(const Value& x, int64_t axis, const SliceRange& range) {
  const int at = normalize_axis(axis, x.rank());
  const Strides strides = dense_strides(x.shape());
  return strided(x, x.shape().with(at, range.count), strides.with(at, strides[at] * range.step),
                 range.first * strides[at]);
}

Value take(const Value& x, int64_t axis, int64_t extent,
           const std::function<int64_t(int64_t)>& source, const Value& background,
           std::pair<int64_t, int64_t> straight) {
  const int at = normalize_axis(axis, x.rank());
  std::vector<Piece>& pieces = x.formula().pieces;
  IndexMap map{.shape = x.shape().with(at, extent),
               .strides = dense_strides(x.shape()),
               .pieced_axis = at,
               .first_piece = pieces.size()};
  const auto offset_at = [&](int64_t i) {
    const int64_t coordinate = source(i);
    require(coordinate < x.shape(at) && (coordinate >= 0 || background.present()),
            "an index is out of range");
    return coordinate < 0 ? Piece::kHole : coordinate * map.strides[at];
  };
  const int64_t entries = checked_size(map.shape) == 0 ? 0 : extent;
  for (int64_t i = 0; i < entries; i = pieces.back().end) {
    const int64_t offset = offset_at(i);
    const int64_t end = std::min(straight.second, entries);
    Piece* last = i > 0 ? &pieces.back() : nullptr;
    if (i >= straight.first && i < end) {
      pieces.push_back(
          {i, end, offset, (offset_at(end - 1) - offset) / std::max<int64_t>(end - 1 - i, 1)});
      continue;
    }
    if (last != nullptr && last->begin == i - 1 && (last->offset < 0) == (offset < 0))
      last->stride = offset - last->offset;
    if (last != nullptr && last->source(i) == offset) {
      ++last->end;
    } else {
      pieces.push_back({i, i + 1, offset, 0});
    }
  }
  map.piece_count = pieces.size() - map.first_piece;
  return view(x, map, background);
}

Value pad(const Value& x, int64_t axis, int64_t before, int64_t after, const Value& fill) {
  if (before == 0 && after == 0) return x;
  const int64_t extent = x.shape(axis);
  const auto source = [&](int64_t i) { return i - before < extent ? i - before : -1; };
  return take(x, axis, before + extent + after, source, fill, {before, before + extent});
}

Value tabulate(Formula& formula, DType dtype, const Shape& shape,
               const std::function<int64_t(int64_t)>& rule) {
  Elements values(dtype, checked_size(shape));
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, static_cast<uint64_t>(rule(i)));
  return Value::known(formula, shape, std::move(values));
}

Value concat(std::span<const Value> parts, int64_t axis) {
  int64_t after = 0;
  for (const Value& part : parts) after += part.shape(axis);
  Value joined = 0;
  int64_t before = 0;
  for (const Value& part : parts) {
    after -= part.shape(axis);
    joined = pad(part, axis, before, after, joined);
    before += part.shape(axis);
  }
  return joined;
}

}  // namespace opfuzz
