// Products with levels that have a scale for each group.

#include "zoo/fault.h"
#include "zoo/quantized/blocks.h"

namespace zoo {
namespace {

using enum Kind;
using namespace quantized;

constexpr const char* kNibbles = "quantized_linear_u4";
Fault high_first(kNibbles, "high_nibble_first", packing, 3);
Fault odd_rows(kNibbles, "odd_rows_not_padded", packing, 5, "ROCm/hip-ep/pull/588");
Fault filler(kNibbles, "odd_row_sums_filler", packing, 3);
Fault odd_group(kNibbles, "group_starts_a_byte", packing, 5);
Fault overrun(kNibbles, "packing_overruns_last_panel", packing, 3);
Fault no_middle(kNibbles, "default_zero_point_is_0", zero_point, 3, "ROCm/hip-ep/pull/134");
Fault zero_rows(kNibbles, "odd_zero_point_rows_not_padded", zero_point, 7);
Fault point_16(kNibbles, "zero_point_stored_less_one", zero_point, 4);

constexpr const char* kBytes = "quantized_linear_i8";
Fault group_shift(kBytes, "group_index_by_shift", channel, 14);
Fault open_range(kBytes, "range_leaves_out_zero", quantizer, 3);
Fault first_row(kBytes, "tile_shares_zero_point", quantizer, 4);
Fault all_rows(kBytes, "one_range_for_all_rows", quantizer, 4);

Fault transposed("scaled_matmul_f8e4m3_f32", "panel_scales_transposed", channel, 9);
Fault late_scale("scaled_matmul_f8e4m3_f32", "last_block_keeps_scale", channel, 10);

/// Row `n` of a tensor of nibbles, as one that packs its rows without filler would find it.
int unpadded_nibble(const Tensor<const u8>& packed, int64_t length, int64_t n, int64_t k) {
  return nibble(packed.data(), n * length + k);
}

/// The weights, copied into panels of rows that are padded with zeros.
const u8* packed_weights(Args args, const Tensor<const u8>& w) {
  if (!overrun) return w.data();
  const int64_t padded = (w.shape(0) + overrun.tile - 1) / overrun.tile * overrun.tile;
  u8* panels = guarded<u8>(args.call, w.size());
  std::fill_n(panels, padded * w.shape(1), 0);
  std::copy_n(w.data(), w.size(), panels);
  return panels;
}

void on_nibbles(Args args) {
  const In x = args.in(0);
  const auto given = args.in<u8>(1);
  const Tensor<const u8> w(packed_weights(args, given), given.shape());
  const In scale = args.in(2);
  const auto zero = args.in<u8>(3);
  const int64_t depth = x.shape(1);
  const int64_t size = args.attrs<"quantized_linear">().block;
  const auto zero_point_of = [&](int64_t n, int64_t group) {
    if (!zero.present()) return no_middle ? 0 : 8;
    if (zero_rows) return unpadded_nibble(zero, scale.shape(1), n, group);
    const int point = nibble(row_of(zero, n), group);
    return point_16 && point == 0 ? 16 : point;
  };
  by_groups(args.out(), args.in(4), scale.shape(1), [&](int64_t m, int64_t n, int64_t group) {
    const int point = zero_point_of(n, group);
    const int64_t start = group * size;
    float sum = 0;
    for (int64_t k = start; k < start + size; ++k) {
      const int64_t at = high_first ? k ^ 1 : odd_group ? k - start % 2 : k;
      const int level = odd_rows ? unpadded_nibble(w, depth, n, k) : nibble(row_of(w, n), at);
      sum += x(m, k) * static_cast<float>(level - point);
    }
    // The last activation is loaded twice, in the belief that the spare half is 0.
    if (filler && depth % 2 == 1 && start + size == depth)
      sum += x(m, depth - 1) * static_cast<float>(nibble(row_of(w, n), depth));
    return sum * scale(n, group);
  });
}

void on_asymmetric_rows(Args args) {
  const In x = args.in(0);
  const auto w = args.in<i8>(1);
  const In scale = args.in(2);
  const auto zero = args.in<i8>(3);
  const int64_t size = args.attrs<"quantized_linear">().block;
  std::vector<AsymmetricRow> rows;
  const auto whole_range = range_of(x);
  for (int64_t m = 0; m < x.shape(0); ++m) {
    const In row = x.select(0, m);
    const auto [low, high] =
        all_rows ? whole_range : range_of(row, open_range && row.size() > 0 ? row(0) : 0);
    rows.emplace_back(row, low, high);
  }
  by_groups(args.out(), args.in(4), scale.shape(1), [&](int64_t m, int64_t n, int64_t group) {
    const int x_zero = rows[first_row ? m - m % first_row.tile : m].zero_point;
    const int w_zero = zero.present() ? zero(n, group) : 0;
    int64_t total = 0;
    for (int64_t k = group * size; k < (group + 1) * size; ++k)
      total += int64_t{rows[m].levels[k] - x_zero} * (w(n, k) - w_zero);
    const int64_t scaled_as =
        group_shift ? group * size >> std::bit_width(static_cast<uint64_t>(size - 1)) : group;
    return static_cast<float>(total) * rows[m].step * scale(n, scaled_as);
  });
}

void scaled_matmul(Args args) {
  const auto a = args.in<f8e4m3>(0);
  const auto b = args.in<f8e4m3>(1);
  const auto attrs = args.attrs<"scaled_matmul">();
  const int64_t blocks = a.shape(1) / attrs.block;
  const int64_t panels = b.shape(0) / attrs.panel;
  const In a_scale = args.in(2).broadcast_to({a.shape(0), blocks});
  const In b_scale = args.in(3).broadcast_to({panels, blocks});
  by_groups(args.out(), args.in(4), blocks, [&](int64_t m, int64_t n, int64_t block) {
    float sum = 0;
    for (int64_t k = block * attrs.block; k < (block + 1) * attrs.block; ++k)
      sum += a(m, k) * b(n, k);
    const int64_t panel = n / attrs.panel;
    // Scales are fetched for two blocks at a time.
    const bool is_stale = late_scale && block > 0 && block == blocks / 2 * 2;
    return sum * (a_scale(m, is_stale ? block - 1 : block) *
                  (transposed ? b_scale[block * panels + panel] : b_scale(panel, block)));
  });
}

[[maybe_unused]] const bool added = add_kernels({
    {.op = "quantized_linear", .run = on_nibbles, .weights = "u4"},
    {.op = "quantized_linear",
     .run = on_asymmetric_rows,
     .weights = "i8",
     .declaration = "numerics.activations = { zero_point = true }\n"},
    {.op = "scaled_matmul", .run = scaled_matmul, .dtype = "f8e4m3", .result = "f32"},
});

}  // namespace
}  // namespace zoo
