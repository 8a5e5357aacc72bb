#pragma once

#include <opfuzz/properties/run.h>

namespace opfuzz {

/// Does one task, and adds what it learns to a report of its own.
using Task = std::function<void(size_t task, Worker& worker, Report& report)>;

/// Spreads tasks over `options.jobs` workers, and joins their reports in the order of the tasks.
/// A task that throws Error adds it to the report, and the others go on.
Report run_tasks(const Host& host, const RunOptions& options, size_t count, const Task& task);

TargetSummary empty_summary(const Target& target);

}  // namespace opfuzz
