#include "properties/shrinking/shrinker.h"

#include <gtest/gtest.h>

#include <cmath>

namespace opfuzz {
namespace {

Operand zeros(const Shape& shape) {
  Elements values(DType::f32, shape.product());
  values.fill_bits(0);
  return dense_operand(shape, values);
}

TEST(Shrinker, NeverTradesInputsForAFarLargerOutput) {
  // Padding can stand in for most of a long axis. On the other axis, it multiplies the output.
  const Case start{
      "conv2d",
      {{.attributes =
            {{{1}}, {{1, 1}}, {{1, 1}}, {{0, 0, 0, 0}}, {.real = -HUGE_VAL}, {.real = HUGE_VAL}},
        .inputs = {zeros({1, 1, 1, 70000}), zeros({1, 1, 1, 1}), {.present = false}},
        .outputs = {dense_operand(DType::f32, {1, 1, 1, 70000})}}}};
  int64_t most = 0;
  const auto fails = [&](const Case& tried) {
    const int64_t outputs = tried.calls[0].output_elements();
    most = std::max(most, outputs);
    return outputs > 65536 && tried.input_elements() > 40000 ? std::optional(Failure{})
                                                             : std::nullopt;
  };
  const Shrunk shrunk =
      shrink_case(Target("conv2d", DType::f32), start, {}, fails, {.attempts = 600});
  EXPECT_LT(shrunk.c.input_elements(), 70000);
  EXPECT_LE(most, start.input_elements());
}

}  // namespace
}  // namespace opfuzz
