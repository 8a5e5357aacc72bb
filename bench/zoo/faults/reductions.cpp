#include <algorithm>
#include <cfloat>
#include <cmath>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;
using Row = std::vector<float>;

Fault no_scalar("reduce_sum", "rank_0", shape, 1, "microsoft/onnxruntime/pull/17041");
Fault skips_empty("reduce_sum", "empty_unwritten", shape, 0);
Fault merges_axes("reduce_sum", "merges_separate_axes", boundary, 4);
Fault counts_twice("reduce_sum", "tail_counts_twice", remainder,
                   [](Drawn p) { return p.width + p.remainder; });
Fault loses_term("reduce_sum", "long_row_loses_term", threshold,
                 [](Drawn p) { return p.threshold + 1; });
Fault lost_update("reduce_sum", "lost_update", race, [](Drawn p) { return 2 * p.width; });
Fault half_total("reduce_sum_f16", "accumulates_in_f16", precision, 3);
Fault byte_count("reduce_mean", "count_in_8_bits", threshold, 256);
Fault reads_packed("reduce_mean", "ignores_strides", layout, 2);
Fault finite_start("reduce_max", "starts_finite", special_value, 1);
Fault lanes_lose_nan("reduce_max", "lanes_lose_nan", special_value,
                     [](Drawn p) { return p.width; });
Fault placeholder("argmax", "placeholder_survives", special_value, 1,
                  "microsoft/onnxruntime/issues/31161");
Fault last_tie("argmax", "last_of_equals", special_value, 2);
Fault lane_tie("argmax", "ties_across_lanes", combination, [](Drawn p) { return p.width + 1; });
Fault half_index("argmax", "index_in_f16", threshold, 2050);
Fault both_flags("cumsum", "reverse_ignores_exclusive", boundary, 1);
Fault writes_early("cumsum", "exclusive_in_place", aliasing, 2);
Fault subtracts("cumsum", "exclusive_by_subtracting", cancellation, 1);
Fault loses_carry("cumsum", "third_block_carry", threshold,
                  [](Drawn p) { return 16 * p.width + 1; });

/// Stores what `reduce` makes of each row along these axes.
template <class T, class Result>
void reduce_rows(const Tensor<const T>& x, const Tensor<Result>& y, const Dims& axes,
                 Result (*reduce)(const Row&)) {
  const unsigned listed = require_distinct_axes(axes, x.rank());
  Dims kept;
  Dims reduced;
  for (int axis = 0; axis < x.rank(); ++axis)
    (((listed >> axis) & 1U) != 0 ? reduced : kept).push_back(axis);
  const bool is_split = reduced.rank() > 1 && reduced[-1] - reduced[0] >= reduced.rank();
  const Tensor<const T> rows = merges_axes && is_split ? x : x.transpose(kept + reduced);
  Row row(x.shape().permuted(reduced).product());
  if ((no_scalar && x.rank() == 0) || (skips_empty && row.empty())) return;
  const IndexRange all = rows.indices();
  auto next = all.begin();
  for (int64_t i = 0; i < y.size(); ++i) {
    for (float& element : row) {
      element = rows[*next];
      ++next;
    }
    y[i] = reduce(row);
  }
}

float sum(const Row& row) {
  int64_t n = std::ssize(row);
  float total =
      counts_twice && counts_twice.leaves_remainder(n) ? row[n - counts_twice.remainder] : 0;
  if (loses_term && n > loses_term.threshold) --n;
  if (lost_update && n >= lost_update.minimum() && loses_race(10 * lost_update.tile)) n /= 2;
  for (int64_t i = 0; i < n; ++i)
    total = half_total ? static_cast<float>(f16(total + row[i])) : total + row[i];
  return total;
}

float mean(const Row& row) {
  return sum(row) / static_cast<float>(byte_count ? row.size() % 256 : row.size());
}

float largest(const Row& row) {
  const bool sees_nan = !lanes_lose_nan || std::ssize(row) < lanes_lose_nan.width;
  float peak = finite_start && !row.empty() ? -FLT_MAX : -INFINITY;
  for (const float element : row)
    peak = element > peak || (sees_nan && std::isnan(element)) ? element : peak;
  return peak;
}

int64_t first_largest(const Row& row) {
  int64_t best = 0;
  for (int64_t i = 1; i < std::ssize(row) && !std::isnan(row[best]); ++i) {
    const bool wins_tie = last_tie || (lane_tie && i % lane_tie.width < best % lane_tie.width);
    if (row[i] > row[best] || std::isnan(row[i]) || (wins_tie && row[i] == row[best])) best = i;
  }
  if (placeholder && row[best] == -INFINITY) return INT32_MAX;
  return half_index ? static_cast<int64_t>(std::min<float>(f16(best), 65504)) : best;
}

template <class T>
void reduce_sum(Args args) {
  reduce_rows<T, T>(args.in<T>(0), args.out<T>(), args.attrs<"reduce_sum">().axes,
                    [](const Row& row) -> T { return sum(row); });
}

void reduce_mean(Args args) {
  reduce_rows(reads_packed ? packed(args.in(0)) : args.in(0), args.out(),
              args.attrs<"reduce_mean">().axes, mean);
}

void reduce_max(Args args) {
  reduce_rows(args.in(0), args.out(), args.attrs<"reduce_max">().axes, largest);
}

void argmax(Args args) {
  reduce_rows(args.in(0), args.out<i64>(), {args.attrs<"argmax">().axis}, first_largest);
}

void scan(const In& x, const Out& y, bool is_exclusive) {
  float total = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (loses_carry && i == loses_carry.minimum() - 1) total = 0;
    if (writes_early && is_exclusive) y(i) = total;
    const float term = x(i);
    const float before = subtracts ? (total + term) - term : total;
    total += term;
    y(i) = is_exclusive ? before : total;
  }
}

void cumsum(Args args) {
  const auto [axis, exclusive, reverse] = args.attrs<"cumsum">();
  In x = args.in(0);
  Out y = args.out();
  if (x.size() == 0) return;
  if (reverse) {
    x = x.slice(axis, -1, INT64_MIN, -1);
    y = y.slice(axis, -1, INT64_MIN, -1);
  }
  for (const Index& i : indices(x.shape().with(axis, 1)))
    scan(x.line(axis, i), y.line(axis, i), exclusive && !(both_flags && reverse));
}

[[maybe_unused]] const bool added = add_kernels({
    {"reduce_sum", reduce_sum<f32>},
    {.op = "reduce_sum", .run = reduce_sum<f16>, .dtype = "f16"},
    {"reduce_mean", reduce_mean},
    {"reduce_max", reduce_max},
    {"argmax", argmax},
    {"cumsum", cumsum, kInPlace},
});

}  // namespace
}  // namespace zoo
