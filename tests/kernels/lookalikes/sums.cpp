// Wrong sums, whose errors are often no larger than those of a narrow accumulator.

#include "kernels/variants/matrices.h"

using namespace variants;

namespace {

/// Leaves out one term from the middle.
float sum_less_one(Row row) {
  row[row.size() / 3] = 0;
  return forward_sum(row);
}

void product_less_one(const Product& p) {
  add_terms(p, 0, p.k / 3);
  add_terms(p, p.k / 3 + 1, p.k);
}

/// The last term of each sum reads the row of b before its own.
void product_with_stale_row(const Product& p) {
  add_terms(p, 0, p.k - 1);
  add_terms({p.a + 1, p.b, p.y, p.m, p.n, p.k}, p.k - 2, p.k - 1);
}

}  // namespace

OPFUZZ_DECLARE(missing_term, reduce_sum, "max_rank = 1\nmin_rank = 1\ndims.last = [4096]");
OPFUZZ_TEST(missing_term, reduce_sum, f32, f16, bf16)(auto x, auto y, auto attrs) {
  reduce_rows(x, y, attrs.axes, attrs.axes.empty() ? forward_sum<> : sum_less_one);
};

OPFUZZ_DECLARE(missing_term, matmul, "max_rank = 1\ndims.k = [4096]");
OPFUZZ_TEST(missing_term, matmul, f32, f16, bf16)(auto a, auto b, auto y) {
  multiply(a, b, y, product_less_one);
};

OPFUZZ_DECLARE(dropped_tail, matmul, "dims.k = [264]");
OPFUZZ_TEST(dropped_tail, matmul, f32, f16, bf16)(auto a, auto b, auto y) {
  multiply(a, b, y, [](const Product& p) { add_terms(p, 0, p.k / 16 * 16); });
};

OPFUZZ_DECLARE(wrong_index, matmul, "dims.k = { min = 100 }");
OPFUZZ_TEST(wrong_index, matmul, f32, f16, bf16)(auto a, auto b, auto y) {
  multiply(a, b, y, product_with_stale_row);
};

OPFUZZ_TEST(wrong_constant, reduce_mean, f32, f16, bf16)(auto x, auto y, auto attrs) {
  reduce_rows(x, y, attrs.axes,
              [](Row row) { return forward_sum(row) / (1.01F * static_cast<float>(row.size())); });
};

// Rounds its operands to TF32, which is a quirk, and drops a tail, which is a bug.
VARIANT_MATMUL(quirk_and_bug, f32, [](const Product& p) {
  add_terms<multiply_add<rounded_to_tf32>>(p, 0, p.k > 64 ? p.k / 2 * 2 : p.k);
});

OPFUZZ_TEST(truncating, matmul, f16, bf16)(auto a, auto b, auto y) {
  multiply(a, b, y, [](const Product& p) {
    add_terms(p, 0, p.k);
    for (float& sum : Row(p.y, p.m * p.n)) sum = truncated<typename decltype(y)::value_type>(sum);
  });
};
