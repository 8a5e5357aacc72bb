#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>

#include "properties/runs/accuracy.h"
#include "properties/runs/split_search.h"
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

/// What a job needs to search one target.
struct Job {
  const Target& target;
  double budget;  ///< The factor on a default budget.
  const Corpus& corpus;
  Worker& worker;
  const RunOptions& options;
};

/// Returns false if an error or an interruption has ended the search.
bool search_target(const Job& job, const Shard& shard, double seconds, TargetRun& run,
                   Report& report) {
  constexpr int kSweptBits = 16;
  const Target& target = run.triage.current();
  Worker& worker = job.worker;
  const RunOptions& options = job.options;
  TargetSearch search(run, worker, options, job.budget);
  SearchRequest request{
      .seed = options.seed, .elements = options.elements, .shard = shard, .seconds = seconds};
  const bool has_begun = run.attempt([&] {
    // A target's verdict must not depend on which targets the worker has run before.
    worker.restart();
    worker.start();
    request.end = options.has_default_budget() ? default_case_count(target, request, job.budget)
                                               : options.cases.value_or(INT64_MAX);
    run.begin_search(shard.index == 0 ? &job.corpus : nullptr);
  });
  if (!has_begun) return false;
  worker.progress().tally = run.summary.tally;
  const bool has_searched = run.attempt([&] {
    search.run(request);
    const std::optional<SweepCases> sweep = SweepCases::make(target, kSweptBits);
    if (sweep && options.elements == ElementRange{})
      search.run({.sweep_bits = kSweptBits, .shard = shard, .end = sweep->count()});
  });
  run.summary.tally = worker.progress().tally;
  run.summary.seconds = search.seconds();
  if (search.cap_note()) report.notes.push_back(*search.cap_note());
  if (!has_searched || shard.index != 0 || run.triage.has_stopped_at_explanation())
    return has_searched;
  return run.attempt([&] { measure_accuracy(run, options, report); });
}

Searched search_part(const Job& job, const Shard& shard, double seconds, bool is_shared) {
  TargetRun run(job.target, job.worker, job.options, TargetRun::Kind::search);
  if (is_shared) run.triage.stop_at_first_explanation();
  Searched part;
  search_target(job, shard, seconds, run, part.report);
  part.needs_one_diagnosis = run.triage.has_stopped_at_explanation();
  part.seconds = run.summary.seconds;
  run.finish(part.report);
  return part;
}

/// Whether no other diagnosis could change it. It may also be slow or hard to repeat.
bool is_final(const Finding& finding) {
  return finding.explanation.empty() &&
         (!is_wrong_value(finding.failure.kind) || finding.c.runs > 1);
}

/// Searches a target again as one job would, so that one diagnosis sees all of its failures. What
/// the `parts` have passed does not show that the lines of any one of them hold.
Report search_whole(const Job& job, Report parts, double seconds) {
  Report report;
  TargetRun run(job.target, job.worker, job.options, TargetRun::Kind::search);
  const bool has_searched = search_target(job, job.options.shard, seconds, run, report);
  const Tally& shared = parts.targets[0].tally;
  const bool is_behind =
      (!has_searched || run.summary.is_ended_by_time) && run.summary.tally.cases < shared.cases;
  const Tally tally = is_behind ? shared : run.summary.tally;
  // The parts may have come further in their time, and nothing that they found may be lost.
  Report kept;
  for (Finding& finding : parts.findings) {
    const auto judge_again = [&] {
      if (run.triage.current().takes(finding.c))
        run.run_and_shrink(finding.c, finding.discovery.source);
    };
    if (is_final(finding) || !has_searched || !run.attempt(judge_again))
      kept.findings.push_back(std::move(finding));
  }
  run.summary.tally = tally;
  run.finish(report);
  absorb(report, std::move(kept));
  return report;
}

}  // namespace

Report check(const Host& host, const RunOptions& options) {
  const std::vector<Target>& targets = host.manifest.targets;
  // With a budget of its own, a run is worth splitting until every job has work.
  const size_t parts =
      options.has_default_budget() ? 1 : (options.jobs + targets.size() - 1) / targets.size();
  TimePool time(options.seconds.value_or(std::numeric_limits<double>::infinity()),
                targets.size() * parts, options.jobs);
  const Corpus corpus(host.manifest, options);
  std::deque<SplitSearch> splits;
  while (splits.size() < targets.size()) splits.emplace_back(parts);

  Report report = run_tasks(
      host, options, targets.size() * parts, [&](size_t task, Worker& worker, Report& result) {
        const Target& target = targets[task / parts];
        const Shard shard =
            options.shard.part(static_cast<int64_t>(task % parts), static_cast<int64_t>(parts));
        const Job job{target, host.manifest.budget_of(target), corpus, worker, options};
        const double seconds = time.take();
        Searched part = search_part(job, shard, seconds, parts > 1);
        if (!part.needs_one_diagnosis) time.give_back(seconds - part.seconds);
        std::optional<Searched> all = splits[task / parts].hand_in(task % parts, std::move(part));
        if (!all) return;
        result = std::move(all->report);
        if (all->needs_one_diagnosis)
          result = search_whole(job, std::move(result), std::max(seconds - all->seconds, 0.0));
        if (const Target* other = host.manifest.counterpart_of(target)) {
          for (Finding& finding : result.findings)
            finding.remarks.push_back(other_side(finding, *other, worker));
        }
      });
  corpus.finish(report);
  return report;
}

}  // namespace opfuzz
