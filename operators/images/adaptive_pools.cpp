// Pools whose windows follow from the size of the result.

#include <opfuzz/operators/windows.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

/// The windows of one axis. They cover it, and neighbours may share an element.
struct Bins {
  int64_t extent;
  int64_t count;

  int64_t start(int64_t bin) const { return bin * extent / count; }
  int64_t length(int64_t bin) const {
    return ((bin + 1) * extent + count - 1) / count - start(bin);
  }
  int64_t longest() const {
    int64_t most = 1;
    for (int64_t bin = 0; bin < count; ++bin) most = std::max(most, length(bin));
    return most;
  }
};

/// [batch, channels, rows, their taps, columns, their taps]. Short windows end in `fill`.
Value binned(Value x, const Dims& counts, const Value& fill) {
  Shape shape = x.shape().range(0, 2);
  for (int axis = 2; axis < 4; ++axis) {
    const Bins bins{x.shape(axis), counts[axis - 2]};
    const int64_t taps = bins.longest();
    const auto source = [&](int64_t i) {
      return i % taps < bins.length(i / taps) ? bins.start(i / taps) + i % taps : -1;
    };
    if (bins.extent % bins.count != 0) x = take(x, axis, bins.count * taps, source, fill);
    shape = shape + Shape{bins.count, taps};
  }
  return reshape(x, shape);
}

/// Global pooling, whole divisions, the sizes of classifiers' heads, and at times more than there
/// is.
int64_t draw_bin_count(Choices& choices, const Call& call, int axis) {
  const int64_t extent = call.inputs[0].shape[2 + axis];
  const int64_t any = choices.between(1, extent <= 16 ? 2 * extent + 1 : extent);
  return choices.pick<int64_t>(
      {1, 1, std::max<int64_t>(extent / 2, 1), extent, 3, 7, any, any, any});
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(adaptive_avg_pool2d, "x[n, c, h, w] -> y",
                (Ints, output_size, list(2, 1, draw_bin_count))) {
  op.summary = "Window i goes from floor(i * in / out) up to ceil((i + 1) * in / out)";
  take_images(op);
  op.formula([](const Value& x, const auto& attrs) {
    const Value windows = binned(x, attrs.output_size, 0);
    const Value means = squeeze(mean(windows, {3, 5}), {3, 5});
    const auto lengths = [&](int axis, const Shape& shape) {
      const Bins bins{x.shape(axis), shape[0]};
      return tabulate(x.formula(), DType::i32, shape, [&](int64_t i) { return bins.length(i); });
    };
    const Value counts = lengths(2, {attrs.output_size[0], 1}) * lengths(3, {attrs.output_size[1]});
    const Value correction = (windows.shape(3) * windows.shape(5)) / counts;
    return with_scale(means * correction, scale_of(means) * correction);
  });
}

OPFUZZ_OPERATOR(adaptive_max_pool2d, "x[n, c, h, w] -> y",
                (Ints, output_size, list(2, 1, draw_bin_count))) {
  op.summary = "The windows of adaptive_avg_pool2d, and NaN wins";
  op.follows_shift = true;
  take_images(op);
  op.formula([](const Value& x, const auto& attrs) {
    return squeeze(max(binned(x, attrs.output_size, -HUGE_VAL), {3, 5}), {3, 5});
  });
}
