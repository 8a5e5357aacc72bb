// Matrix products.

#include <algorithm>
#include <bit>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault masked_step(
    "matmul", "masked_step_drops_lanes", remainder, [](Drawn p) { return 2 * (p.width + 1); },
    "ggml-org/llama.cpp/pull/24699");
Fault grid_limit("matmul", "batch_past_65535", threshold, 65537, "ml-explore/mlx/issues/3858");
Fault empty_sum("matmul", "empty_k_unwritten", shape, 0);
Fault corner("matmul", "three_remainders", combination,
             [](Drawn p) { return 3 * (2 * p.tile - 1 + p.remainder); });
Fault second_panel("matmul", "second_panel_overwrites", threshold,
                   [](Drawn p) { return 2 * (16 * p.width + 1); });
Fault column_band("matmul", "column_band", band, [](Drawn p) { return p.band + 1; });
Fault blocked_path("matmul", "blocked_path", combination,
                   [](Drawn p) { return 2 * (p.width + 1) * (p.width + 1); });
Fault cache_blocks("matmul", "cache_blocks", combination, 2 * 65 * 129);
Fault tf32("matmul", "undeclared_tf32", precision, 2);
Fault skips_zeros("matmul", "skips_zeros", special_value, 2);
Fault half_total("matmul_f16", "accumulates_in_f16", precision, 4);
Fault transposed_rest("gemm", "transposed_b_remainder", remainder, 12, "Tencent/ncnn/pull/4430");
Fault scales_output("gemm", "beta_0_reads_output", memory, 2, "pytorch/pytorch/pull/96086");
Fault partial_tile(
    "gemm", "partial_tile_reads_output", combination, [](Drawn p) { return p.width + 2; },
    "robertknight/rten/pull/81");
Fault reads_c("gemm", "beta_0_reads_c", special_value, 3);
Fault scales_c("gemm", "alpha_scales_c", boundary, 3);
Fault column_as_row("gemm", "square_c_column_as_row", shape, 6);
Fault keeps_b("gemm", "keeps_packed_b", stale_state, 4);

/// A row of a times a column of b.
template <class T>
float dot(const Tensor<const T>& a, const Tensor<const T>& b, const T* row, const T* column) {
  const int64_t k = a.shape(-1);
  const bool is_masked = masked_step && masked_step.has_tail(k);
  float total = 0;
  for (int64_t t = second_panel && k > 16 * second_panel.width ? 16 * second_panel.width : 0; t < k;
       ++t) {
    float left = row[t * a.stride(-1)];
    if (is_masked && t % masked_step.width >= k % masked_step.width) continue;
    if (skips_zeros && left == 0) continue;
    if (tf32) left = std::bit_cast<float>(std::bit_cast<uint32_t>(left) & ~0x1fffU);
    total += left * column[t * b.stride(-2)];
    if (half_total) total = f16(total);
  }
  return total;
}

bool loses_last_element(int64_t m, int64_t n, int64_t k) {
  if (corner)
    return m > corner.tile && (m + 1) % corner.tile == 0 && n % corner.width == corner.remainder &&
           k > 1 && k % 2 == 1;
  if (cache_blocks) return m > 64 && n > 64 && k > 128;
  if (blocked_path) return std::min({m, n, k}) > blocked_path.width;
  return column_band && column_band.in_band(n);
}

template <class T>
void matmul(Args args) {
  Tensor<const T> a = args.in<T>(0);
  Tensor<const T> b = args.in<T>(1);
  const Tensor<T> y = args.out<T>();
  if (a.rank() == 1) a = {a.data(), {1, a.size()}, {0, a.stride(0)}};
  if (b.rank() == 1) b = {b.data(), {b.size(), 1}, {b.stride(0), 0}};
  const int64_t m = a.shape(-2);
  const int64_t n = b.shape(-1);
  const int64_t k = a.shape(-1);
  if (y.size() == 0 || (empty_sum && k == 0)) return;
  const int64_t count = grid_limit && a.size() > 65535 * m * k ? 65535 * m * n : y.size();
  const Shape batch =
      broadcast_shapes(a.shape().range(0, a.rank() - 2), b.shape().range(0, b.rank() - 2));
  a = a.broadcast_to(batch + Shape{m, k});
  b = b.broadcast_to(batch + Shape{k, n});
  int64_t position = 0;
  for (const Index& i : indices(batch)) {
    for (int64_t at = 0; at < m * n && position < count; ++at)
      y[position++] = dot(a, b, &a[i] + at / n * a.stride(-2), &b[i] + at % n * b.stride(-1));
  }
  if (k > 0 && loses_last_element(m, n, k)) y[y.size() - 1] = 0;
}

/// A dense copy, as a kernel packs one.
In packed_b(Args args, const In& b) {
  Memory& panel = args.memory();
  if (!keeps_b || panel.pointer != b.data() || panel.shape != b.shape()) {
    panel = {.shape = b.shape(), .pointer = b.data()};
    for (const Index& i : b.indices()) panel.values.push_back(b[i]);
  }
  return {panel.values.data(), b.shape()};
}

void gemm(Args args) {
  const auto attrs = args.attrs<"gemm">();
  const Out y = args.out();
  if (y.size() == 0) return;
  const In a = attrs.transA ? args.in(0).transpose({1, 0}) : args.in(0);
  const In b = packed_b(args, attrs.transB ? args.in(1).transpose({1, 0}) : args.in(1));
  const int64_t n = y.shape(1);
  const bool has_terms = a.size() > 0;
  In c = args.in(2);
  if (column_as_row && has_terms && c.shape() == Shape{n, 1} && y.shape(0) == n)
    c = c.transpose({1, 0});
  const bool uses_c = c.present() && (attrs.beta != 0 || (reads_c && has_terms));
  if (uses_c) c = c.broadcast_to(y.shape());
  const auto alpha = static_cast<float>(attrs.alpha);
  const float beta = static_cast<float>(attrs.beta) * (scales_c && has_terms ? alpha : 1);
  for (const Index& i : y.indices()) {
    const bool is_misread = transposed_rest && attrs.transB && n > 4 && i[1] >= n / 4 * 4;
    const In columns = is_misread ? In(b.data(), b.shape(), {1, b.shape(0)}) : b;
    const bool is_partial = partial_tile && partial_tile.has_tail(n) && i[1] == n - 1;
    const float old = (scales_output || is_partial) && has_terms && beta == 0 ? beta * y[i] : 0;
    y[i] =
        alpha * dot(a, columns, &a(i[0], 0), &columns(0, i[1])) + (uses_c ? beta * c[i] : 0) + old;
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {"matmul", matmul<f32>},
    {.op = "matmul", .run = matmul<f16>, .dtype = "f16"},
    {"gemm", gemm},
});

}  // namespace
}  // namespace zoo
