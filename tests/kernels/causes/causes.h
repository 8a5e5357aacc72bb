#pragma once

// Why each kernel of this folder fails under `ieee`. They declare what they take, but no
// arithmetic.

#include <set>
#include <string>
#include <vector>

namespace causes {

using Keys = std::set<std::string>;

inline const Keys kBug;

struct Cause {
  std::string kernel;
  /// The keys that a right diagnosis names. It names none for a bug.
  Keys keys;
  /// What the lines to declare must hold, where the key alone says too little.
  std::string detail;
};

inline const std::vector<Cause> kCauses{
    {"flushing.mul", {"flush_subnormals"}},
    {"flushing.exp", {"flush_subnormals"}},
    {"flushing.tanh", {"flush_subnormals"}},
    {"flushing.matmul", {"flush_subnormals"}},
    {"by_fmax.maximum", {"nan"}},
    {"by_fmax.reduce_max", {"nan"}},
    {"comparing.relu", {"nan"}},
    {"kahan.reduce_sum", {"infinity"}},
    {"kahan.cumsum", {"infinity"}},
    {"comparing.abs", {"signed_zero"}},
    {"from_zero.neg", {"signed_zero"}},
    {"truncating.cast", {"rounding"}},
    {"truncating.add", {"rounding"}},
    {"truncating.rms_norm", {"rounding"}},

    {"bf16_operands.conv2d", {"matmul_inputs"}, R"("bf16")"},
    {"tf32x3.matmul", {"matmul_inputs"}, R"("tf32x3")"},
    {"bf16x3.matmul", {"matmul_inputs"}, R"("bf16x3")"},
    {"lost_part.matmul", {"matmul_inputs"}, R"("tf32")"},
    {"f16_lanes.reduce_sum", {"accumulate"}},
    {"bf16_accumulator.reduce_mean", {"accumulate"}},
    {"f16_accumulator.cumsum", {"accumulate"}},
    {"bf16_accumulator.softmax", {"accumulate"}},
    {"split_k_in_f16.matmul", {"accumulate"}},
    {"in_f32.mul", {"compute"}},
    {"unfused.sigmoid", {"compute"}},
    {"f16_table.gelu", {"compute"}},
    {"unfused.layer_norm", {"compute"}},
    {"unfused_flushing.swiglu", {"compute", "flush_subnormals"}},

    {"newton.sqrt", {"functions.sqrt"}},
    {"by_tanh.sigmoid", {"functions.sigmoid"}},
    {"by_exp2.exp", {"functions.exp"}, "ulp_per_x"},
    {"poor_subnormals.log", {"functions.log"}, "_range"},
    {"by_exp.tanh", {"functions.tanh"}},
    {"three_terms.erf", {"functions.erf"}},
    {"by_log.log1p", {"functions.log1p"}},
    {"short_polynomial.softmax", {"functions.exp"}},
    {"estimated.rms_norm", {"functions.rsqrt"}},

    {"running.reduce_mean", {"means"}},
    {"scaled_first.reduce_mean", {"means"}},
    {"welford.layer_norm", {"means"}},
    {"by_logsumexp.log_softmax", {"cancellation"}},
    {"by_logsumexp.softmax", {"cancellation"}},
    {"scaled_peak.softmax", {"cancellation"}},
    {"winograd_2.conv2d", {"cancellation"}},
    {"winograd_4.conv2d", {"cancellation"}},
    {"running_sums.avg_pool2d", {"cancellation"}},
    {"integral_image.avg_pool2d", {"cancellation"}},
    {"by_differences.bilinear", {"cancellation"}},
    {"saturating.reduce_sum", {"integer_sums"}},
    {"stored.softmax", {"intermediates"}},
    {"stored.rms_norm", {"intermediates"}},
    {"stored.layer_norm", {"intermediates"}},
    {"stored.swiglu", {"intermediates"}},
    {"stored.quantize", {"intermediates"}},
    {"stored.attention", {"intermediates"}},
    {"late_bias.conv2d", {"intermediates"}},
    {"numpy.slice", {"conventions"}},

    {"dropped_term.reduce_mean", kBug},
    {"dropped_term.log_softmax", kBug},
    {"dropped_term.softmax", kBug},
    {"dropped_term.rms_norm", kBug},
    {"dropped_term.matmul", kBug},
    {"repeated_term.reduce_sum", kBug},
    {"short_carry.cumsum", kBug},
    {"overlapping_shares.matmul", kBug},
    {"no_cross_term.layer_norm", kBug},
    {"lazy_rescale.softmax", kBug},
    {"peak_from_zero.softmax", kBug},
    {"padded_total.softmax", kBug},
    {"padded_count.reduce_mean", kBug},
    {"epsilon_outside.rms_norm", kBug},
    {"doubled_epsilon.layer_norm", kBug},
    {"coarse_scale.attention", kBug},
    {"short_constant.hardswish", kBug},
    {"short_weight.bilinear", kBug},
    {"winograd_short_constant.conv2d", kBug},
    {"winograd_lost_tap.conv2d", kBug},
    {"ties_away.quantize", kBug},
    {"narrow_limit.reduce_sum", kBug},
    {"zero_for_nan.attention", kBug},
    {"skips_nan.reduce_sum", kBug},
    {"infinite_below_zero.sqrt", kBug},
};

}  // namespace causes
