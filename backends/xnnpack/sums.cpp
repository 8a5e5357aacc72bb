#include <algorithm>

#include "operator.h"

namespace xnnpack {
namespace {

void run_fully_connected(auto a, auto weights, bool has_row_per_output, const auto* bias, auto y,
                         double min = kNoMin, double max = kNoMax) {
  if (weights.rank() != 2 || !weights.is_dense()) opfuzz::decline("weights are a dense matrix");
  const Rows in(a);
  const Rows out(y);
  run(create(XNNPACK_FLOAT(y, xnn_create_fully_connected_nc), in.width, out.width, in.stride,
             out.stride, weights.data(), bias, min, max,
             has_row_per_output ? kNoFlags : XNN_FLAG_TRANSPOSE_WEIGHTS),
      XNNPACK_FLOAT(y, xnn_setup_fully_connected_nc), in.count, a.data(), y.data());
}

OPFUZZ_DECLARE(fully_connected, matmul, XNNPACK_ROWS R"(
min_rank = 2
inputs.b.constant = true)");
OPFUZZ_TEST(fully_connected, matmul, f32, f16)(auto a, auto b, auto y) {
  run_fully_connected(a, b, false, decltype(b.data()){}, y);
};

// Dense, as its weights and bias must be. matmul tries the same operator with row strides.
OPFUZZ_DECLARE(fully_connected, gemm, XNNPACK_CLAMPS R"(
attributes = { alpha = [1.0], beta = [1.0], transA = [false] }
inputs = { b.constant = true, c.constant = true })");
OPFUZZ_TEST(fully_connected, gemm, f32, f16)(auto a, auto b, auto c, auto y, auto attrs) {
  if (c.present() && (c.size() != y.shape(1) || Rows(c).count != 1))
    opfuzz::decline("the bias has one element for each column");
  run_fully_connected(a, b, attrs.transB, c.data(), y, attrs.min, attrs.max);
};

/// A tensor as [outer, reduced, inner].
opfuzz::Shape around(const opfuzz::Shape& shape, opfuzz::Dims axes) {
  for (int64_t& axis : axes) axis = opfuzz::normalize_axis(axis, shape.rank());
  std::ranges::sort(axes);
  if (axes.empty() || axes[-1] - axes[0] >= axes.rank())
    opfuzz::decline("pooling reduces a run of neighbouring axes");
  return {shape.range(0, axes[0]).product(), shape.permuted(axes).product(),
          shape.range(axes[-1] + 1, shape.rank()).product()};
}

OPFUZZ_DECLARE(nwc, reduce_mean, XNNPACK_LIMITS "min_rank = 1");
OPFUZZ_TEST(nwc, reduce_mean, f32, f16)(auto x, auto y, auto attrs) {
  const opfuzz::Shape nwc = around(x.shape(), attrs.axes);
  run(create(XNNPACK_FLOAT(y, xnn_create_global_average_pooling_nwc), nwc[2], nwc[2], nwc[2],
             kNoMin, kNoMax, kNoFlags),
      XNNPACK_FLOAT(y, xnn_setup_global_average_pooling_nwc), nwc[0], nwc[1], x.data(), y.data());
};

OPFUZZ_DECLARE(ncw, reduce_mean, XNNPACK_LIMITS "min_rank = 1\nattributes.axes = [[-1]]");
OPFUZZ_TEST(ncw, reduce_mean, f32)(auto x, auto y) {
  const int64_t channels = x.rank() > 1 ? x.shape(-2) : 1;
  run(create(xnn_create_global_average_pooling_ncw_f32, channels, kNoMin, kNoMax, kNoFlags),
      xnn_setup_global_average_pooling_ncw_f32, y.size() / channels, x.shape(-1), x.data(),
      y.data());
};

}  // namespace
}  // namespace xnnpack
