#include <opfuzz/properties/checker.h>

namespace opfuzz {

Outcome Checker::check(const Target& target, const Case& c) {
  Outcome outcome;
  std::vector<std::vector<Elements>> accepted;
  for (int64_t run = 0; run < c.runs; ++run) {
    executor_.execute(target, c, run, execution_);
    if (run > 0 && !execution_.failure && execution_.outputs == accepted) continue;
    outcome = judge(*target.op, target.numerics, c, execution_);
    if (outcome.failure && outcome.failure->kind == FailureKind::mismatch) {
      Failure& failure = *outcome.failure;
      const Call& call = c.calls[failure.call];
      const Elements& actual = execution_.outputs[failure.call][failure.output];
      if (actual.bits(failure.position) ==
          poison_bits(actual.dtype(), poison_of(call, run), false)) {
        failure.kind = FailureKind::unwritten;
      }
    }
    if (outcome.failure || outcome.declined) break;
    if (run + 1 < c.runs) accepted = execution_.outputs;
  }
  return outcome;
}

Outcome Checker::judge(const Operator& op, const Numerics& numerics, const Case& c,
                       const Execution& execution) {
  Outcome outcome;
  for (size_t call = 0; call < execution.outputs.size(); ++call) {
    oracle_.reset(op, c.calls[call], numerics);
    for (size_t output = 0; output < execution.outputs[call].size(); ++output) {
      const Judgement judgement = oracle_.judge(output, execution.outputs[call][output], 1);
      if (!judgement.rejected.empty()) {
        outcome.failure =
            Failure{.call = call, .output = output, .position = judgement.rejected[0]};
        return outcome;
      }
      outcome.elements += judgement.elements;
      outcome.bounded += judgement.bounded;
    }
  }
  outcome.failure = execution.failure;
  if (execution.outputs.empty()) outcome.declined = execution.declined;
  return outcome;
}

}  // namespace opfuzz
