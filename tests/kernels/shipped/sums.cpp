#include "sums.h"

#include "kernel_limits.h"

using namespace shipped;

// PyTorch's sum on the CPU.
VARIANT_REDUCTION(cascade, reduce_sum, f32, cascade_sum);

// NumPy's sum has this shape: eight accumulators, and blocks of 128 terms that are joined pairwise.
OPFUZZ_DECLARE(blocked, reduce_sum, "numerics.sum_order = { lanes = 8, block = 16 }");
VARIANT_REDUCTION(blocked, reduce_sum, f32, blocked_sum<8, 16>);

// A GPU's reduction tree, with one term for each thread.
OPFUZZ_DECLARE(tree, reduce_sum, R"(numerics.sum_order = "pairwise")");
VARIANT_REDUCTION(tree, reduce_sum, f32, blocked_sum<1, 1>);

// A NEON kernel that keeps its sums in vectors of eight f16.
OPFUZZ_DECLARE(f16_lanes, reduce_sum, R"(
numerics.accumulate = "f16"
numerics.sum_order = { lanes = 8, block = 128 }
)");
VARIANT_REDUCTION(f16_lanes, reduce_sum, f16, blocked_sum<8, 128, as_f16>);

// Kahan's algorithm, with no guard for infinities.
OPFUZZ_DECLARE(kahan, reduce_sum, R"(numerics.infinity = "unspecified")");
VARIANT_REDUCTION(kahan, reduce_sum, f32, kahan_sum);

// ONNX Runtime 1.30's ReduceSum saturates.
OPFUZZ_DECLARE(saturating, reduce_sum, R"(numerics.integer_sums = "saturate")");
OPFUZZ_TEST(saturating, reduce_sum, i32)(auto x, auto y, auto attrs) {
  saturating_sum<i32>(x, y, attrs.axes);
};

// PyTorch's mean on CUDA multiplies the sum by 1 / n.
VARIANT_REDUCTION(by_reciprocal, reduce_mean, f32, [](Row row) {
  return shuffled_sum<32>(row) * (1 / static_cast<float>(row.size()));
});

// CUB scans within each warp, and adds the earlier warps' total.
OPFUZZ_DECLARE(two_level, cumsum, kPlainScan);
VARIANT_ALONG_AXIS(two_level, cumsum, f32, scan_in_blocks<32, scan_by_doubling>);

// Brent and Kung's scan, within each block of a GPU's threads.
OPFUZZ_DECLARE(tree, cumsum, kPlainScan);
VARIANT_ALONG_AXIS(tree, cumsum, bf16, scan_in_blocks<256, scan_by_tree>);
