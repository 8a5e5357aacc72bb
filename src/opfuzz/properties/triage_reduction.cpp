// The work on one failure: confirming, shrinking and explaining it, in limited time.

#include <fmt/format.h>
#include <opfuzz/properties/diagnosis/filler.h>
#include <opfuzz/properties/triage.h>

#include <algorithm>

namespace opfuzz {
namespace {

struct OutOfTime {};

// The other caps, as multiples of the shrinker's.
constexpr double kConfirmingShare = 0.5;
constexpr double kDiagnosingShare = 1.0 / 3;
constexpr double kFailureShare = 2.25;

void mark_as_flaky(Sighting& sighting) {
  sighting.evidence.c.runs = kMaxRuns / 10;
  sighting.remarks.emplace_back(
      "It is flaky: it did not fail again in a fresh process, so it is not shrunk.");
}

}  // namespace

void Triage::within_time(Reduction& reduction, const std::function<void()>& work) {
  const bool is_hang = reduction.sighting.failure.kind == FailureKind::hang;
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
    std::optional<Sighting> smallest = reducer_.take_smallest();
    if (smallest && !reduction.is_shrunk && !is_hang) reduction.sighting = std::move(*smallest);
    reduction.sighting.remarks.push_back(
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

Reducer::Condition Triage::clear_of_other_bugs(const Sighting& start) {
  return [this, start](const Sighting& smaller) {
    const Finding* bug = known_.match(smaller);
    return bug == nullptr || KnownBugs::may_have_caused(*bug, start);
  };
}

Sighting Triage::shrink_unexplained(const Sighting& start, const Reducer::Condition& must_hold) {
  const auto known = std::ranges::find_if(entries_, [](const Entry& entry) {
    return !entry.explained && entry.finding.traits.is_ordinary();
  });
  if (known != entries_.end()) {
    if (std::optional<Sighting> other = reducer_.shrink_apart(current_, start, known->finding.c))
      return *other;
  }
  // What no arithmetic explains must stay so while it shrinks.
  return reducer_.shrink(current_, start, [&](const Sighting& smaller) {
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
    Sighting& sighting = reduction.sighting;
    const bool is_plausible =
        is_wrong_value(sighting.failure.kind) &&
        diagnosis_.is_plausible(sighting.evidence.c, sighting.evidence.execution);
    sighting = is_plausible ? reducer_.shrink(current_, sighting, must_hold)
                            : shrink_unexplained(sighting, must_hold);
    if (step_cap_.has_applied()) {
      reduction.met_time_cap = true;
      sighting.remarks.push_back(
          fmt::format("Shrinking was cut to fit its time cap of {:.3g} s, so a smaller case may "
                      "fail too.",
                      step_cap_.seconds()));
    }
  }
  reduction.is_shrunk = true;
}

std::optional<Case> Triage::diagnose(Reduction& reduction, const Sighting& original) {
  Sighting& shrunk = reduction.sighting;
  Diagnosis::Result result;
  step_cap_.restart(kDiagnosingShare * options_.shrink_seconds);
  if (original.failure.kind == FailureKind::mismatch && shrunk.evidence.c.runs <= 3)
    result = diagnosis_.explain(original.evidence, shrunk.evidence);
  reduction.is_explained = result.is_explained;
  reduction.is_diagnosed = true;
  if (result.is_explained && step_cap_.has_applied())
    shrunk.remarks.emplace_back("Diagnosis met its time cap, and so rests on fewer runs.");
  return result.counterexample;
}

void Triage::reduce_hang(Reduction& reduction, const EarlierCases& earlier, double usual_seconds) {
  const Sighting seen = reduction.sighting;
  Reduction quick = reduction;
  {
    const Reducer::ShortTimeout timeout(worker_, usual_seconds);
    const std::optional<Sighting> confirmed = reducer_.confirm(current_, seen, earlier);
    if (!confirmed) return mark_as_flaky(reduction.sighting);
    quick.sighting = *confirmed;
    shrink(quick, clear_of_other_bugs(seen));
  }
  // Only the full timeout tells a hang from a slow call.
  std::optional<Sighting> again = reducer_.run_afresh(current_, quick.sighting.evidence.c);
  if (again) {
    again->remarks = quick.sighting.remarks;
    reduction = std::move(quick);
  } else if (quick.sighting.evidence.c != seen.evidence.c) {
    again = reducer_.run_afresh(current_, seen.evidence.c);
  }
  if (!again) return mark_as_flaky(reduction.sighting);
  reduction.sighting = std::move(*again);
}

void Triage::reduce(Reduction& reduction, const EarlierCases& earlier, double usual_seconds) {
  step_cap_.restart(kConfirmingShare * options_.shrink_seconds);
  if (reduction.sighting.failure.kind == FailureKind::hang)
    return reduce_hang(reduction, earlier, usual_seconds);
  const Reducer::Condition must_hold = clear_of_other_bugs(reduction.sighting);
  const std::optional<Sighting> confirmed = reducer_.confirm(current_, reduction.sighting, earlier);
  if (!confirmed) return mark_as_flaky(reduction.sighting);
  reduction.sighting = *confirmed;
  shrink(reduction, must_hold);
  if (const std::optional<Case> counterexample = diagnose(reduction, *confirmed);
      counterexample && options_.shrinks) {
    if (const std::optional<Sighting> plain = reducer_.run(current_, *counterexample)) {
      step_cap_.restart(kDiagnosingShare * options_.shrink_seconds);
      reduction.sighting = shrink_unexplained(*plain, clear_of_other_bugs(*plain));
    }
  }
  note_filler_reads(reduction);
}

void Triage::note_filler_reads(Reduction& reduction) {
  auto& [evidence, failure, remarks] = reduction.sighting;
  if (failure.kind != FailureKind::mismatch || reduction.is_explained) return;
  const std::vector<std::string> reads =
      describe_filler_reads(worker_, current_, evidence, failure);
  remarks.insert(remarks.begin(), reads.begin(), reads.end());
}

Triage::Reduction Triage::diagnosed(const Sighting& seen) {
  Reduction reduction{.sighting = seen, .is_shrunk = true};
  within_time(reduction, [&] {
    diagnose(reduction, seen);
    note_filler_reads(reduction);
  });
  return reduction;
}

}  // namespace opfuzz
