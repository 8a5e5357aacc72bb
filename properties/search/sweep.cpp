#include "properties/search/sweep.h"

#include <algorithm>

#include "core/stopwatch.h"

namespace opfuzz {
namespace {

using Range = SweepStatistics::Range;

/// Joins ranges that touch, and then those with the smallest gaps, until few are left.
std::vector<Range> condensed(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::first);
  const auto gap = [](const Range& a, const Range& b) {
    return b.first > a.last ? b.first - a.last : 0;
  };
  uint64_t widest_joined = 1;
  if (ranges.size() > SweepStatistics::kMostRanges) {
    std::vector<uint64_t> gaps;
    for (size_t i = 1; i < ranges.size(); ++i) gaps.push_back(gap(ranges[i - 1], ranges[i]));
    const auto cut = gaps.end() - SweepStatistics::kMostRanges;
    std::ranges::nth_element(gaps, cut);
    widest_joined = std::max(widest_joined, *cut);
  }
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    if (joined.empty() || gap(joined.back(), range) > widest_joined) {
      joined.push_back(range);
    } else {
      joined.back() = {joined.back().first, std::max(joined.back().last, range.last),
                       joined.back().failing + range.failing};
    }
  }
  return joined;
}

}  // namespace

int64_t SweepStatistics::failing() const {
  int64_t count = 0;
  for (const Range& range : ranges) count += range.failing;
  return count;
}

SweepStatistics& SweepStatistics::operator+=(const SweepStatistics& other) {
  // Ties go to the lower input, so that the number of jobs does not change the answer.
  if (measured == 0 || other.worst_ulp > worst_ulp ||
      (other.measured > 0 && other.worst_ulp == worst_ulp && other.worst_input < worst_input)) {
    worst_ulp = other.worst_ulp;
    worst_input = other.worst_input;
  }
  inputs += other.inputs;
  measured += other.measured;
  signed_sum += other.signed_sum;
  ranges.insert(ranges.end(), other.ranges.begin(), other.ranges.end());
  ranges = condensed(std::move(ranges));
  return *this;
}

SweepResult measure_sweep(Executor& executor, const Target& target, const SearchRequest& request,
                          SearchProgress& progress) {
  const Stopwatch stopwatch;
  SweepCases cases = SweepCases::make(target, request.sweep_bits).value();
  SweepResult result{std::vector<SweepStatistics>(cases.setting_of(cases.count() - 1) + 1)};
  Execution execution;
  for (int64_t& index = progress.index = request.shard.next(request.begin);
       index < request.end && stopwatch.seconds() < request.seconds &&
       !(request.stops_at_wrong_value && result.first_wrong_case);
       index = request.shard.next(index + 1)) {
    const Case& c = cases.generate(index);
    Tally::SizeClass& size = progress.tally.count(c);
    executor.execute(target, c, {}, execution);
    result.failure = execution.failure;
    if (result.failure) break;
    if (execution.refusal) {
      progress.tally.record(size, c, {.refusal = execution.refusal}, {});
      if (has_proved_skipped(progress.tally)) break;
      continue;
    }
    const Elements& actual = execution.outputs[0][0];
    const auto [errors, bounded, failing] =
        measure(*target.op, c.calls[0], target.numerics, actual);
    progress.tally.record(size, c, {.elements = actual.size(), .bounded = bounded},
                          classify(*target.op, c));
    const int64_t fresh = cases.fresh_values(index);
    SweepStatistics part{fresh, errors.measured, errors.signed_sum, std::max(errors.worst, 0.0),
                         cases.pattern(index, errors.worst_position)};
    for (const auto [first, end] : failing) {
      const int64_t last = std::min(end, fresh - 1);
      if (first <= last)
        part.ranges.push_back(
            {cases.pattern(index, first), cases.pattern(index, last), last - first + 1});
    }
    if (!failing.empty() && !result.first_wrong_case) {
      result.first_wrong_case = index;
      result.first_wrong_run = execution;
    }
    result.settings[cases.setting_of(index)] += part;
  }
  return result;
}

}  // namespace opfuzz
