#include <opfuzz/gtest.h>

#include "quantized_kernels.h"

#define MATRICES "min_rank = 2\nmax_rank = 2\nbroadcast = false\n"
#define ONE "{ one_of = [1] }"
#define WIDE "{ min = 64, max = 512 }"
#define PRODUCT "dims = { m = " WIDE ", k = " WIDE ", n = " WIDE " }\n"
#define IMAGES \
  "dims.n = " ONE "\ndims.group = " ONE "\ndims.h = " WIDE "\ndims.w = " WIDE "\n" FILTERS
#define FILTERS                                                                                 \
  "dims.c = { min = 16, max = 64 }\ndims.m = { min = 16, max = 64 }\ndims.kh = [3]\ndims.kw = " \
  "[3]\n"                                                                                       \
  "inputs.bias.present = false\nattributes = { strides = [1], dilations = [1], pads = [0] }\n"

OPFUZZ_DECLARE(speed, add, MATRICES);
OPFUZZ_TEST(speed, add, f32, f16, bf16)(auto a, auto b, auto y) { speed::add(a, b, y); };

OPFUZZ_TEST(speed, exp, f32, f16, bf16)(auto x, auto y) { speed::exp(x, y); };

OPFUZZ_TEST(speed, swiglu, f32, f16, bf16)(auto gate, auto up, auto y) {
  speed::swiglu(gate, up, y);
};

OPFUZZ_DECLARE(speed, softmax, MATRICES "attributes.axis = [-1]");
OPFUZZ_TEST(speed, softmax, f32, f16, bf16)(auto x, auto y) { speed::softmax(x, y); };

OPFUZZ_DECLARE(speed, rms_norm, MATRICES "attributes = { axis = [-1], epsilon = [1e-5] }");
OPFUZZ_TEST(speed, rms_norm, f32, f16, bf16)(auto x, auto scale, auto y) {
  speed::rms_norm(x, scale, y);
};

OPFUZZ_DECLARE(speed, layer_norm, MATRICES "attributes = { axis = [-1], epsilon = [1e-5] }");
OPFUZZ_TEST(speed, layer_norm, f32, f16, bf16)(auto x, auto scale, auto bias, auto y) {
  speed::layer_norm(x, scale, bias, y);
};

OPFUZZ_DECLARE(speed, reduce_sum, MATRICES "attributes.axes = [[1]]");
OPFUZZ_TEST(speed, reduce_sum, f32)(auto x, auto y) { speed::reduce_sum(x, y); };

OPFUZZ_DECLARE(speed, transpose, MATRICES "attributes.perm = [[1, 0]]");
OPFUZZ_TEST(speed, transpose, f32)(auto x, auto y) { speed::transpose(x, y); };

OPFUZZ_DECLARE(speed, slice, MATRICES);
OPFUZZ_TEST(speed, slice, f32)(auto x, auto y, auto attrs) { speed::slice(x, y, attrs); };

OPFUZZ_DECLARE(speed, pad, MATRICES "attributes = { mode = ['constant'], pads = { min = 0 } }");
OPFUZZ_TEST(speed, pad, f32)(auto x, auto y, auto attrs) { speed::pad(x, y, attrs); };

OPFUZZ_DECLARE(speed, matmul, MATRICES PRODUCT);
OPFUZZ_TEST(speed, matmul, f32)(auto a, auto b, auto y) { speed::matmul(a, b, y); };

OPFUZZ_DECLARE(speed, conv2d, IMAGES);
OPFUZZ_TEST(speed, conv2d, f32)(auto x, auto weight, auto bias, auto y) {
  speed::conv2d(x, weight, bias, y);
};

OPFUZZ_DECLARE(speed, attention,
               "dims = { batch = " ONE ", kv_heads = " ONE ", repeats = " ONE ", queries = " WIDE
               ", keys = " WIDE ", depth = " WIDE ", width = " WIDE R"( }
  inputs = { mask.present = false, bias.present = false, key_lengths.present = false }
  attributes = { causal = ["none"], masked_rows = ["nan"] })");
OPFUZZ_TEST(speed, attention, f32)(auto q, auto k, auto v, auto, auto, auto, auto y, auto attrs) {
  speed::attention(q, k, v, y, attrs);
};

#define LEVELS(x) \
  x, speed::Quantization { x##_scale(), x##_point() }
#define WITH_SCALE(x) auto x, auto x##_scale, auto x##_point
#define RESULT auto y_scale, auto y_point

OPFUZZ_DECLARE(speed, qlinear_add, MATRICES);
OPFUZZ_TEST(speed, qlinear_add, i8)(WITH_SCALE(a), WITH_SCALE(b), RESULT, auto y) {
  speed::qlinear_add(LEVELS(a), LEVELS(b), LEVELS(y));
};

OPFUZZ_DECLARE(speed, qlinear_mul, MATRICES);
OPFUZZ_TEST(speed, qlinear_mul, i8)(WITH_SCALE(a), WITH_SCALE(b), RESULT, auto y) {
  speed::on_levels(LEVELS(a), LEVELS(b), LEVELS(y), speed::kMul);
};

OPFUZZ_DECLARE(speed, qlinear_softmax, MATRICES "attributes.axis = [-1]");
OPFUZZ_TEST(speed, qlinear_softmax, i8)(WITH_SCALE(x), RESULT, auto y) {
  speed::qlinear_softmax(LEVELS(x), LEVELS(y));
};

OPFUZZ_DECLARE(speed, qlinear_matmul,
               MATRICES PRODUCT "inputs = { a_scale.rank = 0, b_scale.rank = 0 }");
OPFUZZ_TEST(speed, qlinear_matmul, i8)(WITH_SCALE(a), WITH_SCALE(b), RESULT, auto y) {
  speed::on_levels(LEVELS(a), LEVELS(b), LEVELS(y), speed::kMatmul);
};

OPFUZZ_DECLARE(speed, qlinear_conv2d, IMAGES "inputs.w_scale.rank = 0");
OPFUZZ_TEST(speed, qlinear_conv2d, i8)(WITH_SCALE(x), WITH_SCALE(w), RESULT, auto, auto y) {
  speed::on_levels(LEVELS(x), LEVELS(w), LEVELS(y), speed::kConv2d);
};

OPFUZZ_DECLARE(speed, linear, PRODUCT "inputs.bias.present = false");
OPFUZZ_TEST(speed, linear, f32 - q4_0 - f32)(auto x, auto weight, auto, auto y) {
  speed::linear_q4_0(x, weight, y);
};
