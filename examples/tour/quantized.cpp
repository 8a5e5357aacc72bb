#include <opfuzz/gtest.h>

#include "quantized_kernels.h"

OPFUZZ_DECLARE(Int8, qlinear_conv2d, R"(
  order = "channels_last"
  clamp = true
  numerics.requantize = "fixed_twice"
  dims = { kh = [3], kw = [3], group = [1] }
  attributes = { strides = [1], dilations = [1], pads = [1] }
  inputs = { w_scale.rank = 1, w_zero_point.values = [0, 0], bias.present = true }
)");
OPFUZZ_TEST(Int8, qlinear_conv2d, i8)(auto x, auto x_scale, auto x_zero, auto w, auto w_scale, auto,
                                      auto y_scale, auto y_zero, auto bias, auto y, auto attrs) {
  conv3x3_nhwc({x.shape(0), x.shape(1), x.shape(2), x.shape(3)}, w.shape(0), x.data(), x_zero(),
               w.data(), bias.data(), w_scale.data(), double{x_scale()} / y_scale(), y.data(),
               y_zero(), attrs.min, attrs.max);
};

const opfuzz::TableKernel<decltype(&gemm_u4<4>)> kGemms[] = {
    {"narrow", gemm_u4<4>, {{"n", 4}}},
    {"wide", gemm_u4<16>, {{"n", 16}}, has_wide_vectors},
};
OPFUZZ_DECLARE(Int4, quantized_linear, R"(
  dims.blocks = [1]
  inputs = { zero_point.present = false, bias.present = false }
)");
OPFUZZ_TEST_TABLE(Int4, quantized_linear, kGemms, f32 - u4 - f32)(auto& gemm, auto x, auto w,
                                                                  auto scale, auto, auto, auto y) {
  const int64_t n = w.shape(0), k = x.shape(1), nr = gemm.tile("n");
  auto* packed = opfuzz::guarded<uint8_t>(packed_bytes(n, k, nr));
  pack_weights(n, k, nr, w.data(), packed);
  gemm.function(x.shape(0), n, k, x.data(), packed, scale.data(), y.data());
};

OPFUZZ_ENCODING(.name = "signs", .elements = 8, .bytes = 5, .decode = decode_signs,
                .scale_type = "f32", .scale_offset = 0, .scale_count = 1);
OPFUZZ_TEST(Signs, cast, signs - f32)(auto x, auto y) {
  decode_signs(x.data(), y.data(), y.size());
};
