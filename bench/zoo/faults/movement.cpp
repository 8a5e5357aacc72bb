// Kernels that move the elements of one input.

#include <opfuzz/generators/attributes.h>

#include <algorithm>
#include <cmath>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault unclamped_end("slice", "unclamped_end", boundary, 1, "flagos-ai/FlagGems/pull/2187");
Fault stops_at_zero("slice", "backward_stops_at_zero", boundary, 1);
Fault short_bounds("slice", "bounds_in_32_bits", boundary, 1);
Fault sorts_axes("slice", "assumes_sorted_axes", boundary, 1);
Fault inner_step("slice", "inner_step_3_vector_path", combination,
                 [](Drawn p) { return 3 * p.tile + 1; });
Fault all_units("transpose", "all_unit_axes", shape, 1, "opencv/opencv/pull/21221");
Fault one_order("transpose", "one_permutation", band, [](Drawn p) { return 1 << p.rank; });
Fault tile_corner("transpose", "tile_corner", remainder,
                  [](Drawn p) { return (p.width + 1) * (p.width + 1); });
Fault keeps_order("transpose", "keeps_permutation", stale_state, 8);
Fault reflects_once("pad", "reflects_once", boundary, 2, "microsoft/onnxruntime/issues/16401");
Fault crops_first("pad", "crops_first", boundary, 2, "microsoft/onnxruntime/issues/11828");
Fault wraps_once("pad", "wraps_once", boundary, 2);
Fault clears("pad", "clears_for_minus_zero", special_value, 1);
Fault edge_corner("pad", "edge_corner", combination, 1);
Fault interleaves("tile", "interleaves_outer_axis", combination, 2);
Fault one_mode("depth_to_space", "large_blocks_ignore_mode", combination, 18);

void copy(const In& from, const Out& to) {
  for (int64_t i = 0; i < to.size(); ++i) to[i] = from[i];
}

void slice(Args args) {
  In x = args.in(0);
  const Out y = args.out();
  auto attrs = args.attrs<"slice">();
  if (x.size() == 0) return;
  for (int64_t& axis : attrs.axes) axis = normalize_axis(axis, x.rank());
  if (sorts_axes) std::ranges::sort(attrs.axes);
  for (int i = 0; i < attrs.axes.rank(); ++i) {
    const int64_t axis = attrs.axes[i];
    const int64_t step = attrs.steps[i];
    int64_t end = short_bounds ? static_cast<int32_t>(attrs.ends[i]) : attrs.ends[i];
    if (stops_at_zero && step < 0 && end < -x.shape(axis)) end = 0;
    if (unclamped_end && step > 0 && end > x.shape(axis) && y.size() > 0)
      y[Index::filled(y.rank(), 0).with(axis, y.shape(axis))] = 0;
    x = x.slice(axis, attrs.starts[i], end, step);
    if (inner_step && axis == x.rank() - 1 && step == 3 && x.shape(-1) > inner_step.tile)
      x = {x.data(), x.shape(), x.strides().with(-1, x.stride(-1) / 3 * 2)};
  }
  report_shape(args.call, x.shape());
  if (x.shape() == y.shape()) copy(x, y);
}

bool is_faulty_order(const In& x, const Dims& order) {
  int64_t count = 1;
  for (int rank = 2; rank <= one_order.rank; ++rank) count *= rank;
  const auto which = 1 + static_cast<int64_t>(one_order.fraction * static_cast<double>(count - 1));
  return order == nth_permutation(one_order.rank, which) && std::ranges::min(x.shape()) > 1;
}

void transpose(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  Dims order = args.attrs<"transpose">().perm;
  if (x.size() == 0) return;
  if (all_units && x.size() == 1 && x.rank() > 1) throw Error("no axis is left");
  if (one_order && is_faulty_order(x, order)) return copy(x, y);
  if (keeps_order) {
    Memory& plan = args.memory();
    if (plan.shape != x.shape()) plan = {x.shape(), order};
    order = plan.ints;
  }
  copy(x.transpose(order), y);
  if (tile_corner && order == Dims{1, 0} && tile_corner.has_tail(x.shape(0)) &&
      tile_corner.has_tail(x.shape(1)))
    y[y.size() - 1] = x[0];
}

/// The coordinate that a padded one reads.
int64_t unpadded(Text mode, int64_t i, int64_t extent) {
  if (extent == 1 || mode == "edge") return std::clamp<int64_t>(i, 0, extent - 1);
  if (mode == "wrap") return wraps_once ? (i + extent) % extent : (i % extent + extent) % extent;
  if (reflects_once) return i < extent ? std::abs(i) : 2 * (extent - 1) - i;
  const int64_t phase = std::abs(i) % (2 * extent - 2);
  return phase < extent ? phase : 2 * extent - 2 - phase;
}

void pad(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const auto attrs = args.attrs<"pad">();
  const auto value =
      static_cast<float>(clears && x.size() > 0 && attrs.value == 0 ? 0 : attrs.value);
  const bool is_constant = attrs.mode == "constant";
  for (const Index& i : y.indices()) {
    int outside = 0;
    int64_t offset = 0;
    for (int axis = 0; axis < x.rank(); ++axis) {
      int64_t at = i[axis] - attrs.pads[axis];
      if (at < 0 || at >= x.shape(axis)) {
        const int64_t cropped = crops_first ? std::max<int64_t>(-attrs.pads[axis], 0) : 0;
        if (!is_constant)
          at = cropped + unpadded(attrs.mode, at - cropped, x.shape(axis) - cropped);
        ++outside;
      }
      offset += at * x.stride(axis);
    }
    const bool is_skipped = edge_corner && outside > 2 && attrs.mode == "edge";
    y[i] = is_skipped || (outside > 0 && is_constant) ? value : x.data()[offset];
  }
}

void tile(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const Dims repeats = args.attrs<"tile">().repeats;
  for (const Index& i : y.indices()) {
    Index source = i;
    for (int axis = 0; axis < x.rank(); ++axis) source[axis] %= x.shape(axis);
    if (interleaves && x.rank() == interleaves.rank) source[0] = i[0] / repeats[0];
    y[i] = x[source];
  }
}

void depth_to_space(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const auto attrs = args.attrs<"depth_to_space">();
  const int64_t block = attrs.blocksize;
  const bool is_depth_first = attrs.mode == "DCR" || (one_mode && block > 2);
  for (const Index& i : y.indices()) {
    const int64_t place = i[2] % block * block + i[3] % block;
    const int64_t channel =
        is_depth_first ? place * y.shape(1) + i[1] : i[1] * block * block + place;
    y[i] = x(i[0], channel, i[2] / block, i[3] / block);
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {"slice", slice},
    {"transpose", transpose},
    {"pad", pad},
    {"tile", tile},
    {"depth_to_space", depth_to_space},
});

}  // namespace
}  // namespace zoo
