// The oracle on compositions of steps that no operator has. OPFUZZ_FORMULAS sets how many are run,
// and OPFUZZ_FIRST_FORMULA the first seed.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <opfuzz/oracles/oracle.h>

#include "random_formula.h"
#include "simulated_kernel.h"

namespace opfuzz::test {
namespace {

int64_t setting(const char* name, int64_t usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoll(text);
}

const int64_t kFirst = setting("OPFUZZ_FIRST_FORMULA", 0);
const int64_t kCount = setting("OPFUZZ_FORMULAS", 10000);
constexpr int kMostFailures = 40;

std::string describe_element(Oracle& oracle, const Elements& output, int64_t position) {
  const Acceptance accepted = oracle.acceptance(0, position);
  return fmt::format("element {} is {}, and the verdict accepts [{}, {}]{}\n", position,
                     output.value(position), accepted.low, accepted.high,
                     accepted.nan ? " and NaN" : "");
}

TEST(RandomFormulas, AcceptEachEvaluationInTheDeclaredArithmetic) {
  int64_t elements = 0;
  int64_t bounded = 0;
  int failures = 0;
  for (int64_t seed = kFirst; seed < kFirst + kCount && failures < kMostFailures; ++seed) {
    const RandomFormula random(seed);
    Formula formula;
    random.op.build(formula, random.call);
    Oracle oracle(random.op, random.call, random.numerics);
    Choices choices(seed);
    for (int kernel = 0; kernel < 2; ++kernel) {
      const Simulation simulation = simulate_kernel(formula, random.numerics, choices);
      if (!simulation.is_defined) continue;
      const Judgement judgement = oracle.judge(0, simulation.output, 1);
      elements += judgement.elements;
      bounded += judgement.bounded;
      if (judgement.rejected.empty()) continue;
      std::string steps = "the kernel's steps gave:\n";
      for (int id = 0; const std::vector<long double>& values : simulation.nodes)
        steps += fmt::format("{}: {:.9}\n", id++, fmt::join(values, " "));
      ADD_FAILURE() << "formula " << seed << ": "
                    << describe_element(oracle, simulation.output, judgement.rejected[0])
                    << random.describe() << steps;
      ++failures;
      break;
    }
  }
  // Intervals that hold everything would pass too.
  EXPECT_GE(bounded, 0.7 * static_cast<double>(elements));
  fmt::print("{} formulas, {} elements, {} bounded\n", kCount, elements, bounded);
}

TEST(RandomFormulas, AreNeverAcceptedByTheEstimateOrTheScreenAlone) {
  int64_t elements = 0;
  int64_t outside = 0;
  int failures = 0;
  for (int64_t seed = kFirst; seed < kFirst + kCount && failures < kMostFailures; ++seed) {
    const RandomFormula random(seed);
    Oracle oracle(random.op, random.call, random.numerics);
    Choices choices(seed);
    Elements output(random.call.outputs[0].dtype, random.call.outputs[0].size());
    std::vector<int64_t> rejected;
    for (int64_t i = 0; i < output.size(); ++i) {
      const Acceptance accepted = oracle.acceptance(0, i);
      const long double end = choices.pick({accepted.low, accepted.high});
      output.set_bits(i, encode(output.dtype(), end) + choices.pick({0, 1, 1, -1, -1, 2, -2}));
      if (!accepted.admits(output.value(i))) rejected.push_back(i);
    }
    elements += output.size();
    outside += std::ssize(rejected);
    const std::vector<int64_t> found = oracle.judge(0, output).rejected;
    if (found == rejected) continue;
    const auto missed = std::ranges::mismatch(rejected, found).in1;
    ASSERT_NE(missed, rejected.end()) << "formula " << seed << " is rejected against the verdict";
    ADD_FAILURE() << "formula " << seed << ": " << describe_element(oracle, output, *missed)
                  << random.describe();
    ++failures;
  }
  EXPECT_GE(outside, elements / 4);
  fmt::print("{} formulas, {} elements, {} outside their intervals\n", kCount, elements, outside);
}

}  // namespace
}  // namespace opfuzz::test
