#include <opfuzz/gtest.h>

#include "kernels.h"

#define MATRICES "min_rank = 2\nmax_rank = 2\nbroadcast = false\n"
#define ONE "{ one_of = [1] }"
#define WIDE "{ min = 64, max = 512 }"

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

OPFUZZ_DECLARE(speed, matmul, MATRICES "dims = { m = " WIDE ", k = " WIDE ", n = " WIDE " }");
OPFUZZ_TEST(speed, matmul, f32)(auto a, auto b, auto y) { speed::matmul(a, b, y); };

OPFUZZ_DECLARE(speed, conv2d,
               "dims.n = " ONE "\ndims.group = " ONE "\ndims.h = " WIDE "\ndims.w = " WIDE R"(
  dims.c = { min = 16, max = 64 }
  dims.m = { min = 16, max = 64 }
  dims.kh.one_of = [3]
  dims.kw.one_of = [3]
  inputs.bias.present = false
  attributes = { strides = [1], dilations = [1], pads = [0] })");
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
