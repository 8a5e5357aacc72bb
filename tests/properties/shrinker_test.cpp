#include <gtest/gtest.h>
#include <opfuzz/properties/shrink/shrinker.h>

namespace opfuzz {
namespace {

Operand zeros(const Shape& shape) {
  Elements values(DType::f32, shape.product());
  values.fill_bits(0);
  return dense_operand(shape, values);
}

TEST(Shrinker, NeverTradesInputsForAFarLargerOutput) {
  // Moving the height into the width would multiply it by the padding.
  const Case start{"pad",
                   {{.attributes = {{{500, 0, 500, 0}}, {.text = "constant"}, {}},
                     .inputs = {zeros({70000, 1})},
                     .outputs = {dense_operand(DType::f32, {71000, 1})}}}};
  int64_t most = 0;
  const auto fails = [&](const Case& tried) {
    most = std::max(most, tried.calls[0].output_elements());
    const bool is_padded = tried.calls[0].output_elements() >= tried.input_elements() + 1000;
    return tried.input_elements() > 65536 && is_padded ? std::optional(Failure{}) : std::nullopt;
  };
  const Shrunk shrunk =
      shrink_case(Target("pad", DType::f32), start, {}, fails, {.attempts = 1500});
  EXPECT_LT(shrunk.c.input_elements(), 70000);
  EXPECT_LE(most, 71000);
}

}  // namespace
}  // namespace opfuzz
