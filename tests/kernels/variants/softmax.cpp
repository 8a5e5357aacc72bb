#include "rows.h"

using namespace variants;

namespace {

template <Round Exp, Round R = as_f32, Round Total = as_f32>
void softmax_by_reciprocal(Row row) {
  const float peak = peak_of(row);
  for (float& x : row) x = R(Exp(R(x - peak)));
  const float share = R(1 / R(forward_sum<Total>(row)));
  for (float& x : row) x *= share;
}

/// One pass, which rescales the total whenever the maximum grows.
struct OnlineTotal {
  float peak = -INFINITY;
  float total = 0;

  /// Takes in a part of the row, whose own total is relative to its own peak.
  void add(float part_peak, float part_total) {
    if (part_peak == -INFINITY) return;
    const float next = larger(peak, part_peak);
    total = total * std::exp(peak - next) + part_total * std::exp(part_peak - next);
    peak = next;
  }
};

OnlineTotal online_total(Row row) {
  OnlineTotal online;
  for (const float x : row) online.add(x, 1);
  return online;
}

void online_softmax(Row row) {
  const auto [peak, total] = online_total(row);
  for (float& x : row) x = std::exp(x - peak) / total;
}

/// Each tile keeps its exponentials, and rescales them once the row's maximum is known.
void tiled_softmax(Row row) {
  constexpr size_t kTile = 16;
  OnlineTotal online;
  std::vector<float> peaks;
  for (size_t start = 0; start < row.size(); start += kTile) {
    const Row tile = row.subspan(start, std::min(kTile, row.size() - start));
    const float peak = peaks.emplace_back(peak_of(tile));
    for (float& x : tile) x = peak == -INFINITY ? 0 : std::exp(x - peak);
    online.add(peak, forward_sum(tile));
  }
  for (float& peak : peaks) peak = std::exp(peak - online.peak) / online.total;
  for (size_t i = 0; i < row.size(); ++i) row[i] *= peaks[i / kTile];
}

float online_log_sum_exp(Row row) {
  const auto [peak, total] = online_total(row);
  return peak + std::log(total);
}

}  // namespace

VARIANT_SOFTMAX(online, f32, online_softmax);
VARIANT_SOFTMAX(tiled, f32, tiled_softmax);
VARIANT_SOFTMAX(exp2, f32, softmax_by_reciprocal<exp_by_exp2>);
VARIANT_SOFTMAX(polynomial, f16, softmax_by_reciprocal<polynomial_exp<7>>);
VARIANT_REDUCTION(online, logsumexp, f32, online_log_sum_exp);

OPFUZZ_DECLARE(unfused, softmax, R"(numerics.compute = "f16")");
VARIANT_SOFTMAX(unfused, f16, softmax_by_reciprocal<library_exp, as_f16>);

OPFUZZ_DECLARE(f16_accumulator, softmax, R"(numerics.accumulate = "f16")");
VARIANT_SOFTMAX(f16_accumulator, f16, softmax_by_reciprocal<library_exp, as_f32, as_f16>);

OPFUZZ_DECLARE(short_polynomial, softmax, "numerics.functions.exp = { ulp = 1024 }");
VARIANT_SOFTMAX(short_polynomial, f32, softmax_by_reciprocal<polynomial_exp<4>>);

#ifdef __SSE__
OPFUZZ_DECLARE(ftz, softmax, R"(numerics.flush_subnormals = ["f32"])");
VARIANT_SOFTMAX(ftz, f32, [](Row row) {
  const FlushMode mode;
  softmax_by_reciprocal<library_exp>(row);
});
#endif
