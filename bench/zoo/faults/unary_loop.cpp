#include "zoo/faults/unary_loop.h"

#include <algorithm>
#include <cmath>

namespace zoo {
namespace {

using enum Kind;

Fault stores_packed("tanh", "stores_packed", layout, 2, "pytorch/pytorch/pull/97085");
Fault unsigned_stride("neg", "unsigned_stride", layout, 2);
Fault unsigned_offset("neg", "offset_past_2_32", layout, 2);
Fault no_byte_offset("relu", "ignores_byte_offset", layout, 1);
Fault aligned_loads("neg", "assumes_alignment", layout, [](Drawn p) { return p.width; });
Fault merges_rows("tanh", "merges_padded_rows", combination,
                  [](Drawn p) { return 2 * (p.width + 1); });
Fault drops_tail("silu", "drops_tail", remainder, [](Drawn p) { return p.width + p.remainder; });
Fault reads_past("relu", "tail_reads_past", memory, [](Drawn p) { return p.width + 1; });
Fault writes_past("exp", "tail_writes_past", memory, [](Drawn p) { return p.width + p.remainder; });
Fault overlaps_tail("sigmoid", "redoes_tail_in_place", aliasing,
                    [](Drawn p) { return p.width + 1; });
Fault tail_loses_nan("relu", "tail_loses_nan", combination,
                     [](Drawn p) { return p.width + p.remainder; });
Fault uneven_chunks("relu", "threads_lose_rest", threshold,
                    [](Drawn p) { return p.threshold + 1; });
Fault short_count("silu", "counts_in_16_bits", threshold, 65536);
Fault huge_path("neg", "streams_past_2_18", threshold, (1 << 18) + 1);
Fault size_band("tanh", "size_band", band, [](Drawn p) { return p.band; });
Fault one_size("sigmoid", "one_size", band, [](Drawn p) { return 33 + p.band % 224; });
Fault skips_scalar("exp", "skips_rank_0", shape, 1);
Fault keeps_count("sigmoid", "keeps_count", stale_state, 3);
Fault workspace("tanh", "workspace_never_grows", stale_state,
                [](Drawn p) { return p.threshold + 2; });
Fault plan_cache("exp", "cache_hit_keeps_last_plan", stale_state, 5);
Fault reads_output("exp", "reads_old_output", memory, 1);
Fault input_as_scratch("neg", "input_as_scratch", aliasing, [](Drawn p) { return p.width; });
Fault late_thread("tanh", "returns_before_thread", race, [](Drawn p) { return 4 * p.width; });

In source_of(Args args) {
  const In x = args.in(0);
  const auto moved = [&](const void* data) {
    return In(static_cast<const float*>(data), x.shape(), x.strides());
  };
  if (no_byte_offset) return moved(args.call.inputs[0].data);
  if (aligned_loads && x.is_dense() && x.size() >= aligned_loads.width)
    return moved(x.data() - reinterpret_cast<uintptr_t>(x.data()) / sizeof(float) % 4);
  if (merges_rows && x.rank() == merges_rows.rank && x.stride(-1) == 1 &&
      x.shape(-1) > merges_rows.width)
    return packed(x);
  Strides strides = x.strides();
  for (int64_t& stride : strides) {
    if (unsigned_stride) stride = std::abs(stride);
    if (unsigned_offset && stride > 0) stride = static_cast<uint32_t>(stride);
  }
  return {x.data(), x.shape(), strides};
}

/// How many elements the loop covers.
int64_t count_of(Args args, const In& x) {
  const int64_t n = x.size();
  if (drops_tail && drops_tail.leaves_remainder(n)) return n - 1;
  if (uneven_chunks && n > uneven_chunks.threshold) return n / 4 * 4;
  if (short_count) return static_cast<uint16_t>(n);
  if (huge_path && n >= huge_path.minimum()) return n / 16 * 16;
  if (size_band && size_band.in_band(n)) return n - 1;
  if (one_size && n == one_size.minimum()) return n - 1;
  if (skips_scalar && x.rank() == 0) return 0;
  if (late_thread && n >= late_thread.minimum() && loses_race(10 * late_thread.tile)) return n / 2;
  if (!keeps_count && !workspace && !plan_cache) return n;
  std::vector<int64_t>& earlier = args.memory().counts;
  int64_t room = n;
  if (keeps_count && !earlier.empty()) room = earlier.front();
  if (workspace && !earlier.empty()) room = std::max(earlier.front(), workspace.threshold);
  if (plan_cache && std::ranges::count(earlier, n) > 0) room = earlier.back();
  earlier.push_back(n);
  return std::min(n, room);
}

}  // namespace

void map_elements(Args args, const std::function<float(float)>& function) {
  const In x = source_of(args);
  const Out y = stores_packed ? packed(args.out()) : args.out();
  if (x.size() == 0) return;
  const int64_t n = count_of(args, x);
  const bool has_own_tail = tail_loses_nan && tail_loses_nan.leaves_remainder(n);
  for (int64_t i = 0; i < n; ++i) {
    const bool is_lost = has_own_tail && i >= n - tail_loses_nan.remainder && std::isnan(x[i]);
    const float result = is_lost ? 0 : function(x[i]);
    y[i] = reads_output ? 0 * y[i] + result : result;
  }
  if (!x.is_dense()) return;
  if (input_as_scratch && !y.is_dense() && n >= input_as_scratch.width)
    const_cast<float&>(x[0]) = y[0];
  if (reads_past && reads_past.has_tail(n)) {
    [[maybe_unused]] const volatile float lane = x.data()[n];
  }
  if (writes_past && y.is_dense() && writes_past.leaves_remainder(n)) y.data()[n] = 1;
  if (overlaps_tail && overlaps_tail.has_tail(n)) {
    for (int64_t i = n - overlaps_tail.width; i < n / overlaps_tail.width * overlaps_tail.width;
         ++i)
      y[i] = function(x[i]);
  }
}

}  // namespace zoo
