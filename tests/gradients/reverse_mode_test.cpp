// Every gradient's reference against differences of its forward operator's reference.

#include <gmock/gmock.h>
#include <opfuzz/oracles/oracle.h>

#include <cmath>

#include "generators/case.h"
#include "support/targets.h"

namespace opfuzz {
namespace {

/// The sum of the forward results, each times its incoming gradient.
long double loss(const Operator& backward, const Call& call) {
  const Signature& signature = backward.signature;
  const size_t own = signature.own_inputs(call.inputs.size());
  Call forward{
      call.attributes, {call.inputs.begin(), call.inputs.begin() + static_cast<int64_t>(own)}, {}};
  for (size_t i = own; signature.is_saved(call, i); ++i)
    forward.outputs.push_back(dense_operand(call.inputs[i].dtype, call.inputs[i].shape));
  Oracle oracle(*backward.forward, forward, Numerics::ieee());
  long double total = 0;
  size_t incoming = own + forward.outputs.size();
  for (size_t output = 0; output < forward.outputs.size(); ++output) {
    if (!backward.forward->signature.output(output).text.has_gradient()) continue;
    const Elements& weights = call.inputs[incoming++].values;
    for (int64_t i = 0; i < weights.size(); ++i)
      total += weights.value(i) * oracle.reference(output, i);
  }
  return total;
}

/// The slope of the loss along one element, unless the two sides differ, as at a kink.
std::optional<long double> slope(const Operator& op, Call call, size_t input, int64_t position) {
  Elements& values = call.inputs[input].values;
  const long double x = values.value(position);
  const long double here = loss(op, call);
  const auto side = [&](long double step) {
    values.set(position, x + step);
    return (loss(op, call) - here) / (values.value(position) - x);
  };
  const long double step = values.dtype() == DType::f64 ? 0x1p-30L : 0x1p-20L;
  const long double up = side(step);
  const long double down = side(-step);
  if (!(std::fabs(up - down) <= 1e-4 * (std::fabs(up) + 1e-2)) || std::fabs(here) > 1e3)
    return std::nullopt;
  return (up + down) / 2;
}

TEST(SavedOutputs, AreTheReferencesRoundedOnce) {
  for (const char* name :
       {"exp_backward", "cumsum_backward", "softmax_backward", "slice_backward"}) {
    for (const DType dtype : kFloats) {
      CaseGenerator generator(Target(name, dtype), {.max = 600});
      int64_t elements = 0;
      int64_t others = 0;
      for (int64_t index = 0; index < 60; ++index) {
        const Call call = generator.generate(0, index).calls[0];
        const Elements& saved = call.inputs[1].values;
        const Call forward{
            call.attributes, {call.inputs[0]}, {dense_operand(dtype, call.inputs[1].shape)}};
        Oracle oracle(*find_operator(name).forward, forward, Numerics::ieee());
        for (int64_t i = 0; i < saved.size(); ++i, ++elements) {
          const long double rounded = rounded_to(dtype, oracle.reference(0, i));
          others += saved.value(i) == rounded || (std::isnan(rounded) && std::isnan(saved.value(i)))
                        ? 0
                        : 1;
        }
      }
      EXPECT_GT(elements, 500);
      // A sum of doubles loses terms that one of long doubles keeps.
      EXPECT_LE(others, std::string(name) == "cumsum_backward" ? elements / 100 : 0)
          << name << " " << name_of(dtype);
    }
  }
}

class Gradient : public testing::TestWithParam<std::string> {};

TEST_P(Gradient, IsTheSlopeOfItsOperator) {
  const Target target = test::targets_of(GetParam()).front();
  const Operator& op = *target.op;
  CaseGenerator generator(Target(op.name, target.dtype), {.max = 64});
  Choices choices(0);
  int compared = 0;
  for (int64_t index = 0; index < 400 && compared < 40; ++index) {
    Case c = generator.generate(0, index);
    generator.redraw_values(choices, c, ValueClass::moderate);
    const Call& call = c.calls[0];
    Oracle oracle(op, call, Numerics::ieee());
    for (size_t input = 0, output = 0; output < call.outputs.size(); ++input) {
      if (!op.signature.input(input).text.has_gradient()) continue;
      const int64_t size = call.outputs[output++].size();
      const int64_t position = size > 0 ? choices.below(size) : -1;
      if (position < 0 || !oracle.is_bounded(output - 1, position)) continue;
      const std::optional<long double> expected = slope(op, call, input, position);
      if (!expected) continue;
      compared += *expected != 0 ? 1 : 0;
      ASSERT_NEAR(static_cast<double>(oracle.reference(output - 1, position)),
                  static_cast<double>(*expected),
                  1e-4 * (std::fabs(static_cast<double>(*expected)) + 1e-2))
          << "input " << input << " at " << position << " of " << c;
    }
  }
  EXPECT_GE(compared, 20);
}

INSTANTIATE_TEST_SUITE_P(, Gradient, testing::ValuesIn(gradient_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace opfuzz
