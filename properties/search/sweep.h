#pragma once

#include "oracles/measurement.h"
#include "properties/search/search.h"

namespace opfuzz {

/// What a sweep has seen under one setting of the attributes.
struct SweepStatistics {
  /// The inputs' bits, joined, from `first` to `last`.
  struct Range {
    uint64_t first;
    uint64_t last;
    int64_t failing;
  };
  /// Past this many, the nearest ranges are joined, and then hold some inputs that pass.
  static constexpr size_t kMostRanges = 12;

  int64_t inputs = 0;
  int64_t measured = 0;
  double signed_sum = 0;
  double worst_ulp = 0;
  uint64_t worst_input = 0;
  std::vector<Range> ranges;

  int64_t failing() const;
  double bias_ulp() const { return measured == 0 ? 0 : signed_sum / static_cast<double>(measured); }
  SweepStatistics& operator+=(const SweepStatistics& other);
};

struct SweepResult {
  std::vector<SweepStatistics> settings;
  /// A failure other than a wrong value, which ends the request at `progress.index`.
  std::optional<Failure> failure;
  std::optional<int64_t> first_wrong_case;
  Execution first_wrong_run;
};

/// Runs a sweep's cases, and goes on past wrong values.
SweepResult measure_sweep(Executor& executor, const Target& target, const SearchRequest& request,
                          SearchProgress& progress);

}  // namespace opfuzz
