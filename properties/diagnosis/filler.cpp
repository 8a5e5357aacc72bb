#include "properties/diagnosis/filler.h"

#include <fmt/format.h>

namespace opfuzz {

std::vector<std::string> describe_filler_reads(Executor& executor, const Target& target,
                                               const Evidence& evidence, const Failure& failure) {
  const auto wrong_element = [&](const Execution& execution) -> std::optional<uint64_t> {
    if (execution.outputs.size() <= failure.call) return std::nullopt;
    return execution.outputs[failure.call][failure.output].bits(failure.position);
  };
  const auto changes_with = [&](int64_t slot) {
    Execution execution;
    executor.execute(target, evidence.c, {.flipped_slot = slot}, execution);
    return wrong_element(execution) != wrong_element(evidence.execution);
  };
  const Call& call = evidence.c.calls[failure.call];
  std::vector<std::string> sentences;
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    const Operand& operand = call.at(slot);
    if (!operand.present || operand.alias >= 0 || !changes_with(static_cast<int64_t>(slot)))
      continue;
    const char* place = "beside";
    if (span_of(operand.shape, operand.strides).size() > operand.size())
      place = "in a stride gap of, or beside,";
    if (slot >= call.inputs.size()) place = "that it had not yet overwritten in";
    sentences.push_back(
        fmt::format("It read filler {} {}: the result changes when only that filler does.", place,
                    target.op->signature.describe_slot(call, slot)));
  }
  // A result that changes on its own proves nothing.
  if (!sentences.empty() && changes_with(-1)) sentences.clear();
  return sentences;
}

}  // namespace opfuzz
