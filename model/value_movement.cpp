#include <opfuzz/core/value_movement.h>

namespace opfuzz {
namespace {

/// Moves a value, and its scale with it.
Value moved(const Value& x, Node&& node) {
  Formula& formula = x.formula();
  const auto add = [&](int source) {
    node.operands[0] = source;
    return source < 0 ? source : formula.add(node);
  };
  const int value = add(x.node());
  return {formula, value, node.shape, add(x.scale_node())};
}

Value view(const Value& x, const IndexMap& map, const Value& background = {}) {
  Formula& formula = x.formula();
  const int64_t size = checked_size(map.shape);
  const int behind = background.present() ? background.node_in(formula, map.shape) : -1;
  const auto index = static_cast<int>(formula.maps.size());
  formula.maps.push_back(map);
  return moved(x, {.step = Step::view,
                   .operands = {-1, behind, -1},
                   .index = index,
                   .size = size,
                   .shape = map.shape});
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
  const int64_t size = checked_size(shape);
  require(size == x.size(), "a reshape changes the element count");
  return moved(x, {.step = Step::reshape, .size = size, .shape = shape});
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
  require(broadcast_shapes(x.shape(), shape) == shape, "a shape does not broadcast to its target");
  return moved(x, {.step = Step::broadcast, .size = checked_size(shape), .shape = shape});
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

Value collect(const Value& x, int64_t axis, int64_t extent,
              const std::function<int64_t(int64_t)>& destination, const Value& fill) {
  const int at = normalize_axis(axis, x.rank());
  std::vector<int64_t> places(x.shape(at));
  std::vector<int64_t> counts(extent);
  int64_t fullest = 1;
  for (int64_t i = 0; i < x.shape(at); ++i) {
    places[i] = destination(i);
    require(places[i] < extent, "an index is out of range");
    if (places[i] >= 0) fullest = std::max(fullest, ++counts[places[i]]);
  }
  std::vector<int64_t> sources(checked_size({extent, fullest}), -1);
  for (int64_t i = x.shape(at) - 1; i >= 0; --i) {
    if (places[i] >= 0) sources[places[i] * fullest + --counts[places[i]]] = i;
  }
  const Value lists = take(x, at, extent * fullest, [&](int64_t i) { return sources[i]; }, fill);
  return reshape(
      lists, x.shape().range(0, at) + Shape{extent, fullest} + x.shape().range(at + 1, x.rank()));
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
