// The norms of long rows.

#include <algorithm>
#include <cmath>

#include "zoo/long_rows/arithmetic.h"
#include "zoo/long_rows/slips.h"

namespace zoo {
namespace {

using enum Arithmetic;
using enum Kind;

using enum Stage;

SumFault in_sums[]{
    {"rms_norm_long", "drops_one_square", long_logic, 4096, drops_one, squares},
    {"rms_norm_long", "tail_clamped", long_logic, 2048, clamps_tail, squares},
    {"rms_norm_long", "partials_in_bf16", long_narrow, 4096, partials_in_bf16, squares},
    {"rms_norm_long_bf16", "drops_split", long_logic, 4096, drops_split, squares},
    {"rms_norm_f16_steps", "sums_first_1024", long_logic, 1025, keeps_first_1024, squares},
    {"rms_norm_f16_steps", "stale_partial", long_logic, 2048, reads_stale_split, squares},
    {"rms_norm_f16_tree", "vector_counts_twice", long_logic, 1024, repeats_vector, squares},
    {"layer_norm_long", "mean_drops_first", long_logic, 2048, drops_first},
    {"layer_norm_long", "some_rows_split_overlaps", long_logic, 1024,
     in_some_rows<repeats_at_boundary>, squares},
    {"layer_norm_long_f16", "mean_drops_last_vector", long_logic, 2048, drops_last_vector},
    {"layer_norm_f16_lanes", "variance_drops_split", long_logic, 4096, drops_split, squares},
    {"layer_norm_f16_tree", "mean_drops_vector", long_logic, 1024, drops_vector},
};
LongFault late_epsilon("rms_norm_long", "epsilon_after_root", long_logic, 1024);
LongFault summed_epsilon("rms_norm_long", "epsilon_before_division", long_logic, 4096);
LongFault padded_count("rms_norm_f16_tree", "padded_count", long_logic, 2048);
LongFault unbiased("layer_norm_long", "variance_over_n_less_one", long_logic, 4096);
LongFault half_statistics("layer_norm_long", "statistics_in_f16", long_narrow, 2048);
LongFault unmerged_means("layer_norm_long", "merge_ignores_split_means", long_logic, 8192);
LongFault tail_without_bias("layer_norm_f16_lanes", "tail_skips_bias", long_logic, 2048);

float root_mean_square(float total_of_squares, int64_t n, float epsilon) {
  const auto count = static_cast<float>(padded_count.at(n) ? padded_length(padded_count, n) : n);
  if (late_epsilon.at(n)) return std::sqrt(total_of_squares / count) + epsilon;
  if (summed_epsilon.at(n)) return std::sqrt((total_of_squares + epsilon) / count);
  return std::sqrt(total_of_squares / count + epsilon);
}

void rms_norm(Args args, Arithmetic arithmetic) {
  Row values = load(args, 0);
  if (values.empty()) return;
  const Row scale = load(args, 1);
  const auto epsilon = static_cast<float>(args.attrs<"rms_norm">().epsilon);
  const int64_t n = std::ssize(scale);
  Slips slips(squares, std::ssize(values) / n);
  Row terms(n);
  for (int64_t start = 0; start < std::ssize(values); start += n) {
    float* row = values.data() + start;
    for (int64_t i = 0; i < n; ++i) terms[i] = step(arithmetic, row[i] * row[i]);
    const float inverse = 1 / root_mean_square(sum(arithmetic, slips.apply(terms)), n, epsilon);
    for (int64_t i = 0; i < n; ++i) row[i] = step(arithmetic, row[i] * inverse) * scale[i];
  }
  store(args, values);
}

void square_deviations(std::span<const float> row, float centre, float* terms) {
  for (const float value : row) *terms++ = (value - centre) * (value - centre);
}

/// Two halves are merged without the term for the distance between their means.
void square_deviations_by_halves(std::span<const float> row, float* terms) {
  const size_t half = row.size() / 2;
  for (const std::span<const float> part : {row.first(half), row.subspan(half)}) {
    square_deviations(part, sum(wide, part) / static_cast<float>(part.size()), terms);
    terms += part.size();
  }
}

void layer_norm(Args args, Arithmetic arithmetic) {
  Row values = load(args, 0);
  if (values.empty()) return;
  const Row scale = load(args, 1);
  Row bias = load(args, 2);
  const auto epsilon = static_cast<float>(args.attrs<"layer_norm">().epsilon);
  const int64_t n = std::ssize(scale);
  if (tail_without_bias.at(n))
    std::fill(bias.end() - n % tail_without_bias.width, bias.end(), 0.0F);
  Slips in_mean(total, std::ssize(values) / n);
  Slips in_variance(squares, std::ssize(values) / n);
  Row terms;
  for (int64_t start = 0; start < std::ssize(values); start += n) {
    const std::span row(values.data() + start, scale.size());
    terms.assign(row.begin(), row.end());
    float mean = sum(arithmetic, in_mean.apply(terms)) / static_cast<float>(n);
    square_deviations(row, mean, terms.data());
    if (unmerged_means.at(n)) square_deviations_by_halves(row, terms.data());
    const auto count = static_cast<float>(unbiased.at(n) ? n - 1 : n);
    float inverse = 1 / std::sqrt(sum(arithmetic, in_variance.apply(terms)) / count + epsilon);
    if (half_statistics.at(n)) {
      mean = f16(mean);
      inverse = f16(inverse);
    }
    for (int64_t i = 0; i < n; ++i) row[i] = (row[i] - mean) * inverse * scale[i] + bias[i];
  }
  store(args, values);
}

[[maybe_unused]] const bool added = add_kernels({
    long_kernel<rms_norm>("rms_norm"),
    long_kernel<rms_norm>("rms_norm", "bf16"),
    long_kernel<rms_norm, f16_tree>("rms_norm"),
    long_kernel<rms_norm, f16_steps>("rms_norm"),
    long_kernel<layer_norm>("layer_norm"),
    long_kernel<layer_norm>("layer_norm", "f16"),
    long_kernel<layer_norm, f16_lanes>("layer_norm"),
    long_kernel<layer_norm, f16_tree>("layer_norm"),
});

}  // namespace
}  // namespace zoo
