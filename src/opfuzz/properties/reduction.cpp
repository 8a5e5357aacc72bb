#include <fmt/format.h>
#include <opfuzz/properties/reduction.h>
#include <opfuzz/properties/shrinker.h>

#include <algorithm>
#include <utility>

namespace opfuzz {
namespace {

bool is_same_kind(FailureKind a, FailureKind b) {
  return a == b || (is_wrong_value(a) && is_wrong_value(b));
}

/// How many runs of this case fit a number of elements.
int64_t runs_within(const Case& c, int64_t elements, int64_t least, int64_t most) {
  return std::clamp(elements / std::max<int64_t>(c.input_elements(), 1), least, most);
}

}  // namespace

std::optional<Sighting> Reducer::run(const Target& target, const Case& c) {
  std::optional<Failure> failure = checker_.check(target, c).failure;
  if (!failure) return std::nullopt;
  return Sighting{{c, checker_.execution()}, std::move(*failure)};
}

std::optional<Sighting> Reducer::run_afresh(const Target& target, const Case& c) {
  worker_.restart();
  return run(target, c);
}

Sighting Reducer::with_enough_runs(const Target& target, Sighting sighting) {
  Case& c = sighting.evidence.c;
  // Each run has its own poison, so a failure may need just the second.
  Case once = c;
  once.runs = 1;
  Case flipped = once;
  for (Call& call : flipped.calls) call.poison = poison_of(call, 1);
  const int64_t trials =
      sighting.failure.kind == FailureKind::crash ? 2 : runs_within(c, 100'000, 2, 6);
  for (const Case& single : {once, flipped}) {
    int64_t failures = 0;
    while (failures < trials && run(target, single)) ++failures;
    if (failures < trials) continue;
    c = single;
    return sighting;
  }
  const int64_t samples = runs_within(c, 4'000'000, 8, 200);
  int64_t failures = 0;
  int64_t taken = 0;
  for (; taken < samples && failures < 12; ++taken) failures += run(target, once) ? 1 : 0;
  // Enough runs that a case as flaky as this one passes about once in 3,000 tries.
  c.runs = std::clamp(8 * taken / std::max<int64_t>(failures, 1), int64_t{16}, kMaxRuns);
  sighting.remarks.push_back(
      fmt::format("It is flaky: it failed {} of {} runs, so the case is run {} times.", failures,
                  taken, c.runs));
  return sighting;
}

std::optional<Sighting> Reducer::confirm(const Target& target, const Sighting& seen,
                                         const std::function<std::optional<Case>(int)>& earlier) {
  constexpr int kMostEarlierCases = 15;
  Case c = seen.evidence.c;
  if (std::optional<Sighting> again = run_afresh(target, c))
    return with_enough_runs(target, std::move(*again));
  for (int back = 1; back <= kMostEarlierCases; ++back) {
    const std::optional<Case> before = earlier(back);
    if (!before) break;
    c.calls.insert(c.calls.begin(), before->calls.begin(), before->calls.end());
    if (target.refuses(c) != nullptr) break;
    if (!std::has_single_bit(static_cast<unsigned>(back)) && earlier(back + 1) &&
        back < kMostEarlierCases)
      continue;
    // Two fresh workers in a row tell state that outlives an instance from a race.
    if (!run_afresh(target, c)) continue;
    if (std::optional<Sighting> again = run_afresh(target, c)) return again;
  }
  c = seen.evidence.c;
  c.runs = runs_within(c, 20'000'000, 16, 2000);
  std::optional<Sighting> again = run_afresh(target, c);
  return again ? std::optional(with_enough_runs(target, std::move(*again))) : std::nullopt;
}

Sighting Reducer::minimise(const Target& target, const Sighting& start, const Guard& guard,
                           bool afresh) {
  Sighting best = start;
  const auto fails = [&](const Case& c) -> std::optional<Failure> {
    std::optional<Sighting> seen = afresh ? run_afresh(target, c) : run(target, c);
    if (!seen || !is_same_kind(seen->failure.kind, start.failure.kind)) return std::nullopt;
    if (guard && !guard(c, seen->evidence.execution)) return std::nullopt;
    best = {std::move(seen->evidence), seen->failure, start.remarks};
    return seen->failure;
  };
  ShrinkBudget budget;
  budget.attempts = std::max<int64_t>(afresh ? 600 : budget.attempts / start.evidence.c.runs, 600);
  if (shrink_case(target, start.evidence.c, start.failure, fails, budget).ran_out) {
    best.remarks.emplace_back("Shrinking ran out of its budget, so a smaller case may fail too.");
  }
  return best;
}

Sighting Reducer::shrink(const Target& target, const Sighting& start, const Guard& guard) {
  // A kernel with state of its own can make a case fail only because of the attempts before it.
  for (const bool afresh : {false, true}) {
    Sighting best = minimise(target, start, guard, afresh);
    if (best.evidence.c == start.evidence.c || run_afresh(target, best.evidence.c)) return best;
  }
  return start;
}

std::optional<Sighting> Reducer::shrink_hang(const Target& target, const Sighting& seen) {
  constexpr double kShortTimeout = 0.1;
  const double timeout =
      std::exchange(worker_.timeout_seconds, std::min(worker_.timeout_seconds, kShortTimeout));
  const Sighting best = minimise(target, seen, {}, false);
  worker_.timeout_seconds = timeout;
  if (std::optional<Sighting> again = run_afresh(target, best.evidence.c)) return again;
  return best.evidence.c == seen.evidence.c ? std::nullopt : run_afresh(target, seen.evidence.c);
}

}  // namespace opfuzz
