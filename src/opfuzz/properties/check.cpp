#include <fmt/format.h>
#include <opfuzz/properties/saved_cases.h>
#include <opfuzz/properties/stopwatch.h>
#include <opfuzz/properties/task_pool.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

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

/// Searches one target, and hands each failure to the triage.
class TargetSearch {
 public:
  TargetSearch(Worker& worker, Triage& triage, const RunOptions& options)
      : worker_(worker), triage_(triage), options_(options) {}

  /// Not counting the triage.
  double seconds() const { return seconds_; }

  void run(SearchRequest request) {
    // Short slices keep the progress fresh, and let a run stop when it is asked to.
    constexpr double kSliceSeconds = 0.2;
    const double deadline = seconds_ + request.seconds;
    SearchProgress& progress = worker_.progress();
    bool is_first = true;
    while (request.shard.next(request.begin) < request.end && !triage_.gives_up() &&
           (std::exchange(is_first, false) || seconds_ < deadline) && !options_.is_stopped()) {
      request.seconds = std::min(kSliceSeconds, deadline - seconds_);
      const int64_t cases_before = progress.tally.cases;
      const Stopwatch stopwatch;
      SearchResult result = worker_.search(triage_.current(), request);
      // A hang uses up the timeout, which is no part of the search.
      if (!result.failure || result.failure->kind != FailureKind::hang)
        seconds_ += stopwatch.seconds();
      if (options_.progress != nullptr)
        options_.progress->cases += progress.tally.cases - cases_before;
      request.begin = progress.index;
      if (!result.failure) continue;
      const bool is_repeated = handle(request, std::move(result));
      request.begin += is_repeated ? 0 : 1;
      progress.tally.cases -= is_repeated ? 1 : 0;
    }
  }

 private:
  bool handle(const SearchRequest& request, SearchResult result) {
    const int64_t index = request.begin;
    CaseSource source(triage_.current(), request);
    Sighting seen{{source.at(index), std::move(result.execution)}, std::move(*result.failure)};
    seen.failure.call = std::min(seen.failure.call, seen.evidence.c.calls.size() - 1);
    Discovery discovery{"the sweep of every value", worker_.progress().tally.cases, seconds_};
    if (request.sweep_bits == 0) {
      discovery.source = fmt::format("seed {}, case {}", request.seed, index);
      discovery.case_index = index;
    }
    return triage_.add_generated(seen, discovery, [&](int back) {
      return back > index ? std::nullopt : std::optional(source.at(index - back));
    });
  }

  Worker& worker_;
  Triage& triage_;
  const RunOptions& options_;
  double seconds_ = 0;
};

/// What the kernel on the other side of a `versus` makes of a finding's case.
std::string other_side(const Finding& finding, const Target& other, Worker& worker) {
  Checker checker(worker);
  const Outcome outcome = other.refuses(finding.c) != nullptr ? Outcome{.declined = ""}
                                                              : checker.check(other, finding.c);
  if (outcome.declined) return other.kernel + " does not take this case.";
  if (outcome.failure) return other.kernel + " fails on this case too.";
  const Failure& failure = finding.failure;
  if (failure.position < 0 || failure.call >= checker.execution().outputs.size())
    return other.kernel + " passes this case.";
  const Elements& values = checker.execution().outputs[failure.call][failure.output];
  return fmt::format("{} gives {} there, which is within its own bound.", other.kernel,
                     element_text(values.dtype(), values.bits(failure.position)));
}

std::map<std::string, std::vector<LoadedCase>> load_corpus(const Host& host,
                                                           const RunOptions& options,
                                                           std::vector<std::string>& errors) {
  std::map<std::string, std::vector<LoadedCase>> by_op;
  for (const Target& target : host.manifest.targets) {
    const auto [entry, is_new] = by_op.try_emplace(target.op->name);
    const std::filesystem::path folder =
        options.saved_cases.value_or(options.corpus) / target.op->name;
    std::error_code missing;
    if (is_new && is_directory(folder, missing)) entry->second = load_cases(folder, errors);
  }
  return by_op;
}

}  // namespace

Report check(const Host& host, const RunOptions& options) {
  constexpr int kSweptBits = 16;
  const std::vector<Target>& targets = host.manifest.targets;
  // With a budget of its own, a run is worth splitting until every job has work.
  const size_t parts = (options.cases || options.seconds) && !options.keeps_targets_whole
                           ? (options.jobs + targets.size() - 1) / targets.size()
                           : 1;
  TimePool time(options.seconds.value_or(std::numeric_limits<double>::infinity()),
                targets.size() * parts, options.jobs);
  std::vector<std::string> errors;
  const auto saved = load_corpus(host, options, errors);

  Report report = run_tasks(
      host, options, targets.size() * parts, [&](size_t task, Worker& worker, Report& part) {
        const Target& target = targets[task / parts];
        const Shard shard =
            options.shard.part(static_cast<int64_t>(task % parts), static_cast<int64_t>(parts));
        SearchRequest request{.seed = options.seed,
                              .elements = options.elements,
                              .shard = shard,
                              .seconds = time.take()};
        request.end = options.cases || options.seconds ? options.cases.value_or(INT64_MAX)
                                                       : default_case_count(target, request);
        // A target's verdict must not depend on which targets the worker has run before.
        worker.restart();
        worker.start();
        Triage triage(target, worker, options);
        worker.progress().tally =
            shard.index == 0 ? run_saved_cases(saved.at(target.op->name), triage, true) : Tally{};
        TargetSearch search(worker, triage, options);
        search.run(request);
        time.give_back(request.seconds - search.seconds());
        if (const auto sweep = SweepCases::make(target, kSweptBits);
            sweep && options.elements == ElementRange{}) {
          search.run({.sweep_bits = kSweptBits, .shard = shard, .end = sweep->count()});
        }
        TargetSummary& summary = part.targets.emplace_back(empty_summary(target));
        summary.tally = worker.progress().tally;
        summary.seconds = search.seconds();
        if (triage.current().numerics != target.numerics)
          summary.fitted = triage.current().numerics;
        triage.finish(part);
        if (const Target* other = host.manifest.counterpart_of(target)) {
          for (Finding& finding : part.findings)
            finding.remarks.push_back(other_side(finding, *other, worker));
        }
      });
  report.errors.insert(report.errors.begin(), errors.begin(), errors.end());
  return report;
}

}  // namespace opfuzz
