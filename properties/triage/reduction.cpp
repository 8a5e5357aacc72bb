#include "properties/triage/reduction.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "generators/case.h"
#include "properties/shrinking/shrinker.h"

namespace opfuzz {
namespace {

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

/// Whether nearly all of the output's first elements are wrong, as a fault in a tail never leaves
/// them.
bool is_wrong_from_the_start(const Target& target, const Observation& observation) {
  constexpr int64_t kLooked = 16;
  constexpr size_t kWrong = 12;
  const auto& [c, execution] = observation.evidence;
  const Failure& failure = observation.failure;
  if (!is_wrong_value(failure.kind) || failure.position >= kLooked) return false;
  const std::vector<int64_t> rejected =
      Oracle(*target.op, c.calls[failure.call], target.numerics)
          .judge(failure.output, execution.outputs[failure.call][failure.output], kWrong)
          .rejected;
  return rejected.size() == kWrong && rejected.back() < kLooked;
}

}  // namespace

Reducer::ShortTimeout::ShortTimeout(Worker& worker, double usual_seconds)
    : worker_(worker), full_seconds_(worker.timeout_seconds) {
  worker.timeout_seconds = std::min(full_seconds_, std::max(0.1, 20 * usual_seconds));
}

std::optional<Observation> Reducer::run(const Target& target, const Case& c) {
  constexpr double kSlowStartSeconds = 0.5;
  const Stopwatch stopwatch;
  worker_.start();
  const bool is_start_slow = stopwatch.seconds() > kSlowStartSeconds;
  std::optional<Failure> failure = checker_.check(target, c).failure;
  // A sanitizer takes long to put names in its stacks.
  are_crashes_slow_ |= is_start_slow || (failure && failure->is_from_sanitizer);
  if (!failure) return std::nullopt;
  return Observation{{c, checker_.execution()}, std::move(*failure)};
}

std::optional<Observation> Reducer::run_afresh(const Target& target, const Case& c) {
  worker_.restart();
  return run(target, c);
}

Observation Reducer::with_enough_runs(const Target& target, Observation observation) {
  Case& c = observation.evidence.c;
  std::erase_if(observation.remarks,
                [](const std::string& remark) { return remark.starts_with(kFlaky); });
  // Each run has its own poison, so a failure may need just the second.
  Case once = c;
  once.runs = 1;
  Case flipped = once;
  for (Call& call : flipped.calls) call.poison = poison_of(call, 1);
  const bool ends_worker = observation.failure.kind >= FailureKind::crash;
  if (ends_worker && are_crashes_slow_ && c.runs == 1) return observation;
  const int64_t trials = ends_worker ? 2 : runs_within(c, 100'000, 2, 12);
  const auto always_fails = [&](const Case& single) {
    for (int64_t trial = 0; trial < trials && (trial < 2 || !time_.is_reached(0.25)); ++trial) {
      if (!run(target, single)) return false;
    }
    return true;
  };
  for (const Case& single : {once, flipped}) {
    if (!always_fails(single)) continue;
    // The earlier runs may be what it needs, by the state that they leave in the process.
    if (c.runs > 1 && !run_afresh(target, single)) return observation;
    c = single;
    return observation;
  }
  const int64_t samples = runs_within(c, 4'000'000, 8, kMaxRuns / kExpectedFailures);
  int64_t failures = 0;
  int64_t taken = 0;
  for (; taken < samples && failures < 12 && (taken < 8 || !time_.is_reached(0.5)); ++taken)
    failures += run(target, once) ? 1 : 0;
  c.runs = std::min(kExpectedFailures * taken / std::max<int64_t>(failures, 1), kMaxRuns);
  observation.remarks.push_back(
      fmt::format("{}: it failed {} of {} runs, so the case is run {} times.", kFlaky, failures,
                  taken, c.runs));
  return observation;
}

std::optional<Observation> Reducer::confirm(const Target& target, const Observation& seen,
                                            const EarlierCases& earlier) {
  constexpr int kMostEarlierCases = 15;
  Case c = seen.evidence.c;
  if (std::optional<Observation> again = run_afresh(target, c))
    return with_enough_runs(target, std::move(*again));
  for (int back = 1; back <= kMostEarlierCases; ++back) {
    const std::optional<Case> before = earlier(back);
    if (!before) break;
    c.calls.insert(c.calls.begin(), before->calls.begin(), before->calls.end());
    if (target.refuses(c) != nullptr) break;
    if (!std::has_single_bit(static_cast<unsigned>(back)) && earlier(back + 1) &&
        back < kMostEarlierCases)
      continue;
    // State that outlives an instance fails the same call in two fresh workers. A race is likely
    // to fail one of so many calls, but not the same one.
    const std::optional<Observation> first = run_afresh(target, c);
    if (!first) continue;
    std::optional<Observation> again = run_afresh(target, c);
    if (again && again->failure.call == first->failure.call) return again;
  }
  c = seen.evidence.c;
  const int64_t most_runs = runs_within(c, 20'000'000, 16, 2000);
  worker_.restart();
  // A run with each poison at a time, so that a slow kernel meets the cap.
  c.runs = 2;
  for (int64_t runs = 0; runs < most_runs && !time_.is_reached(); runs += c.runs) {
    if (std::optional<Observation> again = run(target, c)) {
      again->evidence.c.runs = most_runs;
      return with_enough_runs(target, std::move(*again));
    }
  }
  return std::nullopt;
}

Observation Reducer::minimise(const Target& target, const Observation& start, const Rules& rules) {
  Observation best = start;
  bool is_enough = rules.is_enough && rules.is_enough(best);
  const auto fails = [&](const Case& c) -> std::optional<Failure> {
    std::optional<Observation> seen = rules.is_afresh ? run_afresh(target, c) : run(target, c);
    if (!seen || !is_same_kind(seen->failure.kind, start.failure.kind)) return std::nullopt;
    if (rules.must_hold && !rules.must_hold(*seen)) return std::nullopt;
    best = {std::move(seen->evidence), seen->failure, start.remarks};
    best.evidence.c.runs = start.evidence.c.runs;
    is_enough = rules.is_enough && rules.is_enough(best);
    return seen->failure;
  };
  Case c = start.evidence.c;
  if (c.runs >= kExpectedFailures) c.runs /= kShrinkingShare;
  ShrinkBudget budget{
      .time = &time_,
      .are_failures_slow = start.failure.kind == FailureKind::hang ||
                           (start.failure.kind == FailureKind::crash && are_crashes_slow_)};
  budget.attempts = rules.is_afresh ? 600 : std::max<int64_t>(budget.attempts / c.runs, 120);
  budget.is_small_enough = [&] { return is_enough; };
  try {
    const bool ran_out = shrink_case(target, std::move(c), start.failure, fails, budget).ran_out;
    if (ran_out && !is_enough && !time_.has_applied() &&
        std::ranges::count(best.remarks, kRanOut) == 0)
      best.remarks.emplace_back(kRanOut);
  } catch (...) {
    smallest_ = std::move(best);
    throw;
  }
  return best;
}

Observation Reducer::shrink_until(const Target& target, const Observation& start,
                                  const Condition& is_enough) {
  return minimise(target, start, {.is_enough = is_enough});
}

Observation Reducer::shrink(const Target& target, const Observation& start,
                            const Condition& must_hold) {
  constexpr int kMostRounds = 4;
  Observation best = minimise(target, start, {must_hold});
  if (best.evidence.c == start.evidence.c) return best;
  smallest_ = best;
  // What the kernel does in a fresh worker is what a replay will show.
  const auto afresh = [&](const Observation& observation) {
    std::optional<Observation> again = run_afresh(target, observation.evidence.c);
    if (again) again->remarks = observation.remarks;
    return again;
  };
  // A race grows rarer as its case shrinks, so its runs are counted again, and it shrinks on.
  for (int round = 0; round < kMostRounds; ++round) {
    const int64_t runs = best.evidence.c.runs;
    const std::optional<Observation> counted = afresh(with_enough_runs(target, best));
    if (!counted) break;
    if (counted->evidence.c.runs <= 2 * runs || round + 1 == kMostRounds) return *counted;
    best = minimise(target, *counted, {must_hold});
  }
  if (const std::optional<Observation> again = afresh(best)) return *again;
  // A kernel with state of its own can make a case fail only because of the attempts before it.
  smallest_.reset();
  return afresh(minimise(target, start, {.must_hold = must_hold, .is_afresh = true}))
      .value_or(start);
}

bool Reducer::needs_length(const Target& target, const Observation& observation, int64_t least) {
  constexpr int64_t kHead = 8;
  const std::vector<Case> shorter = with_shorter_axis(target, observation.evidence.c, least);
  return !shorter.empty() && std::ranges::none_of(shorter, [&](const Case& c) {
    const std::optional<Observation> seen = run(target, c);
    // A short case that is right at its head does not account for a long one that is all wrong.
    return seen &&
           !(seen->failure.position >= kHead && is_wrong_from_the_start(target, observation));
  });
}

std::optional<Observation> Reducer::shrink_apart(const Target& target, const Observation& start,
                                                 const Case& known) {
  // A bug that needs a rare value also grows likelier with length. But with 16 elements or more in
  // the short case, it cannot keep missing that case and hitting one that is little longer.
  constexpr int64_t kLeastLength = 16;
  constexpr int kDraws = 16;
  constexpr int kMostMisses = 4;
  if (start.evidence.c.runs > 1 || known.runs > 1) return std::nullopt;
  const int64_t least = std::max(known.largest_operand(), kLeastLength);
  const Condition is_apart = [&](const Observation& seen) {
    return needs_length(target, seen, least);
  };
  if (!is_apart(start)) return std::nullopt;
  CaseGenerator generator(target);
  Choices choices(0);
  const auto redrawn = [&](Case c, ValueClass ordinary) {
    generator.redraw_values(choices, c, ordinary);
    const std::optional<Observation> seen = run(target, c);
    return seen && is_same_kind(seen->failure.kind, start.failure.kind) && is_apart(*seen)
               ? seen
               : std::nullopt;
  };
  for (const ValueClass ordinary : {ValueClass::moderate, ValueClass::exact_sums}) {
    const std::optional<Observation> seen = redrawn(start.evidence.c, ordinary);
    if (!seen) continue;
    const Observation shrunk = shrink(target, *seen, is_apart);
    int misses = 0;
    for (int draw = 0; draw < kDraws && misses <= kMostMisses; ++draw)
      misses += redrawn(shrunk.evidence.c, ordinary) ? 0 : 1;
    return misses <= kMostMisses ? std::optional(shrunk) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace opfuzz
