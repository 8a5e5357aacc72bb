#include "zoo/trial.h"

#include <sys/resource.h>

#include <algorithm>

#include "properties/runs/run.h"
#include "properties/workers/worker_process.h"

namespace zoo {
namespace {

double seconds_of_ended_work() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  }
  return seconds;
}

/// A worker that reports each failure of a search as it happens.
class WatchedWorker : public WorkerProcess {
 public:
  explicit WatchedWorker(std::function<void(Worker&)> on_failure)
      : WorkerProcess({{own_executable(), OPFUZZ_ZOO_PLUGIN}, {}}),
        on_failure_(std::move(on_failure)) {}

  SearchResult search(const Target& target, const SearchRequest& request) override {
    SearchResult result = WorkerProcess::search(target, request);
    if (result.failure) on_failure_(*this);
    return result;
  }

 private:
  std::function<void(Worker&)> on_failure_;
};

}  // namespace

Subject::Subject(Fault& of, uint64_t for_seed) : fault(of), seed(for_seed) {
  of.draw(seed);
  setenv(kSeedVariable, std::to_string(seed).c_str(), 1);
  setenv(kKernelsVariable, (fault.name + "," + fault.kernel).c_str(), 1);
  host = Host::for_plugin(OPFUZZ_ZOO_PLUGIN, false);
}

const Target& Subject::target(const std::string& kernel) const {
  return *std::ranges::find(host.manifest.targets, kernel, &Target::kernel);
}

double processor_seconds(Worker& worker) {
  worker.restart();
  return seconds_of_ended_work();
}

Attempt check_with_opfuzz(const Subject& subject, const std::filesystem::path& scratch,
                          bool runs_on) {
  std::optional<double> first_failure;
  Host host = subject.host;
  host.manifest.targets = {subject.target(subject.fault.name)};
  host.new_worker = [&] {
    return std::make_unique<WatchedWorker>([&](Worker& worker) {
      if (!first_failure) first_failure = processor_seconds(worker);
    });
  };
  std::filesystem::remove_all(scratch);
  const double start = seconds_of_ended_work();
  RunOptions options{.seed = subject.seed, .corpus = scratch};
  if (!runs_on) options.most_findings = 1;
  const Report report = check(host, options);
  const double end = seconds_of_ended_work();
  if (!report.targets.at(0).shortfalls.empty()) throw Error(report.all_errors().at(0));
  if (report.findings.empty()) return {.cases = report.total().cases};
  const bool is_explained = std::ranges::none_of(
      report.findings, [](const Finding& finding) { return finding.explanation.empty(); });
  if (is_explained && !runs_on && subject.fault.is_model_sized())
    return check_with_opfuzz(subject, scratch, true);
  const double found = first_failure.value_or(end);
  const Finding& first = *std::ranges::min_element(
      report.findings, {}, [](const Finding& finding) { return finding.discovery.cases; });
  return {.failing = first.c,
          .cases = first.discovery.cases,
          .find_seconds = found - start,
          .shrink_seconds = runs_on ? first.shrink_seconds : end - found,
          .is_crash = first.failure.kind == FailureKind::crash,
          .findings = report.findings.size(),
          .is_explained = is_explained};
}

}  // namespace zoo
