#pragma once

// How large each case of a run is, and how its size is spread over its axes.

#include "generators/binding.h"

namespace opfuzz {

/// The styles repeat after this many cases, of which the last is large.
inline constexpr int64_t kCasesPerRound = 32;

/// From this many terms on, a sum is as long as those of models.
inline constexpr int64_t kLongRow = 1024;

/// The style of one case, and for a large one the power of two that it, or each of its rows,
/// reaches.
struct Slot {
  AxisStyle spread = AxisStyle::free;
  int64_t threshold = 0;

  bool is_large() const { return threshold > 0; }
};

/// Every round has each style, so a short run misses none. The large cases take the thresholds
/// from 2^10 to 2^16 in turn, and one in 128 of them goes on to between 2^17 and 2^20.
/// An operator that `has_sums` gets long rows once in each round.
Slot slot_at(int64_t index, bool has_sums);
/// The same mixture, up to 2^16, for a source of choices that has no index.
Slot draw_slot(Choices& choices, bool has_sums);

/// How many calls one kernel instance gets.
size_t draw_call_count(Choices& choices, const Slot& slot);

SizeGoal draw_goal(Choices& choices, const Slot& slot);

}  // namespace opfuzz
