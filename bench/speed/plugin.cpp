#include <opfuzz/gtest.h>

#include "kernels.h"

#define MATRICES "min_rank = 2\nmax_rank = 2\nbroadcast = false\n"

OPFUZZ_DECLARE(speed, add, MATRICES);
OPFUZZ_TEST(speed, add, f32, f16)(auto a, auto b, auto y) { speed::add(a, b, y); };

OPFUZZ_TEST(speed, exp, f32)(auto x, auto y) { speed::exp(x, y); };

OPFUZZ_TEST(speed, swiglu, f32, f16, bf16)(auto gate, auto up, auto y) {
  speed::swiglu(gate, up, y);
};

OPFUZZ_DECLARE(speed, softmax, MATRICES "attributes.axis = [-1]");
OPFUZZ_TEST(speed, softmax, f32, f16)(auto x, auto y) { speed::softmax(x, y); };

OPFUZZ_DECLARE(speed, rms_norm, MATRICES "attributes = { axis = [-1], epsilon = [1e-5] }");
OPFUZZ_TEST(speed, rms_norm, f32, bf16)(auto x, auto scale, auto y) {
  speed::rms_norm(x, scale, y);
};

OPFUZZ_DECLARE(speed, reduce_sum, MATRICES "attributes.axes = [[1]]");
OPFUZZ_TEST(speed, reduce_sum, f32)(auto x, auto y) { speed::reduce_sum(x, y); };

OPFUZZ_DECLARE(speed, transpose, MATRICES "attributes.perm = [[1, 0]]");
OPFUZZ_TEST(speed, transpose, f32)(auto x, auto y) { speed::transpose(x, y); };

OPFUZZ_DECLARE(speed, matmul,
               MATRICES
               "dims = { m = { min = 64, max = 512 }, k = { min = 64, max = 512 }, n = { min = 64, "
               "max = 512 } }");
OPFUZZ_TEST(speed, matmul, f32)(auto a, auto b, auto y) { speed::matmul(a, b, y); };
