// The intervals of the elementary functions against MPFR.

#include <gmock/gmock.h>
#include <opfuzz/oracles/oracle.h>

#include <cmath>

#include "core/isa.h"
#include "samples.h"
#include "support/programs.h"

namespace opfuzz::test {
namespace {

class Intervals : public testing::TestWithParam<TestedFunction> {};

/// Whether the interval reaches no farther from the truth than the function's error allows.
bool is_tight(const TestedFunction& function, DType dtype, long double x, const Exact& truth,
              const Acceptance& range) {
  const DType compute = dtype == DType::f64 ? dtype : DType::f32;
  const long double value = truth.rounded_to(format_of(compute));
  if (std::isnan(value)) return std::isnan(range.low);
  if (range.nan) return function.share_of_x > 0 && std::isinf(x);
  const Format& format = format_of(compute);
  const long double size = std::fmax(std::fabs(value), function.share_of_x * std::fabs(x));
  // Beyond the normal range, an error counts both in steps and as a share of the value.
  const double ulp =
      size <= format.min_normal || size > format.max ? 2 * function.ulp : function.ulp;
  const long double slack = (ulp + 1) * ulp_of(size, compute);
  const long double middle = std::clamp<long double>(value, -format.max, format.max);
  // Kernels that halve x last, or that divide by 1 + e^-x, may overflow on the way.
  const bool may_be_infinite =
      value > format.max || (function.op == "gelu" && x > format.max / 2.001);
  const bool may_be_zero = function.op == "sigmoid" && value < 1.001 / format.max;
  return (value < -format.max ||
          range.low >= (may_be_zero ? 0 : rounded_to(dtype, middle - slack))) &&
         (may_be_infinite || range.high <= rounded_to(dtype, middle + slack));
}

TEST_P(Intervals, HoldTheCorrectlyRoundedResultAndLittleElse) {
  const TestedFunction& function = GetParam();
  const Numerics ieee;
  for (const DType dtype : kFloats) {
    const Call call = sample_call(function, dtype);
    Oracle oracle(find_operator(function.op), call, ieee);
    Elements results(dtype, call.outputs[0].size());
    int faults = 0;
    for (int64_t i = 0; i < results.size() && faults < 5; ++i) {
      const long double x = call.inputs[0].values.value(i);
      const long double exponent = call.inputs.back().values.value(i);
      const Exact truth = function.exact(x, exponent);
      results.set(i, truth.rounded_to(format_of(dtype)));
      const Acceptance range = oracle.acceptance(0, i);
      const bool holds = range.admits(results.value(i));
      if (holds && is_tight(function, dtype, x, truth, range)) continue;
      ++faults;
      ADD_FAILURE() << name_of(dtype) << (holds ? " is loose at " : " misses at ") << std::hexfloat
                    << x << ", " << exponent << ": " << results.value(i) << " and [" << range.low
                    << ", " << range.high << "]";
    }
    if (faults == 0) {
      EXPECT_THAT(oracle.judge(0, results, 5).rejected, testing::IsEmpty()) << name_of(dtype);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Intervals, testing::ValuesIn(tested_functions()),
                         testing::PrintToStringParamName());

/// The next value of the type, upward or downward.
long double beside(long double value, int direction, DType dtype) {
  if (value == 0) return direction * format_of(dtype).step;
  if (std::isinf(value))
    return (value > 0) == (direction > 0) ? NAN : -direction * format_of(dtype).max;
  return decode(dtype, encode(dtype, value) + (value > 0 ? direction : -direction));
}

void expect_scalar_verdicts(const TestedFunction& function, DType dtype) {
  const Numerics ieee;
  const Call call = sample_call(function, dtype);
  Oracle oracle(find_operator(function.op), call, ieee);
  std::vector<Acceptance> ranges(call.outputs[0].size());
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = oracle.acceptance(0, i);
  for (const int direction : {-1, 1}) {
    Elements outside(dtype, std::ssize(ranges));
    std::vector<int64_t> rejected;
    for (int64_t i = 0; i < outside.size(); ++i) {
      outside.set(i, beside(direction < 0 ? ranges[i].low : ranges[i].high, direction, dtype));
      if (!ranges[i].admits(outside.value(i))) rejected.push_back(i);
    }
    std::vector<int64_t> differences;
    std::ranges::set_symmetric_difference(oracle.judge(0, outside).rejected, rejected,
                                          std::back_inserter(differences));
    EXPECT_GT(rejected.size(), ranges.size() / 4) << function.name << " " << name_of(dtype);
    EXPECT_EQ(differences.size(), 0) << function.name << " " << name_of(dtype) << " at "
                                     << call.inputs[0].values.value(differences[0]);
  }
}

// A process keeps its instruction set, so the next test starts this one once for each. Rejections
// are confirmed by the scalar code, so only values just outside an interval can show a difference.
TEST(VectorisedVerdicts, DISABLED_AreTheScalarOnes) {
  for (const TestedFunction& function : tested_functions()) {
    for (const DType dtype : {DType::f32, DType::f16, DType::bf16})
      expect_scalar_verdicts(function, dtype);
  }
  std::cout << "checked " << active_isa() << "\n";
}

TEST(VectorisedVerdicts, AreTheScalarOnesUnderEachInstructionSet) {
  for (const std::string& isa : supported_isas()) {
    const Result result = shell("OPFUZZ_ISA=" + isa + " '" +
                                std::filesystem::read_symlink("/proc/self/exe").string() +
                                "' --gtest_also_run_disabled_tests --gtest_filter='*.DISABLED_*'");
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_THAT(result.output, testing::HasSubstr("checked " + isa));
  }
}

}  // namespace
}  // namespace opfuzz::test
