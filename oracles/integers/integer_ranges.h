#pragma once

// Integers that correct kernels may disagree on: those that come from a real or from a choice.

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

inline IntegerRange range_of(DType dtype) {
  if (dtype == DType::i64) return {};
  return {static_cast<int64_t>(lowest_of(dtype)), static_cast<int64_t>(format_of(dtype).max)};
}

/// The integers between two numbers that lie within 64 bits, and otherwise all, since they wrap.
IntegerRange range_between(long double lo, long double hi);

inline bool contains(IntegerRange outer, IntegerRange inner) {
  return outer.lo <= inner.lo && inner.hi <= outer.hi;
}

/// Whether doubles may fail to hold these integers, or the halves and sums that intervals take.
inline bool is_wide(IntegerRange range) {
  constexpr int64_t kMost = int64_t{1} << 50;
  return !contains({-kMost, kMost}, range);
}

/// The results of an element-wise step on integers. Single values give a single value.
IntegerRange step_range(const FlatNode& node, const std::array<IntegerRange, 3>& operands);

/// What an integer node can hold, whatever the reals before it come to.
IntegerRange possible_range(const FlatFormula& formula, const FlatNode& node);

/// The integer that a constant stands for. An infinity is the end of the range.
inline int64_t integer_of(long double number) {
  return static_cast<int64_t>(encode(DType::i64, number));
}

/// The extreme of no integers: the far end of the result's type.
int64_t extreme_of_none(const FlatFormula& formula, Step step);

}  // namespace opfuzz::oracle
