#pragma once

#include <opfuzz/properties/execution/execution.h>

namespace opfuzz {

/// Tries a case, and returns its failure if that counts as the same one.
using FailureTest = std::function<std::optional<Failure>(const Case&)>;

struct Shrunk {
  Case c;
  Failure failure;
  bool ran_out = false;  ///< The budget ended before the case stopped getting simpler.
};

/// Counted in attempts and elements, and not in time, so that a shrink repeats exactly.
struct ShrinkBudget {
  int64_t attempts = 6000;
  int64_t elements = 120'000'000;
};

/// The simplest case found that still fails, and that the target still admits.
Shrunk shrink_case(const Target& target, Case c, Failure failure, const FailureTest& fails,
                   ShrinkBudget budget = {});

/// The case with its long axes cut short, to extents that leave the same remainders by `period`.
/// Nothing if no axis is twice that long, or the target would refuse the result.
std::optional<Case> with_short_axes(const Target& target, const Case& c, int64_t period);

/// The simpler cases that the shrinker would try next, made one at a time on demand. Each call of
/// the result gives the next, until there is none.
std::function<std::optional<Case>()> shrink_candidates(const Target& target, const Case& c);

}  // namespace opfuzz
