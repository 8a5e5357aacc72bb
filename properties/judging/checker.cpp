#include "properties/judging/checker.h"

#include <fmt/format.h>

#include "properties/judging/balance.h"
#include "properties/judging/invariance.h"

namespace opfuzz {
namespace {

/// Larger outputs are judged again on each run, since a copy of them would cost too much memory.
constexpr int64_t kMostRemembered = 1 << 20;

/// A broken property names no single element, so any element that still holds its poison is taken.
void point_at_poison(const std::vector<Elements>& outputs, Poison poison, Failure& failure) {
  for (size_t output = 0; output < outputs.size(); ++output) {
    const uint64_t bits = poison_bits(outputs[output].dtype(), poison, false);
    for (int64_t position = 0; position < outputs[output].size(); ++position) {
      if (outputs[output].bits(position) != bits) continue;
      failure.output = output;
      failure.position = position;
      return;
    }
  }
}

}  // namespace

bool Checker::follows_poison(const Target& target, const Case& c, int64_t run,
                             const Failure& failure) {
  Execution other;
  executor_.execute(target, c, {run + 1}, other);
  if (other.outputs.size() <= failure.call) return true;
  const Elements& values = other.outputs[failure.call][failure.output];
  return values.bits(failure.position) ==
         poison_bits(values.dtype(), poison_of(c.calls[failure.call], run + 1), false);
}

Outcome Checker::check(const Target& target, const Case& c, const Formula* recorded) {
  Outcome outcome;
  std::vector<std::vector<Elements>> accepted;
  for (int64_t run = 0; run < c.runs; ++run) {
    if (run > 0 && checkpoint) checkpoint();
    executor_.execute(target, c, {run}, execution_);
    if (run > 0 && !execution_.failure && execution_.outputs == accepted) continue;
    outcome = judge(*target.op, target.numerics, c, execution_, recorded);
    if (outcome.failure && outcome.failure->kind == FailureKind::mismatch) {
      Failure& failure = *outcome.failure;
      const Call& call = c.calls[failure.call];
      if (!is_flaw_of_element_)
        point_at_poison(execution_.outputs[failure.call], poison_of(call, run), failure);
      const Elements& actual = execution_.outputs[failure.call][failure.output];
      if (actual.bits(failure.position) ==
              poison_bits(actual.dtype(), poison_of(call, run), false) &&
          (size_of(actual.dtype()) > 1 || follows_poison(target, c, run, failure))) {
        failure.kind = FailureKind::unwritten;
      }
    }
    if (outcome.failure || outcome.refusal) break;
    if (run + 1 < c.runs && outcome.elements <= kMostRemembered) accepted = execution_.outputs;
  }
  const bool has_outputs = !outcome.failure && execution_.outputs.size() == c.calls.size();
  if (has_outputs && target.numerics.invariant != Invariances{})
    outcome.failure = find_variation(executor_, target, c, execution_.outputs.back());
  return outcome;
}

double Checker::closeness() const {
  return execution_.outputs.empty() ? 0 : oracle_.closeness(0, execution_.outputs.back()[0]);
}

Outcome Checker::judge(const Operator& op, const Numerics& numerics, const Case& c,
                       const Execution& execution, const Formula* recorded) {
  if (checkpoint) checkpoint();
  Outcome outcome;
  for (size_t call = 0; call < execution.outputs.size(); ++call) {
    oracle_.reset(op, c.calls[call], numerics, recorded);
    const CallJudgement judgement = oracle_.judge_call(execution.outputs[call]);
    if (const auto& flaw = judgement.flaw) {
      outcome.failure = Failure{.call = call, .output = flaw->output, .position = flaw->position};
      is_flaw_of_element_ = flaw->is_of_element;
      return outcome;
    }
    const Balance balance = check_balance(op, numerics, c.calls[call], execution.outputs[call]);
    outcome.failure = balance.failure;
    if (outcome.failure) {
      outcome.failure->call = call;
      return outcome;
    }
    outcome.elements += c.calls[call].output_elements();
    outcome.bounded += balance.is_tight ? c.calls[call].output_elements() : judgement.bounded;
    if (c.judges_accuracy) outcome.error += oracle_.measure(execution.outputs[call]);
  }
  outcome.failure = execution.failure;
  if (outcome.failure && outcome.failure->kind == FailureKind::error) {
    oracle_.reset(op, c.calls[outcome.failure->call], numerics);
    if (oracle_.admits_error()) outcome.failure.reset();
  }
  if (!outcome.failure && outcome.error.excess() > 1) {
    outcome.failure =
        Failure{.kind = FailureKind::inaccurate,
                .message = fmt::format("inaccurate: on random values, its error is {:.3g} times "
                                       "the most that its arithmetic typically gives",
                                       outcome.error.excess())};
  }
  outcome.refusal = execution.refusal;
  return outcome;
}

}  // namespace opfuzz
