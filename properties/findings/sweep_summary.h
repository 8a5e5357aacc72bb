#pragma once

#include "properties/search/sweep.h"

namespace opfuzz {

/// The sweep of one kernel on one type, under one setting of its attributes.
struct SweepSummary {
  std::string kernel;
  std::string dtype;
  std::string attributes;
  std::vector<std::pair<std::string, DType>> inputs;
  SweepStatistics statistics;
};

}  // namespace opfuzz
