#include <opfuzz/generators/shape.h>
#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

Dims draw_target_shape(Choices& choices, const Call& call) {
  Shape shape = call.inputs[0].shape;
  int64_t room = 64;
  const auto grown = [&] {
    const int64_t extent = choices.percent(3) ? 0 : draw_extent(choices, room);
    room /= extent > 0 ? extent : 1;
    return extent;
  };
  for (int64_t& extent : shape) extent = extent == 1 ? grown() : (choices.percent(25) ? 1 : extent);
  if (choices.percent(15)) return shape.range(choices.between(0, shape.rank()), shape.rank());
  while (shape.rank() < kMaxRank && choices.percent(40)) shape = Shape{grown()} + shape;
  return shape;
}

int64_t draw_repeats(Choices& choices, const Call& call, int /*axis*/) {
  if (choices.percent(call.inputs[0].shape.rank() <= 2 ? 30 : 60)) return 1;
  return choices.pick({0, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 8, 9});
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(expand, "x[dims...] -> y", (Ints, shape, list(0, draw_target_shape))) {
  op.summary = "Broadcasts x and shape against each other";
  op.types = kAllTypes;
  op.formula([](const Value& x, const auto& attrs) {
    return broadcast_to(x, broadcast_shapes(x.shape(), attrs.shape));
  });
}

OPFUZZ_OPERATOR(tile, "x[dims...] -> y", (Ints, repeats, per_axis(1, draw_repeats, 1))) {
  op.summary = "Repeats the whole of each axis";
  op.types = kAllTypes;
  op.formula([](const Value& x, const auto& attrs) {
    const Strides dense = dense_strides(x.shape());
    Shape split;
    Strides strides;
    Shape joined;
    for (int axis = 0; axis < x.rank(); ++axis) {
      split = split + Shape{attrs.repeats[axis], x.shape(axis)};
      strides = strides + Strides{0, dense[axis]};
      joined.push_back(attrs.repeats[axis] * x.shape(axis));
    }
    return reshape(strided(x, split, strides), joined);
  });
}
