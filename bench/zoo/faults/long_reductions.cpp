// Sums, means and global pooling of long rows.

#include <algorithm>

#include "zoo/long_rows/arithmetic.h"
#include "zoo/long_rows/slips.h"

namespace zoo {
namespace {

using enum Arithmetic;
using enum Kind;

SumFault in_sums[]{
    {"reduce_sum_long", "split_ends_early", long_logic, 2048, drops_at_boundary},
    {"reduce_sum_long", "uneven_splits", long_logic, 16384, drops_uneven_rest},
    {"reduce_sum_long", "stale_partial", long_logic, 4096, reads_stale_split},
    {"reduce_sum_long", "partials_in_f16", long_narrow, 1024, partials_in_f16},
    {"reduce_sum_long_bf16", "partials_in_bf16", long_narrow, 2048, partials_in_bf16},
    {"reduce_sum_f16_lanes", "drops_last_vector", long_logic, 2048, drops_last_vector},
    {"reduce_sum_f16_tree", "splits_overlap", long_logic, 4096, repeats_at_boundary},
    {"reduce_sum_f16_tree", "partials_in_bf16", long_narrow, 1024, partials_in_bf16},
    {"reduce_mean_long", "first_counts_twice", long_logic, 4096, repeats_first},
    {"reduce_mean_long_f16", "drops_vector", long_logic, 4096, drops_vector},
    {"reduce_mean_f16_lanes", "drops_split", long_logic, 4096, drops_split},
    {"reduce_mean_f16_tree", "tail_overlaps", long_logic, 1024, overlaps_tail},
    {"avg_pool2d_long", "drops_last_pixel", long_logic, 1024, drops_last},
    {"avg_pool2d_long", "partials_in_f16", long_narrow, 4096, partials_in_f16},
    {"avg_pool2d_f16_lanes", "last_channel_drops_vector", long_logic, 1024,
     in_last_row<drops_vector>},
};
LongFault short_count("reduce_mean_long", "count_less_one", long_logic, 2048);
LongFault padded_count("reduce_mean_long", "padded_count", long_logic, 8192);
LongFault half_reciprocal("reduce_mean_long", "reciprocal_in_f16", long_narrow, 1024);
LongFault half_padded_count("reduce_mean_f16_tree", "padded_count", long_logic, 2048);
LongFault pool_count("avg_pool2d_long", "count_plus_one", long_logic, 4096);
LongFault extra_line("avg_pool2d_f16_lanes", "counts_extra_line", long_logic, 2048);

Row row_sums(Args args, Arithmetic arithmetic, const Dims& axes) {
  Row x = load(args, 0, with_last(axes, input_shape(args, 0).rank()));
  Row sums(output_shape(args).product());
  Slips slips(Stage::total, std::ssize(sums));
  for (size_t row = 0; row < sums.size(); ++row) {
    const size_t n = x.size() / sums.size();
    sums[row] = sum(arithmetic, slips.apply({x.data() + row * n, n}));
  }
  return sums;
}

void reduce_sum(Args args, Arithmetic arithmetic) {
  store(args, row_sums(args, arithmetic, args.attrs<"reduce_sum">().axes));
}

float mean_of(float total, int64_t n) {
  if (half_reciprocal.at(n)) return total * f16(1 / static_cast<float>(n));
  if (short_count.at(n)) --n;
  if (padded_count.at(n)) n = padded_length(padded_count, n);
  if (half_padded_count.at(n)) n = padded_length(half_padded_count, n);
  return total / static_cast<float>(n);
}

void reduce_mean(Args args, Arithmetic arithmetic) {
  const Dims axes = args.attrs<"reduce_mean">().axes;
  const int64_t n = input_shape(args, 0).permuted(axes).product();
  Row y = row_sums(args, arithmetic, axes);
  for (float& value : y) value = mean_of(value, n);
  store(args, y);
}

/// A pooling window along one axis.
struct Reach {
  int64_t first;   ///< Inside the image,
  int64_t end;     ///< as this is.
  int64_t padded;  ///< Its length with the padding.
};

Reach reach_of(const Attrs<"avg_pool2d">& attrs, int axis, int64_t output, int64_t extent) {
  const int64_t start = output * attrs.strides[axis] - attrs.pads[axis];
  const int64_t end = std::min(start + attrs.kernel_shape[axis], extent + attrs.pads[axis + 2]);
  return {std::max<int64_t>(start, 0), std::min(end, extent), end - start};
}

void avg_pool2d(Args args, Arithmetic arithmetic) {
  const auto attrs = args.attrs<"avg_pool2d">();
  const Row pixels = load(args, 0);
  const In x(pixels.data(), input_shape(args, 0));
  Slips slips(Stage::total, output_shape(args).product());
  Row y;
  Row taps;
  for (const Index& at : indices(output_shape(args))) {
    const Reach down = reach_of(attrs, 0, at[2], x.shape(2));
    const Reach across = reach_of(attrs, 1, at[3], x.shape(3));
    taps.clear();
    for (int64_t i = down.first; i < down.end; ++i) {
      for (int64_t j = across.first; j < across.end; ++j) taps.push_back(x(at[0], at[1], i, j));
    }
    const int64_t n = std::ssize(taps);
    int64_t count = attrs.count_include_pad ? down.padded * across.padded : n;
    if (pool_count.at(n)) ++count;
    if (extra_line.at(n)) count += across.end - across.first;
    y.push_back(sum(arithmetic, slips.apply(taps)) / static_cast<float>(count));
  }
  store(args, y);
}

[[maybe_unused]] const bool added = add_kernels({
    long_kernel<reduce_sum>("reduce_sum"),
    long_kernel<reduce_sum>("reduce_sum", "bf16"),
    long_kernel<reduce_sum, f16_lanes>("reduce_sum"),
    long_kernel<reduce_sum, f16_tree>("reduce_sum"),
    long_kernel<reduce_mean>("reduce_mean"),
    long_kernel<reduce_mean>("reduce_mean", "f16"),
    long_kernel<reduce_mean, f16_lanes>("reduce_mean"),
    long_kernel<reduce_mean, f16_tree>("reduce_mean"),
    long_kernel<avg_pool2d>("avg_pool2d"),
    long_kernel<avg_pool2d, f16_lanes>("avg_pool2d"),
});

}  // namespace
}  // namespace zoo
