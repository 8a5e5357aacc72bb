#pragma once

#include "properties/runs/run.h"

namespace opfuzz {

/// Runs each target's saved cases, and then fuzzes the targets in turn, in worker processes. With
/// no budget of cases or time, it goes on until it is asked to stop.
Report fuzz(const Host& host, const RunOptions& options);

/// Runs a file that one of opfuzz's libFuzzer targets wrote, and shrinks and saves its failure.
Report convert_fuzzer_input(const Host& host, const std::filesystem::path& file,
                            const RunOptions& options);

}  // namespace opfuzz
