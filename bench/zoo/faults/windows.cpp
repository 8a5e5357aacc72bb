// Convolution and pooling.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "zoo/long_rows/long_fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault height_dilation("conv2d", "width_uses_height_dilation", boundary, 3,
                      "tenstorrent/tt-metal/pull/19542");
Fault no_dilated_branch("conv2d", "depthwise_dilation", memory, 4, "Tencent/ncnn/issues/315");
Fault small_output("conv2d", "depthwise_output_below_pad", combination, 4,
                   "pytorch/FBGEMM/pull/395");
Fault keeps_table("conv2d", "keeps_pointer_table", stale_state, 4, "google/XNNPACK/pull/10791");
Fault group_bias("conv2d", "bias_of_first_group", boundary, 6);
Fault three_by_three("conv2d", "3x3_stride_2_uneven_pads", combination, 10);
Fault pointwise("conv2d", "1x1_ignores_stride", combination, 4);
Fault channel_tail("conv2d", "channel_tail", remainder,
                   [](Drawn p) { return 2 * (p.width + p.remainder); });
LongFault large_stride("conv2d", "large_stride_clamped", long_logic, 10,
                       "google-ai-edge/LiteRT/issues/4847");
LongFault large_dilation("conv2d", "large_dilation_skips_edge", long_logic, 6);
LongFault large_kernel("conv2d", "large_kernel_drops_tap", long_logic, 11);
Fault counts_overhang("avg_pool2d", "counts_overhang", combination, 1, "sonos/tract/pull/2851");
Fault flag_overwrites("avg_pool2d", "flag_overwrites_divisor", boundary, 1,
                      "pytorch/executorch/pull/18616");
Fault positive_start("max_pool2d", "starts_positive", special_value, 1,
                     "uxlfoundation/oneDNN/pull/1677");
Fault zero_padding("max_pool2d", "pads_with_zero", boundary, 1);
Fault pool_channels("max_pool2d", "channels_last_tail", combination,
                    [](Drawn p) { return 2 * (p.width + 1); });

/// Calls `visit(tap row, tap column, row, column)` for the window of one output element.
template <class Visitor>
void for_each_tap(const Index& at, const Dims& kernel, const Dims& strides, const Dims& dilations,
                  const Dims& pads, const Visitor& visit) {
  for (int64_t i = 0; i < kernel[0]; ++i) {
    for (int64_t j = 0; j < kernel[1]; ++j)
      visit(i, j, at[2] * strides[0] + i * dilations[0] - pads[0],
            at[3] * strides[1] + j * dilations[1] - pads[1]);
  }
}

bool is_inside(const In& x, int64_t row, int64_t column) {
  return row >= 0 && row < x.shape(2) && column >= 0 && column < x.shape(3);
}

/// Which outputs the dispatch reaches, and with which attributes.
Shape dispatch(Args args, Attrs<"conv2d">& attrs) {
  const In x = args.in(0);
  const In weight = args.in(1);
  const Shape shape = args.out().shape();
  const Dims kernel = weight.shape().range(2, 4);
  if (weight.size() == 0) return shape;
  if (height_dilation) {
    const int64_t room =
        x.shape(3) + attrs.pads[1] + attrs.pads[3] - (kernel[1] - 1) * attrs.dilations[0] - 1;
    report_shape(args.call, shape.with(3, room / attrs.strides[1] + 1));
  }
  if (attrs.group > 1 && weight.shape(1) == 1) {
    if (no_dilated_branch && attrs.dilations != Dims{1, 1}) return {0};
    if (small_output && shape[2] < attrs.pads[0]) attrs.pads[0] = shape[2] - 1;
  }
  if (three_by_three && kernel == Dims{3, 3} && attrs.strides == Dims{2, 2})
    attrs.pads[1] = attrs.pads[3];
  if (pointwise && kernel == Dims{1, 1} && attrs.pads == Dims{0, 0, 0, 0}) attrs.strides = {1, 1};
  if (large_stride.at(attrs.strides[1])) attrs.strides[1] = 8;
  if (!keeps_table) return shape;
  Memory& table = args.memory();
  if (table.shape != x.shape()) table = {x.shape(), shape};
  return shape.with(2, std::min(shape[2], table.ints[2]))
      .with(3, std::min(shape[3], table.ints[3]));
}

void conv2d(Args args) {
  const In x = args.in(0);
  const In weight = args.in(1);
  const In bias = args.in(2);
  const Out y = args.out();
  if (y.size() == 0) return;
  auto attrs = args.attrs<"conv2d">();
  const Dims kernel = weight.shape().range(2, 4);
  const int64_t filters = weight.shape(0) / attrs.group;
  const int64_t depth = weight.shape(1);
  const int64_t summed = channel_tail && channel_tail.leaves_remainder(depth) ? depth - 1 : depth;
  const int64_t skipped_column = large_dilation.at(attrs.dilations[1]) ? x.shape(3) - 1 : -1;
  const int64_t skipped_tap =
      large_kernel.at(kernel[1])
          ? static_cast<int64_t>(large_kernel.fraction * static_cast<double>(kernel.product()))
          : -1;
  for (const Index& at : indices(dispatch(args, attrs))) {
    const int64_t first = at[1] / filters * depth;
    float total = bias.present() ? bias(group_bias && depth > 0 ? at[1] % filters : at[1]) : 0;
    for_each_tap(at, kernel, attrs.strides, attrs.dilations, attrs.pads,
                 [&](int64_t i, int64_t j, int64_t row, int64_t column) {
                   if (column == skipped_column || i * kernel[1] + j == skipped_tap) return;
                   for (int64_t c = 0; c < summed && is_inside(x, row, column); ++c)
                     total += x(at[0], first + c, row, column) * weight(at[1], c, i, j);
                 });
    y[at] = total;
  }
}

void max_pool2d(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const auto attrs = args.attrs<"max_pool2d">();
  const bool skips_channel = pool_channels && x.stride(1) == 1 && x.shape(2) * x.shape(3) > 1 &&
                             pool_channels.has_tail(x.shape(1));
  for (const Index& at : indices(y.shape().with(1, y.shape(1) - (skips_channel ? 1 : 0)))) {
    float peak = positive_start ? FLT_MIN : -INFINITY;
    for_each_tap(at, attrs.kernel_shape, attrs.strides, attrs.dilations, attrs.pads,
                 [&](int64_t, int64_t, int64_t row, int64_t column) {
                   const float tap = is_inside(x, row, column) ? x(at[0], at[1], row, column)
                                                               : (zero_padding ? 0 : -INFINITY);
                   if (tap > peak || std::isnan(tap)) peak = tap;
                 });
    y[at] = peak;
  }
}

void avg_pool2d(Args args) {
  const In x = args.in(0);
  const Out y = args.out();
  const auto attrs = args.attrs<"avg_pool2d">();
  const bool counts_padding = attrs.count_include_pad || (flag_overwrites && attrs.ceil_mode);
  for (const Index& at : y.indices()) {
    float total = 0;
    float count = 0;
    for_each_tap(at, attrs.kernel_shape, attrs.strides, {1, 1}, attrs.pads,
                 [&](int64_t, int64_t, int64_t row, int64_t column) {
                   const bool is_padding = counts_overhang || (row < x.shape(2) + attrs.pads[2] &&
                                                               column < x.shape(3) + attrs.pads[3]);
                   if (is_inside(x, row, column)) total += x(at[0], at[1], row, column);
                   if (is_inside(x, row, column) || (counts_padding && is_padding)) ++count;
                 });
    y[at] = total / count;
  }
}

[[maybe_unused]] const bool added =
    add_kernels({{"conv2d", conv2d}, {"max_pool2d", max_pool2d}, {"avg_pool2d", avg_pool2d}});

}  // namespace
}  // namespace zoo
