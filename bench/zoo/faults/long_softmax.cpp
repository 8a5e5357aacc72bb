// Softmax and its relatives, on long rows.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "zoo/long_rows/arithmetic.h"
#include "zoo/long_rows/slips.h"

namespace zoo {
namespace {

using enum Arithmetic;
using enum Kind;

SumFault in_sums[]{
    {"softmax_long", "sum_drops_last", long_logic, 4096, drops_last},
    {"softmax_long", "last_split_not_rescaled", long_logic, 2048, skips_last_rescale},
    {"softmax_long", "partials_in_f16", long_narrow, 1024, partials_in_f16},
    {"softmax_long_f16", "sum_drops_lane_of_split", long_logic, 2048, drops_lane_of_split},
    {"softmax_f16_steps", "sum_drops_sixteenth", long_logic, 2048, drops_last_sixteenth},
    {"softmax_f16_steps", "split_not_rescaled", long_logic, 4096, skips_split_rescale},
    {"softmax_f16_tree", "sum_drops_last_vector", long_logic, 1024, drops_last_vector},
    {"log_softmax_long", "splits_overlap", long_logic, 32768, repeats_at_boundary},
    {"log_softmax_long", "stale_vector", long_logic, 4096, reads_stale_vector},
    {"log_softmax_f16_lanes", "sum_drops_split", long_logic, 2048, drops_split},
    {"logsumexp_long", "splits_end_early", long_logic, 4096, drops_end_of_each_split},
    {"logsumexp_long", "drops_tail", long_logic, 8192, drops_tail},
    {"logsumexp_long", "exponentials_in_bf16", long_narrow, 2048, terms_in<bf16>},
    {"logsumexp_f16_tree", "split_not_rescaled", long_logic, 1024, skips_split_rescale},
};
LongFault guarded_total("softmax_long", "adds_epsilon_for_each_term", long_logic, 4096);
LongFault short_constant("log_softmax_long", "log2_e_is_1_4426", long_logic, 2048);

/// A row's exponentials, relative to its maximum.
class Exponentials {
 public:
  Exponentials(Arithmetic arithmetic, int64_t rows)
      : arithmetic_(arithmetic), slips_(Stage::total, rows) {}

  void compute(std::span<const float> row, float peak) {
    const int64_t n = std::ssize(row);
    const float factor =
        short_constant.at(n) ? static_cast<float>(1.4426 / std::numbers::log2e) : 1;
    values.resize(n);
    for (int64_t i = 0; i < n; ++i)
      values[i] = step(arithmetic_, std::exp(step(arithmetic_, row[i] - peak) * factor));
    terms_ = values;
    total = sum(arithmetic_, slips_.apply(terms_));
    if (guarded_total.at(n)) total += 1e-6F * static_cast<float>(n);
  }

  Row values;
  float total = 0;

 private:
  Arithmetic arithmetic_;
  Slips slips_;
  Row terms_;
};

float peak_of(std::span<const float> row) {
  float peak = -INFINITY;
  for (const float value : row) peak = std::max(peak, value);
  return peak;
}

void normalise(Args args, Arithmetic arithmetic, int64_t axis, bool takes_log) {
  const Shape shape = input_shape(args, 0);
  const Dims order = with_last({axis}, shape.rank());
  Row values = load(args, 0, order);
  const size_t n = shape[axis];
  Exponentials exponentials(arithmetic, shape.with(axis, 1).product());
  for (size_t start = 0; start < values.size(); start += n) {
    const std::span row(values.data() + start, n);
    const float peak = peak_of(row);
    exponentials.compute(row, peak);
    const float log_total = std::log(exponentials.total);
    for (size_t i = 0; i < n; ++i)
      row[i] = takes_log ? row[i] - peak - log_total : exponentials.values[i] / exponentials.total;
  }
  store(args, values, order);
}

void softmax(Args args, Arithmetic arithmetic) {
  normalise(args, arithmetic, args.attrs<"softmax">().axis, false);
}

void log_softmax(Args args, Arithmetic arithmetic) {
  normalise(args, arithmetic, args.attrs<"log_softmax">().axis, true);
}

void logsumexp(Args args, Arithmetic arithmetic) {
  const Row x =
      load(args, 0, with_last(args.attrs<"logsumexp">().axes, input_shape(args, 0).rank()));
  Row y(output_shape(args).product());
  Exponentials exponentials(arithmetic, std::ssize(y));
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t n = x.size() / y.size();
    const std::span row(x.data() + i * n, n);
    const float peak = peak_of(row);
    const float shift = std::isfinite(peak) ? peak : 0;
    exponentials.compute(row, shift);
    y[i] = shift + std::log(exponentials.total);
  }
  store(args, y);
}

[[maybe_unused]] const bool added = add_kernels({
    long_kernel<softmax>("softmax"),
    long_kernel<softmax>("softmax", "f16"),
    long_kernel<softmax, f16_tree>("softmax"),
    long_kernel<softmax, f16_steps>("softmax"),
    long_kernel<log_softmax>("log_softmax"),
    long_kernel<log_softmax, f16_lanes>("log_softmax"),
    long_kernel<logsumexp>("logsumexp"),
    long_kernel<logsumexp, f16_tree>("logsumexp"),
});

}  // namespace
}  // namespace zoo
