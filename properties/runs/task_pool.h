#pragma once

#include "properties/runs/run.h"

namespace opfuzz {

/// Does one task, and adds what it learns to a report of its own.
using Task = std::function<void(size_t task, Worker& worker, Report& report)>;

/// Spreads tasks over `options.jobs` workers, and joins their reports in the order of the tasks.
/// A task that throws Error adds it to the report, and the others go on. Every task is begun, even
/// in a run that has been asked to stop, so that each can say what it has left undone.
Report run_tasks(const Host& host, const RunOptions& options, size_t count, const Task& task);

}  // namespace opfuzz
