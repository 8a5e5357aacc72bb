#include "softmax.h"

using namespace variants;

VARIANT_SOFTMAX(online, f32, online_softmax);
VARIANT_SOFTMAX(tiled, f32, tiled_softmax);
VARIANT_SOFTMAX(exp2, f32, softmax_by_reciprocal<exp_by_exp2>);
VARIANT_SOFTMAX(polynomial, f16, softmax_by_reciprocal<polynomial_exp<7>>);
VARIANT_REDUCTION(online, logsumexp, f32, online_log_sum_exp);

OPFUZZ_DECLARE(unfused, softmax, R"(numerics.compute = "f16")");
VARIANT_SOFTMAX(unfused, f16, softmax_by_reciprocal<library_exp, as_f16>);

OPFUZZ_DECLARE(f16_accumulator, softmax, R"(numerics.accumulate = "f16")");
VARIANT_SOFTMAX(f16_accumulator, f16, softmax_by_reciprocal<library_exp, as_f32, as_f16>);

OPFUZZ_DECLARE(short_polynomial, softmax, "numerics.functions.exp = { ulp = 1024 }");
VARIANT_SOFTMAX(short_polynomial, f32, softmax_by_reciprocal<polynomial_exp<4>>);

#ifdef __SSE__
OPFUZZ_DECLARE(ftz, softmax, R"(numerics.flush_subnormals = ["f32"])");
VARIANT_SOFTMAX(ftz, f32, [](Row row) {
  const FlushMode mode;
  softmax_by_reciprocal<library_exp>(row);
});
#endif
