// Functions that are less accurate than `ieee` asks, and say so.

#include "elementwise.h"

using namespace variants;

OPFUZZ_DECLARE(short_polynomial, exp, "numerics.functions.exp = { ulp = 64 }");
OPFUZZ_TEST(short_polynomial, exp, f32)(auto x, auto y) { apply(x, y, polynomial_exp<5>); };

OPFUZZ_DECLARE(exp2, exp, "numerics.functions.exp = { ulp = 2.5, ulp_per_x = 1.25 }");
OPFUZZ_TEST(exp2, exp, f32)(auto x, auto y) { apply(x, y, exp_by_exp2); };

OPFUZZ_DECLARE(by_exp, tanh, "numerics.functions.tanh = { abs = 3e-7 }");
OPFUZZ_TEST(by_exp, tanh, f32)(auto x, auto y) { apply(x, y, tanh_by_exp); };

OPFUZZ_DECLARE(by_tanh, sigmoid, "numerics.functions.sigmoid = { abs = 1e-7 }");
OPFUZZ_TEST(by_tanh, sigmoid, f32)(auto x, auto y) { apply(x, y, sigmoid_by_tanh); };

// A table of f16 results, for f16 arguments.
OPFUZZ_DECLARE(f16_table, silu, R"(numerics.compute = "f16")");
OPFUZZ_TEST(f16_table, silu, f32)(auto x, auto y) {
  apply(x, y, [](float value) { return as_f16(as_f16(value) / (1 + std::exp(-as_f16(value)))); });
};

OPFUZZ_DECLARE(adding_zero, cast, R"(numerics.signed_zero = "unspecified")");
OPFUZZ_TEST(adding_zero, cast, f32 - f16)(auto x, auto y) {
  apply(x, y, [](float value) { return value + 0; });
};
