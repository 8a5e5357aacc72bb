#include <opfuzz/properties/stopwatch.h>
#include <opfuzz/properties/task_pool.h>

#include <algorithm>
#include <future>

namespace opfuzz {
namespace {

bool is_twin(const Finding& a, const Finding& b) {
  if (a.kernel != b.kernel || a.dtype != b.dtype) return false;
  if (a.explanation.empty() && b.explanation.empty())
    return same_cause(a.traits, a.failure.kind, b.traits, b.failure.kind);
  return std::ranges::equal(a.explanation, b.explanation, {}, &NumericsLine::key,
                            &NumericsLine::key);
}

/// Several tasks may have worked on one target, and found the same things.
void merge(Report& into, Report& from) {
  const auto earlier = std::ssize(into.findings);
  for (Finding& finding : from.findings) {
    const auto end = into.findings.begin() + earlier;
    const auto twin = std::find_if(into.findings.begin(), end,
                                   [&](const Finding& other) { return is_twin(other, finding); });
    if (twin == end) {
      into.findings.push_back(std::move(finding));
    } else {
      twin->occurrences += finding.occurrences;
    }
  }
  for (const TargetSummary& target : from.targets) {
    if (into.targets.empty() || into.targets.back().kernel != target.kernel ||
        into.targets.back().dtype != target.dtype) {
      into.targets.push_back(target);
    } else {
      into.targets.back().tally += target.tally;
      into.targets.back().seconds += target.seconds;
    }
    into.targets.back().findings += std::ssize(into.findings) - earlier;
  }
  for (const SweepSummary& sweep : from.sweeps) {
    const auto twin = std::ranges::find_if(into.sweeps, [&](const SweepSummary& other) {
      return std::tie(other.kernel, other.dtype, other.attributes) ==
             std::tie(sweep.kernel, sweep.dtype, sweep.attributes);
    });
    if (twin == into.sweeps.end()) {
      into.sweeps.push_back(sweep);
    } else {
      twin->statistics += sweep.statistics;
    }
  }
  for (const std::string& error : from.errors) {
    if (std::ranges::count(into.errors, error) == 0) into.errors.push_back(error);
  }
  into.notes.insert(into.notes.end(), from.notes.begin(), from.notes.end());
}

}  // namespace

TargetSummary empty_summary(const Target& target) {
  return {.op = target.op->name, .kernel = target.kernel, .dtype = target.type_label()};
}

Report run_tasks(const Host& host, const RunOptions& options, size_t count, const Task& task) {
  const Stopwatch stopwatch;
  RunProgress unwatched;
  RunProgress& progress = options.progress != nullptr ? *options.progress : unwatched;
  progress.tasks += static_cast<int64_t>(count);
  std::vector<Report> parts(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    const std::unique_ptr<Worker> worker = host.new_worker();
    for (size_t mine = next++; mine < count && !progress.stop; mine = next++) {
      worker->timeout_seconds = options.timeout_seconds;
      try {
        task(mine, *worker, parts[mine]);
      } catch (const Error& error) {
        parts[mine].errors.emplace_back(error.what());
      }
      progress.findings += std::ssize(parts[mine].findings);
      ++progress.tasks_done;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(options.jobs, count))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();

  Report report{.plugin = host.manifest.name, .seed = options.seed};
  for (Report& part : parts) merge(report, part);
  std::ranges::stable_partition(report.findings,
                                [](const Finding& finding) { return finding.explanation.empty(); });
  if (progress.stop) report.errors.emplace_back("the run was interrupted");
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace opfuzz
