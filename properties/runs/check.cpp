#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "properties/runs/accuracy.h"
#include "properties/runs/target_search.h"
#include "properties/runs/task_pool.h"

namespace opfuzz {
namespace {

/// Shares the run's search time among its tasks, and passes on what one does not use.
class TimePool {
 public:
  TimePool(double seconds, size_t tasks, int jobs)
      : most_(seconds),
        left_(seconds * static_cast<double>(std::min<size_t>(jobs, tasks))),
        tasks_(tasks) {}

  double take() {
    const std::scoped_lock lock(mutex_);
    if (std::isinf(most_)) return most_;
    const double share = std::clamp(left_ / static_cast<double>(tasks_--), 0.0, most_);
    left_ -= share;
    return share;
  }
  void give_back(double seconds) {
    const std::scoped_lock lock(mutex_);
    left_ += std::max(seconds, 0.0);
  }

 private:
  std::mutex mutex_;
  double most_;
  double left_;
  size_t tasks_;
};

/// What the kernel on the other side of a `versus` makes of a finding's case.
std::string other_side(const Finding& finding, const Target& other, Worker& worker) {
  Checker checker(worker);
  const Outcome outcome =
      other.takes(finding.c) ? checker.check(other, finding.c) : Outcome{.refusal = Refusal{}};
  if (outcome.refusal) return other.kernel + " does not take this case.";
  if (outcome.failure) return other.kernel + " fails on this case too.";
  const Failure& failure = finding.failure;
  if (failure.position < 0 || failure.call >= checker.execution().outputs.size())
    return other.kernel + " passes this case.";
  const Elements& values = checker.execution().outputs[failure.call][failure.output];
  return fmt::format("{} gives {} there, which is within its own bound.", other.kernel,
                     element_text(values.dtype(), values.bits(failure.position)));
}

void search_target(TargetRun& run, SearchRequest request, const Corpus& corpus, Worker& worker,
                   const RunOptions& options, double budget, TimePool& time, Report& report) {
  constexpr int kSweptBits = 16;
  const Target& target = run.triage.current();
  TargetSearch search(run, worker, options, budget);
  request.seconds = time.take();
  const bool has_begun = run.attempt([&] {
    // A target's verdict must not depend on which targets the worker has run before.
    worker.restart();
    worker.start();
    request.end = options.has_default_budget() ? default_case_count(target, request, budget)
                                               : options.cases.value_or(INT64_MAX);
    run.begin_search(request.shard.index == 0 ? &corpus : nullptr);
  });
  if (!has_begun) return;
  worker.progress().tally = run.summary.tally;
  const bool has_searched = run.attempt([&] {
    search.run(request);
    time.give_back(request.seconds - search.seconds());
    const std::optional<SweepCases> sweep = SweepCases::make(target, kSweptBits);
    if (sweep && options.elements == ElementRange{})
      search.run({.sweep_bits = kSweptBits, .shard = request.shard, .end = sweep->count()});
  });
  run.summary.tally = worker.progress().tally;
  run.summary.seconds = search.seconds();
  if (search.cap_note()) report.notes.push_back(*search.cap_note());
  if (has_searched && request.shard.index == 0)
    run.attempt([&] { measure_accuracy(run, options, report); });
}

}  // namespace

Report check(const Host& host, const RunOptions& options) {
  const std::vector<Target>& targets = host.manifest.targets;
  // With a budget of its own, a run is worth splitting until every job has work.
  const size_t parts = !options.has_default_budget() && !options.keeps_targets_whole
                           ? (options.jobs + targets.size() - 1) / targets.size()
                           : 1;
  TimePool time(options.seconds.value_or(std::numeric_limits<double>::infinity()),
                targets.size() * parts, options.jobs);
  const Corpus corpus(host.manifest, options);

  Report report = run_tasks(
      host, options, targets.size() * parts, [&](size_t task, Worker& worker, Report& part) {
        const Target& target = targets[task / parts];
        const Shard shard =
            options.shard.part(static_cast<int64_t>(task % parts), static_cast<int64_t>(parts));
        TargetRun run(target, worker, options, TargetRun::Kind::search);
        search_target(run, {.seed = options.seed, .elements = options.elements, .shard = shard},
                      corpus, worker, options, host.manifest.budget_of(target), time, part);
        run.finish(part);
        if (const Target* other = host.manifest.counterpart_of(target)) {
          for (Finding& finding : part.findings)
            finding.remarks.push_back(other_side(finding, *other, worker));
        }
      });
  corpus.finish(report);
  return report;
}

}  // namespace opfuzz
