#pragma once

#include <opfuzz/properties/sweep.h>

namespace opfuzz {

/// The sweep of one kernel on one type, under one setting of its attributes.
struct SweepSummary {
  std::string kernel;
  std::string dtype;
  std::string attributes;
  std::vector<std::pair<std::string, DType>> inputs;
  SweepStatistics statistics;

  /// "x = 1.5 (0x3e00)", from the inputs' joined bits.
  std::string input_text(uint64_t pattern) const;
  std::string text() const;
};

}  // namespace opfuzz
