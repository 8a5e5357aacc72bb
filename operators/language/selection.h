#pragma once

// What the operators that pick elements of a row share.

#include <opfuzz/operators/define.h>
#include <opfuzz/oracles/inspection.h>

namespace opfuzz {

/// How many elements to pick of the first input's last axis.
AttributeSpec pick_count();

/// An output that a check judges, with `count` elements for each row of x.
Value checked_picks(const Value& x, int64_t count);

/// Makes some of the first input's elements equal to others in their row.
void draw_ties(Choices& choices, Call& call);

/// The positions that an output lists in a row of `length`. Unless they are in range and differ,
/// that is a violation, and there are none.
std::vector<int64_t> distinct_positions(Inspection& it, size_t output, int64_t length);

}  // namespace opfuzz
