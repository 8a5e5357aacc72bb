#include "properties/runs/target_search.h"

#include <fmt/format.h>

#include "core/text_table.h"

namespace opfuzz {
namespace {

/// The cap on a default budget. The budget's work takes most kernels under a second.
constexpr double kCapSeconds = 10;
/// A very slow kernel may go on this long to finish the one round of cases that a pass needs.
constexpr double kFirstRoundSeconds = 60;
/// What it may spend on long compilations besides.
constexpr double kCompilingSeconds = 60;
/// What a default budget may spend on expected failures besides.
constexpr double kExcusingSeconds = 30;

}  // namespace

bool TargetSearch::should_end(const SearchRequest& request, double seconds) {
  const Tally& tally = worker_.progress().tally;
  if (has_proved_skipped(tally)) return true;
  if (run_.triage.has_seen_enough() ||
      (options_.has_default_budget() && excusing_seconds_ > kExcusingSeconds)) {
    run_.give_up();
    return true;
  }
  // A sweep of 16 bits has only a case for each setting.
  if (request.sweep_bits > 0) return false;
  const bool is_capped =
      options_.has_default_budget() &&
      (searching_seconds_ - std::min(compiling_seconds_, kCompilingSeconds) >=
           (tally.cases < kCasesPerRound ? kFirstRoundSeconds : budget_ * kCapSeconds) ||
       run_.triage.seconds() >= options_.shrink_seconds);
  if (is_capped) {
    cap_note_ = fmt::format(
        "the search of {} {} reached its time cap after {} of {} cases, so it may not repeat "
        "exactly; --cases or --time (OPFUZZ_TIME under ctest, --opfuzz-time under pytest) sets "
        "another budget",
        run_.summary.kernel, run_.summary.dtype, grouped(tally.cases), grouped(request.end));
  }
  run_.summary.is_ended_by_time = is_capped || (tally.cases > 0 && this->seconds() >= seconds);
  return run_.summary.is_ended_by_time;
}

void TargetSearch::run(SearchRequest request) {
  // Short slices keep the progress fresh.
  constexpr double kSliceSeconds = 0.2;
  const double budget = request.seconds;
  SearchProgress& progress = worker_.progress();
  while (request.shard.next(request.begin) < request.end && !should_end(request, budget)) {
    options_.throw_if_stopped();
    worker_.start();
    request.seconds = std::min(kSliceSeconds, budget - seconds());
    const int64_t cases_before = progress.tally.cases;
    const double compiled_before = worker_.compile_seconds;
    const Stopwatch stopwatch;
    SearchResult result = worker_.search(run_.triage.current(), request);
    // A hang uses up the timeout, which is no part of the search.
    if (!result.failure || result.failure->kind != FailureKind::hang)
      searching_seconds_ += stopwatch.seconds();
    compiling_seconds_ += worker_.compile_seconds - compiled_before;
    if (options_.progress != nullptr)
      options_.progress->cases += progress.tally.cases - cases_before;
    request.begin = progress.index;
    if (result.failure && handle(request, std::move(result)) != Triage::Handled::explained)
      ++request.begin;
  }
}

Triage::Handled TargetSearch::handle(const SearchRequest& request, SearchResult result) {
  const Stopwatch stopwatch;
  const int64_t index = request.begin;
  Tally& tally = worker_.progress().tally;
  CaseSource source(run_.triage.current(), request);
  Observation seen{{source.at(index), std::move(result.execution)}, std::move(*result.failure)};
  seen.failure.call = std::min(seen.failure.call, seen.evidence.c.calls.size() - 1);
  const bool is_swept = request.sweep_bits > 0;
  const Triage::Handled handled =
      is_swept ? run_.triage.add_swept(
                     seen, {"the sweep of every value", tally.cases, searching_seconds_})
               : run_.triage.add_generated(
                     seen,
                     {fmt::format("seed {}, case {}", request.seed, index), tally.cases,
                      searching_seconds_, index},
                     [&](int back) {
                       return back > index ? std::nullopt : std::optional(source.at(index - back));
                     });
  // An explained case runs again. In a swept one, each wrong element has been accounted for.
  if (handled == Triage::Handled::explained) --tally.cases;
  if (handled == Triage::Handled::explained || (is_swept && handled == Triage::Handled::excused))
    tally.discount(seen.evidence.c);
  if (handled == Triage::Handled::excused) {
    worker_.start();
    excusing_seconds_ += stopwatch.seconds();
  }
  return handled;
}

}  // namespace opfuzz
