// Each operator's formula against a kernel that was written from its definition.

#include <gmock/gmock.h>
#include <toml++/toml.h>

#include <cmath>
#include <set>

#include "execution/local_executor.h"
#include "generators/case.h"
#include "model/case_text.h"
#include "model/manifest.h"
#include "properties/judging/checker.h"
#include "support/programs.h"
#include "support/targets.h"

namespace opfuzz {
namespace {

/// Many moderate cases, so that no single one decides the bounded share.
constexpr int64_t kCases = 500;
constexpr ElementRange kElements{.max = 2048};

/// Such a sum has whole groups of terms, and is charged for their raw levels too.
bool has_quantized_weights(const Target& target) {
  return target.op->name == "quantized_linear" ||
         (target.op->name == "linear" && is_block(target.weight_dtype));
}

/// What the files of sensitivity/ say of an operator under a key, or else `usual`.
int64_t sensitivity(const std::string& op, const char* key, int64_t usual) {
  static const toml::table all = [] {
    std::string text;
    for (const auto& family :
         std::filesystem::directory_iterator(OPFUZZ_SOURCE_DIR "/tests/operators/sensitivity"))
      text += test::read_text(family.path());
    return toml::parse(text);
  }();
  return all[op][key].value_or(usual);
}

/// Whether the first output has 32 bits or more. An index counts as the result's type does.
bool is_wide(const Target& target) {
  const DType first = target.output_dtype(0);
  return size_of(first == DType::f32 ? first : target.result_dtype) >= 4;
}

/// The error to inject, in ULP of the output. Narrow outputs hide the roundings of f32.
double small_error(const Target& target) {
  // A backward pass may start from a stored result, and is multiplied out in any way.
  if (target.op->forward != nullptr) {
    return static_cast<double>(is_wide(target) ? sensitivity(target.op->name, "ulp", 1024)
                                               : sensitivity(target.op->name, "narrow_ulp", 4));
  }
  if (!is_wide(target)) return 1;
  return has_quantized_weights(target)
             ? 4096
             : static_cast<double>(sensitivity(target.op->name, "ulp", 1));
}

/// The percentage of injected errors that must be caught. Where terms cancel or sums are long, an
/// element's own ULP can be far below what rounding does to it. Each floor is about four points
/// under what the operator reaches, so that intervals cannot widen unnoticed.
int64_t least_percent_caught(const Target& target) {
  constexpr int kUsual = 93;
  constexpr int kOfGradients = 70;
  // Either side of a near tie passes.
  if (target.op->name.starts_with("qlinear_") || target.op->name == "requantize") return kUsual;
  // A block's value may be too large for an integer, and is then free.
  if (is_block(target.dtype) && !is_float(target.result_dtype)) return 82;
  if (!is_float(target.dtype) && !is_float(target.result_dtype)) return 100;
  // A block of 256 makes every sum a long one.
  if (target.op->name == "linear" && name_of(target.weight_dtype).ends_with("_k")) return 54;
  return sensitivity(has_quantized_weights(target) ? "quantized_linear" : target.op->name,
                     is_wide(target) ? "wide" : "narrow",
                     target.op->forward != nullptr ? kOfGradients : kUsual);
}

const KernelLibrary& naive_library() {
  static const KernelLibrary library = KernelLibrary::load(test::kernels("naive"));
  return library;
}

std::vector<Target> targets_in(const KernelLibrary& library) {
  return Manifest::parse(library.manifest, library.origin).targets;
}

const std::vector<Target>& naive_targets() {
  static const std::vector<Target> targets = targets_in(naive_library());
  return targets;
}

std::vector<std::string> naive_operators() {
  std::set<std::string> names;
  for (const Target& target : naive_targets()) names.insert(target.op->name);
  return {names.begin(), names.end()};
}

/// Moves one finite element of the first output. Returns false if it finds none.
bool inject_error(Choices& choices, double ulps, bool skips_zeros, Execution& execution) {
  Elements& values = execution.outputs[0][0];
  if (values.size() == 0) return false;
  const int64_t position = choices.below(values.size());
  const long double value = values.value(position);
  // Beside a gradient of zero, a few ULP are only an underflow.
  if (!std::isfinite(value) || (skips_zeros && value == 0)) return false;
  if (is_float(values.dtype())) {
    const long double error = choices.pick({-ulps, ulps}) * ulp_of(value, values.dtype());
    // This type saturates, and so may have no room on one side.
    const bool is_past = values.dtype() == DType::f4e2m1 && std::fabs(value + error) > 6;
    values.set(position, is_past ? value - error : value + error);
  } else {
    values.set_bits(position, values.bits(position) ^ 1U);
  }
  return true;
}

void check_kernel(const Target& target) {
  SCOPED_TRACE(target.kernel + " " + target.type_label());
  LocalExecutor executor(naive_library());
  Checker checker(executor);
  CaseGenerator generator(target, kElements);
  Choices choices(1);
  Outcome total;
  int injected = 0;
  int caught = 0;
  const bool is_gradient = target.op->forward != nullptr;
  // The oracle is slow on f64.
  const int64_t cases = !is_gradient ? kCases
                                     : sensitivity(target.op->name, "cases", kCases / 2) /
                                           (target.has(DType::f64) ? 4 : 1);
  for (int64_t index = 0; index < cases; ++index) {
    const Case& c = generator.generate(1, index);
    const Outcome outcome = checker.check(target, c);
    ASSERT_FALSE(outcome.failure) << name_of(outcome.failure->kind) << " in " << c;
    ASSERT_FALSE(outcome.refusal) << outcome.refusal->reason;
    total.elements += outcome.elements;
    total.bounded += outcome.bounded;
    Execution wrong = checker.execution();
    if (!inject_error(choices, small_error(target), is_gradient, wrong)) continue;
    ++injected;
    caught += checker.judge(*target.op, target.numerics, c, wrong).failure ? 1 : 0;
  }
  const bool may_not_fit = is_block(target.dtype) && !is_float(target.result_dtype);

  const bool is_small_sample = is_gradient && (cases < kCases / 2 || target.has(DType::f64));
  const int64_t least_bounded =
      sensitivity(target.op->name, is_wide(target) ? "wide_bounded" : "narrow_bounded",
                  may_not_fit || is_small_sample ? 80 : 90);
  EXPECT_GE(total.bounded * 100, least_bounded * total.elements);
  EXPECT_GE(injected, cases / (is_gradient ? 8 : 4));
  EXPECT_GE(caught, injected * least_percent_caught(target) / 100) << "of " << injected;
}

class NaiveKernel : public testing::TestWithParam<std::string> {};

TEST_P(NaiveKernel, PassesIsBoundedAndFailsWithASmallError) {
  for (const Target& target : naive_targets()) {
    if (target.op->name == GetParam()) check_kernel(target);
  }
}

INSTANTIATE_TEST_SUITE_P(, NaiveKernel, testing::ValuesIn(naive_operators()),
                         [](const auto& test) { return test.param; });

// The kernels of linear algebra have tests of their own.
TEST(NaiveKernels, CoverEveryOperatorAndType) {
  std::set<std::string> covered;
  const auto label = [](const Target& target) {
    return target.op->name + " " + target.type_label();
  };
  for (const Target& target : naive_targets()) covered.insert(label(target));
  for (const Target& target : targets_in(KernelLibrary::load(test::kernels("linalg"))))
    covered.insert(label(target));
  for (const std::string& name : test::operators_and_gradients()) {
    // The quantizers are those of ggml.
    if (name == "quantize_blocks") continue;
    for (const Target& target : test::targets_of(name))
      EXPECT_TRUE(covered.contains(label(target))) << "no kernel has " << label(target);
  }
}

}  // namespace
}  // namespace opfuzz
