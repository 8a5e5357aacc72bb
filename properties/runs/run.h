#pragma once

// Whole runs, as the command line and the GoogleTest driver make them.

#include "properties/findings/report.h"
#include "properties/triage/run_options.h"
#include "properties/workers/host.h"

namespace opfuzz {

/// Runs each target's saved cases, and then searches it.
Report check(const Host& host, const RunOptions& options);

/// Runs every input value of each element-wise target whose inputs have at most 32 bits.
Report sweep(const Host& host, const RunOptions& options);

/// Runs the cases in these files and folders on each target that takes them.
Report replay(const Host& host, const std::vector<std::filesystem::path>& paths,
              const RunOptions& options);

/// Shrinks the case on each target that fails it, and saves the results in the corpus.
Report shrink_saved(const Host& host, const std::filesystem::path& path, const RunOptions& options);

}  // namespace opfuzz
