#include <opfuzz/operators/define.h>

#include <algorithm>

namespace opfuzz {
namespace {

int64_t draw_pad(Choices& choices, const Call& call, int entry) {
  const Shape& shape = call.inputs[0].shape;
  const int rank = shape.rank();
  const int64_t extent = shape[entry % rank];
  const int64_t before = entry < rank ? 0 : call.attributes[0].ints[entry - rank];
  const int64_t left = extent + std::min<int64_t>(before, 0);
  if (choices.percent(rank <= 2 ? 25 : 55)) return 0;
  if (left > 0 && choices.percent(20))
    return -choices.between(1, choices.percent(10) ? left : std::max<int64_t>(left - 1, 1));
  // Pads as wide as the axis need more than one reflection.
  if (extent > 0 && extent <= 64 && choices.percent(rank <= 2 ? 40 : 15)) {
    return choices.pick({extent - 1, extent, extent + 1, 2 * extent - 1, 2 * extent + 1});
  }
  return choices.log_between(1, rank <= 2 ? 19 : 3);
}

/// Why an axis cannot be padded from its own elements, or null.
const char* undefined_copy(std::string_view mode, int64_t extent, int64_t before, int64_t after) {
  const auto [least, most] = std::minmax(before, after);
  if (mode == "constant" || most <= 0) return nullptr;
  if (extent + std::min<int64_t>(least, 0) == 0) return "only constant mode can pad an empty axis";
  // Runtimes disagree on whether the cropped elements take part.
  return mode == "wrap" && least < 0 ? "wrap mode cannot both crop and pad one axis" : nullptr;
}

AttributeSpec mode_that_fits() {
  AttributeSpec spec = attribute::text({"constant", "reflect", "edge", "wrap"});
  spec.draw = [any_mode = spec.draw](Choices& choices, const Call& call, Attribute& mode) {
    any_mode(choices, call, mode);
    const Shape& shape = call.inputs[0].shape;
    const Dims& pads = call.attributes[0].ints;
    for (int axis = 0; axis < shape.rank() && pads.rank() == 2 * shape.rank(); ++axis) {
      if (undefined_copy(mode.text, shape[axis], pads[axis], pads[axis + shape.rank()]) !=
          nullptr) {
        mode.text = "constant";
      }
    }
  };
  return spec;
}

int64_t source_of(std::string_view mode, int64_t i, int64_t extent) {
  if (i >= 0 && i < extent) return i;
  if (mode == "constant") return -1;
  if (mode == "edge" || extent == 1) return std::clamp<int64_t>(i, 0, extent - 1);
  const int64_t period = mode == "wrap" ? extent : 2 * extent - 2;
  const int64_t phase = (i % period + period) % period;
  return phase < extent ? phase : period - phase;
}

}  // namespace
}  // namespace opfuzz

OPFUZZ_OPERATOR(pad, "x[dims...] -> y", (Ints, pads, per_axis(2, draw_pad)),
                (Text, mode, mode_that_fits()), (Real, value, element())) {
  op.summary = "All befores, then all afters; negative pads crop, after mirroring";
  op.types = kAllTypes;
  op.formula([](Value x, const auto& attrs) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t extent = x.shape(axis);
      const int64_t before = attrs.pads[axis];
      const int64_t after = attrs.pads[axis + x.rank()];
      if (before == 0 && after == 0) continue;
      require(std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0) >= -extent,
              "the pads crop more than the axis holds");
      const char* undefined = undefined_copy(attrs.mode, extent, before, after);
      require(undefined == nullptr, undefined);
      const auto source = [&](int64_t i) { return source_of(attrs.mode, i - before, extent); };
      x = take(x, axis, before + extent + after, source, attrs.value, {before, before + extent});
    }
    return x;
  });
}
