// Softmax and the norms.

#include "kernel_limits.h"
#include "norms.h"
#include "softmax.h"

using namespace shipped;

namespace {

void rms_norm_with_wide_sum(Row row, const Affine& affine) {
  const double mean_square = wide_sum<squared>(row) / static_cast<double>(row.size());
  finish_norm(row, static_cast<float>(mean_square), affine);
}

}  // namespace

// ggml on the CPU keeps the exponentials' running total in f64, and multiplies by its reciprocal.
VARIANT_SOFTMAX(ggml, f32, [](Row row) {
  exponentiate(row, peak_of(row));
  const auto share = static_cast<float>(1 / wide_sum(row));
  for (float& value : row) value *= share;
});

// PyTorch's bf16 softmax on the CPU may keep its exponentials in bf16, if the axis is not the last.
OPFUZZ_DECLARE(stored, softmax, R"(numerics.intermediates = "stored")");
VARIANT_SOFTMAX(stored, bf16, softmax_of_stored_terms<as_bf16>);

// FlashAttention's backward pass recovers the weights from a saved logsumexp.
OPFUZZ_DECLARE(by_logsumexp, softmax, "numerics.cancellation = 2");
VARIANT_SOFTMAX(by_logsumexp, f32, softmax_by_logsumexp);

// FlashAttention's softmax, when it is built with UNFUSE_FMA.
OPFUZZ_DECLARE(scaled_peak, softmax, kNoOverflow);
OPFUZZ_DECLARE(scaled_peak, softmax, "numerics.cancellation = 2");
VARIANT_SOFTMAX(scaled_peak, f32, softmax_by_scaled_peak);

// The definition, which array code often follows as x - logsumexp(x).
OPFUZZ_DECLARE(by_logsumexp, log_softmax, "numerics.cancellation = 2");
VARIANT_ALONG_AXIS(by_logsumexp, log_softmax, f32, log_softmax_by_logsumexp);

// ggml's norms on the CPU square in f32, and keep a contiguous row's running total in f64.
VARIANT_RMS_NORM(ggml, f32, rms_norm_with_wide_sum);
VARIANT_LAYER_NORM(ggml, f32, [](Row row, const Affine& affine) {
  centre(row, static_cast<float>(wide_sum(row) / static_cast<double>(row.size())));
  rms_norm_with_wide_sum(row, affine);
});

// One warp takes a row: each lane sums its share of the squares, and shuffles join the lanes.
OPFUZZ_DECLARE(warp, rms_norm, R"(
numerics.sum_order = { lanes = 32 }
numerics.invariant = ["runs", "batch"]
)");
VARIANT_RMS_NORM(warp, f32, warp_rms_norm<>);

// Triton's tutorial kernel makes two passes, each with a sum for every lane.
OPFUZZ_DECLARE(warp, layer_norm, "numerics.sum_order = { lanes = 32 }");
VARIANT_LAYER_NORM(warp, f16, warp_layer_norm<>);

// Apex and PyTorch on CUDA keep Welford's moments in each thread, and merge them.
OPFUZZ_DECLARE(warp_welford, layer_norm, R"(numerics.means = "running")");
VARIANT_LAYER_NORM(warp_welford, f32, welford_layer_norm<32>);

// Llama's RMSNorm returns to the input's type before it applies the weight.
OPFUZZ_DECLARE(llama, rms_norm, R"(numerics.conventions = ["rounded_norm"])");
VARIANT_RMS_NORM(llama, bf16, warp_rms_norm<as_bf16>);

// ONNX's LayerNormalization normalises in f32, and then scales and shifts in the input's type.
OPFUZZ_DECLARE(onnx, layer_norm, R"(numerics.intermediates = "stored")");
VARIANT_LAYER_NORM(onnx, f16, warp_layer_norm<as_f16>);
