// The triage's dealings with expected findings.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "properties/triage/triage.h"

namespace opfuzz {

void Triage::learn_expected_findings() {
  if (std::exchange(has_learnt_expected_, true)) return;
  for (const Expectation& expectation : options_.expectations) {
    if (!expectation.concerns(declared_)) continue;
    const Outcome outcome = checker_.check(declared_, expectation.c);
    if (!outcome.failure) {
      if (outcome.refusal && outcome.refusal->kind == Refusal::skipped) continue;
      notes_.push_back(fmt::format("{} {} now {} {}, which was expected to fail: {}",
                                   declared_.kernel, declared_.type_label(),
                                   outcome.refusal ? "declines" : "passes",
                                   expectation.path.string(), expectation.reason));
      continue;
    }
    const Reduction reduction =
        diagnosed({{expectation.c, checker_.execution()}, *outcome.failure});
    Finding bug = finding_of(reduction, {.source = "a saved case"});
    bug.explanation = explanation_of(reduction);
    bug.reason = expectation.reason;
    set_path(bug, expectation.path);
    known_.add(std::move(bug));
    conclude(reduction, false);
  }
}

void Triage::expect_findings() {
  lists_known_bugs_ = true;
  learn_expected_findings();
  if (std::ranges::any_of(known_.all(),
                          [](const Finding& bug) { return !bug.explanation.empty(); }))
    current_.numerics = diagnosis_.relaxed();
}

KnownBugs::Attribution Triage::attribute(const Observation& seen, double usual_seconds) {
  std::optional<Reducer::ShortTimeout> timeout;
  if (seen.failure.kind == FailureKind::hang) timeout.emplace(worker_, usual_seconds);
  step_cap_.restart(options_.shrink_seconds);
  KnownBugs::Attribution attribution = known_.attribute(current_, seen);
  // A short timeout can make a hang of what is none.
  if (timeout) attribution.other.reset();
  return attribution;
}

Triage::Handled Triage::excuse(Finding& bug) {
  ++bug.occurrences;
  excused_hangs_ += bug.failure.kind == FailureKind::hang ? 1 : 0;
  return Handled::excused;
}

Triage::Handled Triage::add_swept(Observation seen, const Discovery& discovery) {
  const Handled handled = add_generated(seen, discovery);
  if (handled != Handled::excused || !is_wrong_value(seen.failure.kind)) return handled;
  const Call& call = seen.evidence.c.calls[0];
  const Judgement judgement = Oracle(*declared_.op, call, current_.numerics)
                                  .judge(0, seen.evidence.execution.outputs[0][0]);
  std::set<uint64_t> examined;
  for (const int64_t position : judgement.rejected) {
    if (!examined.insert(Traits::value_class_at(call, position)).second) continue;
    seen.failure.position = position;
    KnownBugs::Attribution attribution = known_.examine(current_, seen);
    if (attribution.bug != nullptr) continue;
    const Handled other =
        report(seen, std::move(attribution), discovery, [](int) { return std::nullopt; });
    if (other != Handled::excused) return other;
  }
  return Handled::excused;
}

}  // namespace opfuzz
