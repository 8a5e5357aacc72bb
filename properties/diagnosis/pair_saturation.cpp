#include "properties/diagnosis/pair_saturation.h"

#include <fmt/format.h>

#include <algorithm>

#include "generators/case.h"
#include "model/row_tracing.h"

namespace opfuzz {
namespace {

constexpr int64_t kDraws = 200;

int64_t count_failures(Checker& checker, const Target& target, Case c, int64_t most) {
  CaseGenerator generator(target);
  int64_t failures = 0;
  for (int64_t draw = 0; draw < kDraws && failures < most; ++draw) {
    Choices choices(draw);
    generator.redraw_values(choices, c);
    failures += checker.check(target, c).failure ? 1 : 0;
  }
  return failures;
}

}  // namespace

std::optional<std::string> describe_pair_saturation(Checker& checker, const Target& target,
                                                    const Case& c) {
  constexpr int64_t kEnoughFailures = 4;
  const std::vector<OperandSpec>& inputs = target.op->signature.inputs;
  const auto weights = std::ranges::find(inputs, TypeRole::weights,
                                         [](const OperandSpec& input) { return input.text.role; });
  if (!target.op->requantizes() || weights == inputs.end() || target.weight_dtype != DType::i8)
    return std::nullopt;
  Formula formula;
  target.op->build(formula, c.calls.back(), target.numerics);
  // A shrunk case has just the pair.
  if (longest_sum(formula) != 2 || c.runs > 1) return std::nullopt;
  Target narrow = target;
  narrow.limits.inputs[weights - inputs.begin()].values = ValueLimit{-64, 63};
  if (count_failures(checker, target, c, kEnoughFailures) < kEnoughFailures ||
      count_failures(checker, narrow, c, 1) > 0)
    return std::nullopt;
  return fmt::format(
      "At this shape it passed {} draws of weights that fit 7 bits, as a kernel does whose 16-bit "
      "sums "
      "of two products saturate. If that is its contract, declare inputs.{}.values = [-64, 63].",
      kDraws, weights->text.name);
}

}  // namespace opfuzz
