// The generators and the comparison, inside tests of your own.

#include <opfuzz/properties/matcher.h>
#include <opfuzz/properties/rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "quickstart/my_swiglu.h"

using namespace opfuzz;

RC_GTEST_PROP(Own, TransposingTwiceChangesNothing, ()) {
  const Shape shape = *gen::shape(/*max_elements=*/256, /*min_rank=*/2, /*max_rank=*/2);
  const std::vector<i32> values = *gen::values<i32>(shape.product());
  const Tensor<const i32> x(values.data(), shape);
  RC_ASSERT(operand_of(x.transpose({1, 0}).transpose({1, 0})) == operand_of(x));
}

RC_GTEST_PROP(Own, SwigluIsCorrect, ()) {
  const Case c = *gen::cases(Target("swiglu", DType::f32));
  const auto gate = tensor_of<f32>(c.calls.back().inputs[0]);
  const auto up = tensor_of<f32>(c.calls.back().inputs[1]);
  std::vector<f32> out(gate.size());
  my_swiglu(gate.data(), up.data(), out.data(), gate.size());
  RC_ASSERT(testing::Value(Tensor(out.data(), gate.shape()), IsResultOf(c)));
}

TEST(Own, SoftmaxOfEqualValues) {
  std::array<f32, 2> x{7, 7};
  std::array<f32, 2> y{0.5F, 0.5F};
  EXPECT_THAT(Tensor(y.data(), {2}),
              IsResultOf("softmax", {operand_of(Tensor(x.data(), {2}))}, "axis = -1"));
}
