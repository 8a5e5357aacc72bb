#include "properties/search/search.h"

#include "core/stopwatch.h"

namespace opfuzz {

CaseSource::CaseSource(const Target& target, const SearchRequest& request)
    : seed_(request.seed), random_(target, request.elements) {
  if (request.sweep_bits > 0) sweep_ = SweepCases::make(target, request.sweep_bits);
}

const Case& CaseSource::at(int64_t index) {
  return sweep_ ? sweep_->generate(index) : random_.generate(seed_, index);
}

std::optional<Failure> search(Checker& checker, const Target& target, const SearchRequest& request,
                              SearchProgress& progress, const SearchDriver& driver) {
  const Stopwatch stopwatch;
  CaseSource source(target, request);
  std::optional<Failure> failure;
  progress.index = request.shard.next(request.begin);
  const auto step = [&] {
    if (progress.index >= request.end) return false;
    const Case& c = source.at(progress.index);
    Tally::SizeClass& size = progress.tally.count(c);
    Outcome outcome = checker.check(target, c, source.formula());
    progress.tally.record(size, c, outcome, classify(*target.op, c, source.drawn_values()));
    progress.tally.record_rows(source.drawn_values().row_length, c, outcome);
    failure = std::move(outcome.failure);
    if (failure) return false;
    progress.index = request.shard.next(progress.index + 1);
    return stopwatch.seconds() < request.seconds &&
           !(outcome.refusal && has_proved_skipped(progress.tally));
  };
  if (driver) {
    driver(step);
  } else {
    while (step()) continue;
  }
  return failure;
}

int64_t default_case_count(const Target& target, const SearchRequest& request, double factor) {
  constexpr int64_t kWork = 40'000'000;
  // Enough for every permutation of ranks 1 to 6.
  constexpr int64_t kLeastCases = 1000;
  // Many dimensions make many combinations of sizes.
  const int64_t work = target.op->signature.dimensions.size() >= 4 ? 2 * kWork : kWork;
  const int64_t cases = work / CaseGenerator(target, request.elements).mean_work();
  const bool are_large = request.elements.min > 1;
  const auto usual = static_cast<double>(std::max<int64_t>(cases, are_large ? 1 : kLeastCases));
  return std::max<int64_t>(static_cast<int64_t>(factor * usual), are_large ? 1 : kCasesPerRound);
}

}  // namespace opfuzz
