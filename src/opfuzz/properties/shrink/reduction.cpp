#include <fmt/format.h>
#include <opfuzz/generators/case.h>
#include <opfuzz/properties/shrink/reduction.h>
#include <opfuzz/properties/shrink/shrinker.h>

#include <algorithm>
#include <utility>

namespace opfuzz {
namespace {

bool is_same_kind(FailureKind a, FailureKind b) {
  return a == b || (is_wrong_value(a) && is_wrong_value(b));
}

/// A flaky case is saved with enough runs to fail 20 times on average. A shrinking step can afford
/// to miss now and then, and gets a quarter of them.
constexpr int64_t kExpectedFailures = 20;
constexpr int64_t kShrinkingShare = 4;
constexpr std::string_view kFlaky = "It is flaky";
constexpr std::string_view kRanOut =
    "Shrinking ran out of its budget, so a smaller case may fail too.";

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
  std::erase_if(sighting.remarks,
                [](const std::string& remark) { return remark.starts_with(kFlaky); });
  // Each run has its own poison, so a failure may need just the second.
  Case once = c;
  once.runs = 1;
  Case flipped = once;
  for (Call& call : flipped.calls) call.poison = poison_of(call, 1);
  const int64_t trials =
      sighting.failure.kind == FailureKind::crash ? 2 : runs_within(c, 100'000, 2, 12);
  for (const Case& single : {once, flipped}) {
    int64_t failures = 0;
    while (failures < trials && run(target, single)) ++failures;
    if (failures < trials) continue;
    c = single;
    return sighting;
  }
  const int64_t samples = runs_within(c, 4'000'000, 8, kMaxRuns / kExpectedFailures);
  int64_t failures = 0;
  int64_t taken = 0;
  for (; taken < samples && failures < 12; ++taken) failures += run(target, once) ? 1 : 0;
  c.runs = std::min(kExpectedFailures * taken / std::max<int64_t>(failures, 1), kMaxRuns);
  sighting.remarks.push_back(
      fmt::format("{}: it failed {} of {} runs, so the case is run {} times.", kFlaky, failures,
                  taken, c.runs));
  return sighting;
}

std::optional<Sighting> Reducer::confirm(const Target& target, const Sighting& seen,
                                         const EarlierCases& earlier) {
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
  Case c = start.evidence.c;
  if (c.runs >= kExpectedFailures) c.runs /= kShrinkingShare;
  ShrinkBudget budget;
  budget.attempts = afresh ? 600 : std::max<int64_t>(budget.attempts / c.runs, 120);
  const bool ran_out = shrink_case(target, std::move(c), start.failure, fails, budget).ran_out;
  best.evidence.c.runs = start.evidence.c.runs;
  if (ran_out && std::ranges::count(best.remarks, kRanOut) == 0) {
    best.remarks.emplace_back(kRanOut);
  }
  return best;
}

Sighting Reducer::shrink(const Target& target, const Sighting& start, const Guard& guard) {
  constexpr int kMostRounds = 4;
  Sighting best = minimise(target, start, guard, false);
  if (best.evidence.c == start.evidence.c) return best;
  // A race grows rarer as its case shrinks, so its runs are counted again, and it shrinks on.
  for (int round = 0; round < kMostRounds; ++round) {
    const int64_t runs = best.evidence.c.runs;
    Sighting counted = with_enough_runs(target, best);
    if (!run_afresh(target, counted.evidence.c)) break;
    if (counted.evidence.c.runs <= 2 * runs || round + 1 == kMostRounds) return counted;
    best = minimise(target, counted, guard, false);
  }
  if (run_afresh(target, best.evidence.c)) return best;
  // A kernel with state of its own can make a case fail only because of the attempts before it.
  best = minimise(target, start, guard, true);
  return run_afresh(target, best.evidence.c) ? best : start;
}

std::optional<Sighting> Reducer::shrink_apart(const Target& target, const Sighting& start,
                                              const Case& known) {
  constexpr int64_t kWidestVector = 64;
  if (start.evidence.c.runs > 1 || known.runs > 1) return std::nullopt;
  const auto period = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::max(known.input_elements(), kWidestVector))));
  const Guard needs_length = [&](const Case& c, const Execution& /*execution*/) {
    const std::optional<Case> shorter = with_short_axes(target, c, period);
    return shorter && !run(target, *shorter);
  };
  if (!needs_length(start.evidence.c, {})) return std::nullopt;
  CaseGenerator generator(target);
  Choices choices(0);
  for (const ValueClass ordinary : {ValueClass::moderate, ValueClass::exact_sums}) {
    Case c = start.evidence.c;
    generator.redraw_values(choices, c, ordinary);
    const std::optional<Sighting> seen = run(target, c);
    if (!seen || !needs_length(c, {})) continue;
    // A failure that only grows likelier with size shrinks until the guard stops it.
    Sighting shrunk = shrink(target, *seen, needs_length);
    if (shrunk.evidence.c.input_elements() < 16 * period) break;
    return shrunk;
  }
  return std::nullopt;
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
