#include "properties/runs/task_pool.h"

#include <algorithm>
#include <future>

#include "core/stopwatch.h"

namespace opfuzz {

Report run_tasks(const Host& host, const RunOptions& options, size_t count, const Task& task) {
  const Stopwatch stopwatch;
  RunProgress unwatched;
  RunProgress& progress = options.progress != nullptr ? *options.progress : unwatched;
  progress.tasks += static_cast<int64_t>(count);
  std::vector<Report> parts(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    const std::unique_ptr<Worker> worker = host.new_worker();
    worker->stop = &progress.stop;
    for (size_t mine = next++; mine < count; mine = next++) {
      worker->timeout_seconds = options.timeout_seconds;
      try {
        task(mine, *worker, parts[mine]);
      } catch (const Error& error) {
        parts[mine].errors.emplace_back(error.what());
      } catch (const Interrupted&) {
        parts[mine].errors.emplace_back(kInterrupted);
      }
      ++progress.tasks_done;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(options.jobs, count))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();

  Report report{.plugin = host.manifest.name, .seed = options.seed, .shard = options.shard};
  for (Report& part : parts) absorb(report, std::move(part));
  count_findings(report);
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace opfuzz
