#pragma once

#include "generators/coverage.h"

namespace opfuzz {

/// Counters that a fuzzer reads as coverage. They guide it even through uninstrumented kernels.
using FuzzSignals = std::array<uint8_t, 1 << 14>;

/// Sets a counter for each pair of a case's classes, so that a case that combines old ones anew is
/// kept. How close its error came to the bound, from 0 to 1, counts as one more class. Each
/// `target` has counters of its own.
void signal_case(const Coverage& classes, double closeness, size_t target, FuzzSignals& signals);

}  // namespace opfuzz
