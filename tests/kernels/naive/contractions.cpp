#include "any_type.h"
#include "naive_rows.h"

using namespace naive_rows;

OPFUZZ_DECLARE(naive, matmul, kAnyStrides);
OPFUZZ_TEST(naive, matmul, f64, f32, f16, bf16, i64, i32, i8, u8)(auto a, auto b, auto y) {
  demo::matmul(a, b, y);
};

OPFUZZ_DECLARE(naive, gemm, kAnyStrides);
OPFUZZ_DECLARE(naive, gemm, "clamp = true");
OPFUZZ_TEST(naive, gemm, f64, f32, f16, bf16)(auto a, auto b, auto c, auto y, auto attrs) {
  using Work = WideOf<decltype(y)>;
  const int64_t depth = a.shape(attrs.transA ? 0 : 1);
  const bool adds_c = c.present() && attrs.beta != 0;
  if (adds_c) c = c.broadcast_to(y.shape());
  for (const Index& at : y.indices()) {
    const int64_t i = at[0];
    const int64_t j = at[1];
    Work total = 0;
    for (int64_t k = 0; k < depth; ++k)
      total += (attrs.transA ? a(k, i) : a(i, k)) * (attrs.transB ? b(j, k) : b(k, j));
    total *= static_cast<Work>(attrs.alpha);
    if (adds_c) total += static_cast<Work>(attrs.beta) * c[at];
    y[at] = naive::clamped(total, attrs);
  }
};
