// Sorting, routing and the experts' products, with the backward pass of those.

#include <algorithm>
#include <numeric>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

FurtherFault padding_index("argsort", "padding_ties_with_infinity", combination, 3,
                           "tenstorrent/tt-metal/issues/53326");
FurtherFault reverses("argsort", "descending_reverses_ties", special_value, 2);
FurtherFault zeros_by_bits("argsort", "orders_zeros_by_bits", special_value, 2);
FurtherFault float_keys("argsort_i32", "keys_in_f32", precision, 2,
                        "tenstorrent/tt-metal/issues/46331");
FurtherFault signed_nan("topk", "negative_nan_is_least", special_value, 2);
FurtherFault first_equal("topk", "ties_repeat_an_index", special_value, 2);
FurtherFault few_candidates("topk", "few_candidates_from_each_block", combination,
                            [](Drawn p) { return 8 * p.width + 1; });
FurtherFault short_index("topk", "index_in_16_bits", threshold, 32769);
FurtherFault cleared("moe_route", "clears_picked_score_to_zero", magnitude, 2);
FurtherFault padded_experts("moe_route", "padding_joins_softmax", remainder,
                            [](Drawn p) { return p.width + 1; });
FurtherFault guarded_sum("moe_route", "epsilon_in_renormalization", magnitude, 1);
FurtherFault one_step("grouped_matmul", "steps_over_one_group_only", shape, 7);
FurtherFault tile_group("grouped_matmul", "last_tile_spills_one_row", combination,
                        [](Drawn p) { return p.width + 4; });
Fault empty_group("grouped_matmul_backward", "empty_group_unwritten", memory, 7,
                  "pytorch/pytorch/issues/172439");
Fault split_rows("grouped_matmul_backward", "odd_split_loses_row", combination,
                 [](Drawn p) { return 3 * (8 * p.width + 1) + 2; });

/// The places of a row in order, with ties in theirs. NaN is the greatest.
std::vector<int64_t> order_of(const std::vector<double>& keys, bool is_descending) {
  const auto is_less = [](double a, double b) {
    if (signed_nan && std::isnan(a) && std::signbit(a)) return !(std::isnan(b) && std::signbit(b));
    if (signed_nan && std::isnan(b) && std::signbit(b)) return false;
    if (zeros_by_bits && a == b) return std::signbit(a) && !std::signbit(b);
    return a < b || (std::isnan(b) && !std::isnan(a));
  };
  std::vector<int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int64_t i, int64_t j) {
    if (is_less(keys[i], keys[j])) return !is_descending || reverses;
    return is_less(keys[j], keys[i]) ? is_descending && !reverses : i < j;
  });
  if (is_descending && reverses) std::ranges::reverse(order);
  return order;
}

template <class T>
std::vector<double> keys_of(const Tensor<const T>& row) {
  std::vector<double> keys;
  for (int64_t i = 0; i < row.size(); ++i)
    keys.push_back(float_keys ? static_cast<float>(row(i)) : static_cast<double>(row(i)));
  return keys;
}

template <class T>
void argsort(Args args) {
  const auto x = args.in<T>(0);
  const bool is_descending = args.attrs<"argsort">().descending;
  const int64_t n = x.shape(-1);
  const double padding = is_descending ? -HUGE_VAL : HUGE_VAL;
  for (const Index& at : indices(x.shape().with(-1, 1))) {
    const std::vector<double> keys = keys_of(x.line(-1, at));
    const std::vector<int64_t> order = order_of(keys, is_descending);
    const auto places = args.out<int64_t>().line(-1, at);
    for (int64_t i = 0; i < n; ++i) places(i) = order[i];
    // A network pads the row to a power of two, and may put a filler before its equal.
    if (padding_index && (n & (n - 1)) != 0 && keys[order.back()] == padding) places(n - 1) = n;
  }
}

/// Moves to the back what a first pass over blocks, which keeps a fixed number, would drop.
void keep_few_of_each_block(std::vector<int64_t>& order) {
  const int64_t block = 8 * few_candidates.width;
  if (std::ssize(order) <= block) return;
  std::vector<int64_t> taken(order.size());
  std::vector<int64_t> kept;
  std::vector<int64_t> dropped;
  for (const int64_t i : order)
    (taken[i / block]++ < few_candidates.width ? kept : dropped).push_back(i);
  std::ranges::copy(dropped, std::ranges::copy(kept, order.begin()).out);
}

void topk(Args args) {
  const In x = args.in(0);
  const auto attrs = args.attrs<"topk">();
  for (const Index& at : indices(x.shape().with(-1, 1))) {
    const In row = x.line(-1, at);
    std::vector<int64_t> order = order_of(keys_of(row), attrs.largest);
    if (few_candidates) keep_few_of_each_block(order);
    const Out values = args.out(0).line(-1, at);
    const auto places = args.out<int64_t>(1).line(-1, at);
    for (int64_t i = 0; i < attrs.k; ++i) {
      values(i) = row(order[i]);
      places(i) = short_index ? static_cast<int16_t>(order[i]) : order[i];
      if (first_equal && i > 0 && values(i) == values(i - 1)) places(i) = places(i - 1);
    }
  }
}

std::vector<double> scores_of(const In& logits, bool is_softmax) {
  const int64_t n = logits.size();
  const int64_t fillers = padded_experts && padded_experts.has_tail(n)
                              ? padded_experts.width - n % padded_experts.width
                              : 0;
  float peak = fillers > 0 ? 0 : -INFINITY;
  for (int64_t i = 0; i < n; ++i) peak = std::max(peak, logits(i));
  float total = fillers > 0 ? as_float(fillers) * std::exp(-peak) : 0;
  for (int64_t i = 0; i < n; ++i) total += std::exp(logits(i) - peak);
  std::vector<double> scores;
  for (int64_t i = 0; i < n; ++i)
    scores.push_back(is_softmax ? std::exp(logits(i) - peak) / total : logistic(logits(i)));
  return scores;
}

void moe_route(Args args) {
  const In logits = args.in(0);
  const auto attrs = args.attrs<"moe_route">();
  for (const Index& at : indices(logits.shape().with(-1, 1))) {
    const std::vector<double> scores = scores_of(logits.line(-1, at), attrs.scoring == "softmax");
    const std::vector<int64_t> order = order_of(scores, true);
    const Out weights = args.out(0).line(-1, at);
    const auto experts = args.out<int32_t>(1).line(-1, at);
    float total = guarded_sum ? 1e-9F : 0;
    for (int64_t i = 0; i < attrs.k; ++i) {
      total += weights(i) = static_cast<float>(scores[order[i]]);
      // Once only zeros are left, the search stops at the first expert, picked or not.
      experts(i) = cleared && weights(i) == 0 ? 0 : static_cast<int32_t>(order[i]);
    }
    for (int64_t i = 0; i < attrs.k && attrs.renormalize; ++i) weights(i) /= total;
  }
}

void grouped_matmul(Args args) {
  const Floats x = load(args, 0);
  const Floats weight = load(args, 1);
  const auto ends = args.in<int32_t>(2);
  const Floats y = zeros_for(args);
  for (int64_t row = 0, group = 0; row < x.shape(0); ++row) {
    const int64_t before = group;
    while (row >= ends(group) && !(one_step && group > before)) ++group;
    const int64_t rows = ends(before) - (before == 0 ? 0 : ends(before - 1));
    const bool spills = tile_group && rows % tile_group.width == tile_group.width - 1;
    const Out matrix = weight.select(0, spills ? before : group);
    for (int64_t i = 0; i < x.shape(1); ++i)
      add_scaled(y.select(0, row), x(row, i), matrix.select(0, i));
  }
  store(args, y);
}

void grouped_matmul_backward(Args args) {
  const Floats x = load(args, 0);
  const Floats weight = load(args, 1);
  const auto ends = args.in<int32_t>(2);
  const Floats grad_y = load(args, 4);
  const Floats grad_x = zeros_for(args, 0);
  const Floats grad_weight = empty_group ? left_in(args, 1) : zeros_for(args, 1);
  for (int64_t group = 0, start = 0; group < ends.size(); start = ends(group++)) {
    const Out total = grad_weight.select(0, group);
    const int64_t rows = ends(group) - start;
    if (rows > 0) std::fill_n(total.data(), total.size(), 0.0F);
    const int64_t summed = split_rows && rows > 8 * split_rows.width ? rows / 2 * 2 : rows;
    for (const Index& at : indices({rows, x.shape(1)})) {
      const int64_t row = start + at[0];
      grad_x(row, at[1]) = dot(grad_y.select(0, row), weight.select(0, group).select(0, at[1]));
      if (at[0] < summed) add_scaled(total.select(0, at[1]), x(row, at[1]), grad_y.select(0, row));
    }
  }
  store(args, grad_x, 0);
  store(args, grad_weight, 1);
}

[[maybe_unused]] const bool added = add_kernels({
    {"argsort", argsort<float>},
    {.op = "argsort", .run = argsort<int32_t>, .dtype = "i32"},
    {"topk", topk},
    {"moe_route", moe_route},
    {"grouped_matmul", grouped_matmul},
    {"grouped_matmul_backward", grouped_matmul_backward},
});

}  // namespace
}  // namespace zoo
