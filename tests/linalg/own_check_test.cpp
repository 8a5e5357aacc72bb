// An operator of your own whose result is not unique.

#include <gmock/gmock.h>
#include <opfuzz/operators/define.h>
#include <opfuzz/properties/comparison.h>

#include "oracles/matrices/matrix_checks.h"

OPFUZZ_OPERATOR(gram_root, "a[batch..., n, n] -> y[batch..., n, n]") {
  op.summary = "Any y for which y y^T = a a^T";
  op.check([](Inspection& it) {
    const Matrix a = it.input(0);
    const Matrix y = it.output(0);
    const auto tolerance = stable_error(it.precision, Method::reflection, a);
    if (!tolerance) return it.undefined();
    const long double scale = norm(a) * norm(a);
    it.expect("|y y^T - a a^T|", {0}, norm(y * transposed(y) - a * transposed(a)),
              2 * *tolerance * scale, scale);
  });
}

namespace opfuzz {
namespace {

Mismatch judge(std::initializer_list<long double> y, const Numerics& numerics = {}) {
  const Operand a = dense_operand({2, 2}, Elements(DType::f32, {3, 4, 0, 5}));
  return compare_with_operator("gram_root", make_call("gram_root", {a}, "", DType::f32), numerics,
                               dense_operand({2, 2}, Elements(DType::f32, y)));
}

TEST(OwnCheck, TakesAnyValidResult) {
  EXPECT_EQ(judge({3, 4, 0, 5}).count, 0);
  EXPECT_EQ(judge({5, 0, 4, -3}).count, 0);
}

TEST(OwnCheck, FollowsTheDeclaredArithmetic) {
  const std::initializer_list<long double> rough{5.002, 0, 4, 3};
  EXPECT_THAT(judge(rough).text(), testing::HasSubstr("y: |y y^T - a a^T|: 0.023, against"));
  EXPECT_EQ(judge(rough, {.matmul_inputs = MatmulInputs::tf32}).count, 0);
  EXPECT_EQ(judge(rough, {.rtol = 1e-3}).count, 0);
  EXPECT_EQ(judge(rough, {.rtol = 1e-4}).count, 1);
}

TEST(OwnCheck, RejectsWhatIsNotFinite) {
  EXPECT_THAT(judge({NAN, 0, 4, 3}).text(), testing::HasSubstr("not finite: 1"));
}

}  // namespace
}  // namespace opfuzz
