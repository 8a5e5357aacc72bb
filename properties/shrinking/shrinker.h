#pragma once

#include "core/time_cap.h"
#include "execution/execution.h"

namespace opfuzz {

/// Tries a case, and returns its failure if that counts as the same one.
using FailureTest = std::function<std::optional<Failure>(const Case&)>;

struct Shrunk {
  Case c;
  Failure failure;
  bool ran_out = false;  ///< The budget ended before the case stopped getting simpler.
};

/// Counted in attempts and elements, so that a shrink repeats exactly. Only a slow kernel meets
/// the cap on time.
struct ShrinkBudget {
  int64_t attempts = 6000;
  int64_t elements = 120'000'000;
  TimeCap* time = nullptr;
  /// An attempt that fails takes far longer than one that passes, as when a crash is followed by a
  /// slow start. Small sizes are then tried first, since that needs the fewest failures.
  bool are_failures_slow = false;
  /// Ends the shrink early.
  std::function<bool()> is_small_enough{};
};

/// The simplest case found that still fails, and that the target still admits.
Shrunk shrink_case(const Target& target, Case c, Failure failure, const FailureTest& fails,
                   ShrinkBudget budget = {});

/// The case with its longest axis cut short, though to no less than `least`, in ways that leave the
/// same remainder by each usual vector or tile width. Empty if there is no room for that.
std::vector<Case> with_shorter_axis(const Target& target, const Case& c, int64_t least);

}  // namespace opfuzz
