#pragma once

#include "properties/runs/target_run.h"

namespace opfuzz {

/// Runs the cases that are made to measure a target's error, and holds that to its limits and to
/// the baseline. It comes after the search, whose findings are smaller and say more.
void measure_accuracy(TargetRun& run, const RunOptions& options, Report& report);

}  // namespace opfuzz
