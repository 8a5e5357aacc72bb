#include <opfuzz/operators/define.h>

namespace opfuzz {
namespace {

constexpr const char* kNumpySlice = "numpy_slice";

int64_t draw_step(Choices& choices, const Call& call, int entry);
int64_t draw_start(Choices& choices, const Call& call, int entry);
int64_t draw_end(Choices& choices, const Call& call, int entry);

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(slice, "x[dims...] -> y", (Ints, starts, per_listed_axis(draw_start)),
                (Ints, ends, per_listed_axis(draw_end, 1)), (Ints, axes, axes()),
                (Ints, steps, per_listed_axis(draw_step, 1))) {
  op.summary = "Bounds out of range clamp, and steps may be negative";
  op.types = kAllTypes;
  op.conventions = {kNumpySlice};
  op.formula([](const Value& x, const auto& attrs) {
    Shape shape = x.shape();
    Strides strides = dense_strides(shape);
    int64_t offset = 0;
    require_distinct_axes(attrs.axes, x.rank());
    for (int i = 0; i < attrs.axes.rank(); ++i) {
      const int64_t axis = attrs.axes[i];
      const SliceRange range =
          slice_range(shape[axis], attrs.starts[i], attrs.ends[i], attrs.steps[i]);
      // Going backward from before the first element, ONNX starts at it and NumPy takes nothing.
      const bool starts_before = attrs.steps[i] < 0 && attrs.starts[i] < -shape[axis];
      shape[axis] = starts_before && x.numerics().follows(kNumpySlice) ? 0 : range.count;
      offset += range.first * strides[axis];
      strides[axis] *= range.step;
    }
    return strided(x, shape, strides, offset);
  });
}

namespace opfuzz {
namespace {

struct Bounds {
  Bounds(const Call& call, int entry) {
    const auto attrs = attributes_of<Attrs<"slice">>(call);
    extent = call.inputs[0].shape[attrs.axes[entry]];
    const auto resolved = [&](const Dims& list) {
      const int64_t bound = entry < list.rank() ? list[entry] : 0;
      return bound < 0 ? bound + extent : bound;
    };
    start = resolved(attrs.starts);
    end = resolved(attrs.ends);
  }
  int64_t extent;
  int64_t start;
  int64_t end;
};

/// At or past one end of the axis.
int64_t draw_outer_bound(Choices& choices, int64_t extent, bool is_high) {
  if (is_high)
    return choices.pick<int64_t>(
        {extent - 1, -1, extent, extent, extent + 1, extent + 9, INT32_MAX, INT64_MAX});
  return choices.pick<int64_t>(
      {0, 0, -extent, -extent - 1, -extent - 1, -extent - 9, INT32_MIN, INT64_MIN});
}

int64_t draw_inner_bound(Choices& choices, int64_t extent) {
  const int64_t bound = choices.below(extent);
  return choices.percent(35) ? bound - extent : bound;
}

int64_t draw_start(Choices& choices, const Call& call, int entry) {
  const Bounds bounds(call, entry);
  return choices.percent(50) ? draw_inner_bound(choices, bounds.extent)
                             : draw_outer_bound(choices, bounds.extent, choices.percent(30));
}

int64_t draw_end(Choices& choices, const Call& call, int entry) {
  const Bounds bounds(call, entry);
  const bool is_far_end = choices.percent(90);
  return choices.percent(40) ? draw_inner_bound(choices, bounds.extent)
                             : draw_outer_bound(choices, bounds.extent,
                                                (bounds.start <= bounds.extent / 2) == is_far_end);
}

/// Mostly in the direction from the start to the end, since the other gives nothing.
int64_t draw_step(Choices& choices, const Call& call, int entry) {
  const Bounds bounds(call, entry);
  const int64_t size =
      choices.percent(95) ? choices.pick({1, 1, 1, 1, 2, 2, 3, 5}) : bounds.extent + 1;
  return (bounds.start <= bounds.end) == choices.percent(95) ? size : -size;
}

}  // namespace
}  // namespace opfuzz
