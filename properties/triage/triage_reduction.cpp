// The work on one failure: confirming, shrinking and explaining it, in limited time.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "properties/diagnosis/filler.h"
#include "properties/diagnosis/pair_saturation.h"
#include "properties/triage/triage.h"

namespace opfuzz {
namespace {

struct OutOfTime {};

// The other caps, as multiples of the shrinker's.
constexpr double kConfirmingShare = 0.5;
constexpr double kDiagnosingShare = 1.0 / 3;
constexpr double kFailureShare = 2.25;

void mark_as_flaky(Observation& observation) {
  observation.evidence.c.runs = kMaxRuns / 10;
  observation.remarks.emplace_back(
      "It is flaky: it did not fail again in a fresh process, so it is not shrunk.");
}

}  // namespace

void Triage::within_time(Reduction& reduction, const std::function<void()>& work) {
  const bool is_hang = reduction.observation.failure.kind == FailureKind::hang;
  failure_cap_.restart(kFailureShare * options_.shrink_seconds +
                       (is_hang ? 2 * options_.timeout_seconds : 0));
  checker_.checkpoint = [this] {
    options_.throw_if_stopped();
    if (failure_cap_.is_reached()) throw OutOfTime();
  };
  reducer_.take_smallest();
  const auto cut_short = [&](std::string_view cause) {
    reduction.is_cut_short = true;
    // Steps of a hang's shrink are on a short timeout, and so may be no hangs.
    std::optional<Observation> smallest = reducer_.take_smallest();
    if (smallest && !reduction.is_shrunk && !is_hang) reduction.observation = std::move(*smallest);
    reduction.observation.remarks.push_back(
        fmt::format("{} before this was fully {}.", cause,
                    reduction.is_shrunk ? "diagnosed" : "shrunk, so a smaller case may fail too"));
  };
  try {
    work();
  } catch (const OutOfTime&) {
    reduction.met_time_cap = true;
    cut_short(fmt::format("The time cap of {:.3g} s was reached", failure_cap_.seconds()));
  } catch (const Interrupted&) {
    reduction.ending = std::current_exception();
    cut_short("The run was interrupted");
  } catch (const Error&) {
    reduction.ending = std::current_exception();
    cut_short("An error ended the run");
  }
  checker_.checkpoint = nullptr;
}

Reducer::Condition Triage::clear_of_other_bugs(const Observation& start) {
  return [this, kind = start.failure.kind,
          traits = Traits(declared_, start.evidence.c)](const Observation& smaller) {
    const Finding* bug = known_.match(smaller);
    return bug == nullptr || KnownBugs::may_have_caused(*bug, kind, traits);
  };
}

Reducer::Condition Triage::stays_the_same_failure(const Observation& start) {
  const auto value_of = [](const Observation& seen) {
    const Failure& failure = seen.failure;
    return seen.evidence.execution.outputs[failure.call][failure.output].value(failure.position);
  };
  Reducer::Condition is_clear = clear_of_other_bugs(start);
  if (start.failure.kind != FailureKind::mismatch) return is_clear;
  const long double reference =
      Oracle(*declared_.op, start.evidence.c.calls[start.failure.call], current_.numerics)
          .reference(start.failure.output, start.failure.position);
  if (!(4 * std::fabs(value_of(start) - reference) < std::fabs(reference))) return is_clear;
  return [=](const Observation& smaller) {
    return (smaller.failure.kind == FailureKind::unwritten || std::isfinite(value_of(smaller))) &&
           is_clear(smaller);
  };
}

Observation Triage::shrink_unexplained(const Observation& start,
                                       const Reducer::Condition& must_hold) {
  const auto known = std::ranges::find_if(entries_, [](const Entry& entry) {
    return !entry.explained && entry.finding.traits.is_ordinary();
  });
  if (known != entries_.end()) {
    if (std::optional<Observation> other = reducer_.shrink_apart(current_, start, known->finding.c))
      return *other;
  }
  // What no arithmetic explains must stay so while it shrinks.
  return reducer_.shrink(current_, start, [&](const Observation& smaller) {
    return must_hold(smaller) &&
           !(is_wrong_value(start.failure.kind) &&
             diagnosis_.is_plausible(smaller.evidence.c, smaller.evidence.execution));
  });
}

void Triage::shrink(Reduction& reduction, const Reducer::Condition& must_hold) {
  if (options_.shrinks && !reduction.is_shrunk) {
    // A slow kernel's later failures get less, so that its run still ends soon.
    const double most = options_.shrink_seconds;
    step_cap_.restart(options_.has_default_budget() ? std::max(most - seconds_, most / 2) : most);
    Observation& observation = reduction.observation;
    const bool is_plausible =
        is_wrong_value(observation.failure.kind) &&
        diagnosis_.is_plausible(observation.evidence.c, observation.evidence.execution);
    observation = is_plausible ? reducer_.shrink(current_, observation, must_hold)
                               : shrink_unexplained(observation, must_hold);
    if (step_cap_.has_applied()) {
      reduction.met_time_cap = true;
      observation.remarks.push_back(
          fmt::format("Shrinking was cut to fit its time cap of {:.3g} s, so a smaller case may "
                      "fail too.",
                      step_cap_.seconds()));
    }
  }
  reduction.is_shrunk = true;
}

std::optional<Case> Triage::diagnose(Reduction& reduction, const Observation& original) {
  Observation& shrunk = reduction.observation;
  Diagnosis::Result result;
  step_cap_.restart(kDiagnosingShare * options_.shrink_seconds);
  if (diagnosis_.explain_by_convention(shrunk.evidence.c)) {
    result.is_explained = true;
  } else if (original.failure.kind == FailureKind::inaccurate) {
    result.is_explained = diagnosis_.explain_inaccuracy(shrunk.evidence);
  } else if (original.failure.kind == FailureKind::mismatch && shrunk.evidence.c.runs <= 3) {
    result.is_explained = diagnosis_.explain_by_scheme(original.evidence, shrunk.evidence);
    if (!result.is_explained) result = diagnosis_.explain(original.evidence, shrunk.evidence);
  }
  reduction.is_explained = result.is_explained;
  reduction.is_diagnosed = true;
  if (result.is_explained && step_cap_.has_applied())
    shrunk.remarks.emplace_back("Diagnosis met its time cap, and so rests on fewer runs.");
  return result.counterexample;
}

void Triage::reduce_hang(Reduction& reduction, const EarlierCases& earlier, double usual_seconds) {
  const Observation seen = reduction.observation;
  Reduction quick = reduction;
  {
    const Reducer::ShortTimeout timeout(worker_, usual_seconds);
    const std::optional<Observation> confirmed = reducer_.confirm(current_, seen, earlier);
    if (!confirmed) return mark_as_flaky(reduction.observation);
    quick.observation = *confirmed;
    shrink(quick, clear_of_other_bugs(seen));
  }
  // Only the full timeout tells a hang from a slow call.
  std::optional<Observation> again = reducer_.run_afresh(current_, quick.observation.evidence.c);
  const bool is_chance =
      again && again->evidence.c.runs == 1 && again->failure.call != quick.observation.failure.call;
  if (is_chance) return mark_as_flaky(reduction.observation);
  if (again) {
    again->remarks = quick.observation.remarks;
    reduction = std::move(quick);
  } else if (quick.observation.evidence.c != seen.evidence.c) {
    again = reducer_.run_afresh(current_, seen.evidence.c);
  }
  if (!again) return mark_as_flaky(reduction.observation);
  reduction.observation = std::move(*again);
}

void Triage::reduce(Reduction& reduction, const EarlierCases& earlier, double usual_seconds) {
  step_cap_.restart(kConfirmingShare * options_.shrink_seconds);
  if (reduction.observation.failure.kind == FailureKind::hang)
    return reduce_hang(reduction, earlier, usual_seconds);
  const Reducer::Condition must_hold = stays_the_same_failure(reduction.observation);
  const std::optional<Observation> confirmed =
      reducer_.confirm(current_, reduction.observation, earlier);
  if (!confirmed) return mark_as_flaky(reduction.observation);
  reduction.observation = *confirmed;
  shrink(reduction, must_hold);
  if (const std::optional<Case> counterexample = diagnose(reduction, *confirmed);
      counterexample && options_.shrinks) {
    if (const std::optional<Observation> plain = reducer_.run(current_, *counterexample)) {
      step_cap_.restart(kDiagnosingShare * options_.shrink_seconds);
      reduction.observation = shrink_unexplained(*plain, stays_the_same_failure(*plain));
    }
  }
  note_likely_causes(reduction);
}

void Triage::note_likely_causes(Reduction& reduction) {
  auto& [evidence, failure, remarks] = reduction.observation;
  if (failure.kind != FailureKind::mismatch || reduction.is_explained) return;
  const std::vector<std::string> reads =
      describe_filler_reads(worker_, current_, evidence, failure);
  remarks.insert(remarks.begin(), reads.begin(), reads.end());
  if (auto pairs = describe_pair_saturation(checker_, current_, evidence.c))
    remarks.push_back(std::move(*pairs));
}

Triage::Reduction Triage::diagnosed(const Observation& seen) {
  Reduction reduction{.observation = seen, .is_shrunk = true};
  within_time(reduction, [&] {
    diagnose(reduction, seen);
    note_likely_causes(reduction);
  });
  return reduction;
}

}  // namespace opfuzz
