#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "generators/case.h"
#include "generators/coverage.h"
#include "generators/sweep.h"
#include "model/validation.h"
#include "properties/search/search.h"
#include "support/targets.h"

namespace opfuzz {
namespace {

TEST(Transpose, OneDefaultRunHasEveryPermutationOnDataThatShowsIt) {
  const Target target("transpose", DType::f32);
  CaseGenerator generator(target);
  std::set<std::string> permutations;
  for (int64_t index = 0, end = std::min<int64_t>(default_case_count(target, {}), 1000);
       index < end; ++index) {
    const Call& call = generator.generate(5, index).calls[0];
    const Shape& shape = call.inputs[0].shape;
    if (!shape.empty() && std::ranges::min(shape) > 1)
      permutations.insert(to_string(call.attributes[0].ints));
  }
  EXPECT_EQ(permutations.size(), 873);
}

TEST(Cases, DependOnlyOnTheSeedAndTheIndex) {
  CaseGenerator in_order(Target("pad", DType::f16));
  for (int64_t index = 0; index < 100; ++index) {
    ASSERT_TRUE(in_order.generate(9, index) ==
                CaseGenerator(Target("pad", DType::f16)).generate(9, index))
        << index;
  }
  const Case under_one_seed = in_order.generate(9, 3);
  EXPECT_FALSE(under_one_seed == in_order.generate(10, 3));
}

TEST(Cases, ReachEveryShapeAndLayoutClass) {
  const Target target = test::targets_of("add")[1];
  CaseGenerator generator(target);
  Coverage coverage;
  for (int64_t index = 0; index < 2000; ++index)
    coverage |= classify(*target.op, generator.generate(0, index));
  for (const CoverageClass& each : coverage_classes(*target.op)) {
    EXPECT_TRUE(each.group == "values" || coverage[each.bit]) << each.name;
  }
}

TEST(Cases, KeepToTheElementRange) {
  CaseGenerator generator(Target("matmul", DType::f32), {5000, 9000});
  for (int64_t index = 0; index < 50; ++index) {
    for (const Call& call : generator.generate(0, index).calls) {
      EXPECT_THAT(std::max({call.at(0).size(), call.at(1).size(), call.at(2).size()}),
                  testing::AllOf(testing::Ge(5000), testing::Le(9000)));
    }
  }
}

TEST(Cases, KeepAConstantInputWhereTheOperatorAdjustsShapes) {
  for (const char* op : {"conv2d", "rope"}) {
    Target target(op, DType::f32);
    target.limits.inputs[1].constant = true;
    CaseGenerator generator(target);
    for (int64_t index = 0; index < 600; ++index)
      ASSERT_NO_THROW(validate(generator.generate(0, index))) << op << index;
  }
}

TEST(Cases, CanBeMadeOfAnyBytes) {
  CaseGenerator generator(Target("conv2d", DType::f32));
  Choices random(1);
  for (size_t length = 0; length < 300; ++length) {
    std::vector<uint8_t> bytes(length);
    for (uint8_t& byte : bytes) byte = length % 3 == 0 ? 0 : random.bits(1);
    Choices choices(bytes);
    EXPECT_EQ(Target("conv2d", DType::f32).refuses(generator.generate(choices)), nullptr);
  }
}

TEST(Values, IncludeTheBoundariesOfTheTypeAndOfNarrowerOnes) {
  std::set<uint64_t> seen;
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    Choices choices(seed);
    const Elements values = draw_values(choices, DType::f32, 32);
    for (int64_t i = 0; i < values.size(); ++i) seen.insert(values.bits(i));
  }
  for (const float wanted : {0.0F, -0.0F, INFINITY, -INFINITY, NAN, 0x1p-149F, 0x1p-126F, 0x1p-24F,
                             0x1p-14F, 65504.0F, 65520.0F}) {
    EXPECT_TRUE(seen.contains(std::bit_cast<uint32_t>(wanted))) << wanted;
  }
}

TEST(Sweep, HoldsEveryValueEvenIfTheKernelTakesFewAtATime) {
  Target target("abs", DType::i8);
  target.limits.last.max = 10;
  SweepCases cases = SweepCases::make(target, 16).value();
  std::set<uint64_t> seen;
  for (int64_t index = 0; index < cases.count(); ++index) {
    const Elements& values = cases.generate(index).calls[0].inputs[0].values;
    for (int64_t i = 0; i < values.size(); ++i) seen.insert(values.bits(i));
  }
  EXPECT_EQ(seen.size(), 256);
}

TEST(Sizes, StayModestFromCallToCallOnAFuzzersBytes) {
  Choices random(1);
  std::array<uint8_t, 512> bytes{};
  for (const char* op : {"expand", "concat", "rope"}) {
    CaseGenerator generator(Target(op, DType::f32));
    for (int round = 0; round < 20000; ++round) {
      for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.bits(1));
      Choices choices(bytes);
      for (const Call& call : generator.generate(choices).calls)
        ASSERT_LE(call.outputs[0].size(), 1 << 20) << op;
    }
  }
}

}  // namespace
}  // namespace opfuzz
