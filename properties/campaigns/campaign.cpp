#include "properties/campaigns/campaign.h"

#include <fmt/format.h>

#include <deque>

#include "core/files.h"
#include "properties/campaigns/fuzz_target.h"
#include "properties/campaigns/target_campaign.h"
#include "properties/runs/task_pool.h"

namespace opfuzz {
namespace {

/// Each turn has a new process, which bounds what libFuzzer or a leaking kernel can pile up.
constexpr double kLongestTurnSeconds = 20;

WorkerProcess& as_process(Worker& worker) {
  auto* process = dynamic_cast<WorkerProcess*>(&worker);
  if (process == nullptr) throw Error("a campaign runs its kernels in worker processes");
  return *process;
}

/// Every target has a first turn, however short the time.
void take_turns(std::deque<TargetCampaign>& campaigns, const RunOptions& options,
                const Stopwatch& stopwatch) {
  const double deadline = options.seconds.value_or(std::numeric_limits<double>::infinity());
  for (bool is_first = true;; is_first = false) {
    auto waiting = std::ranges::count(campaigns, false, &TargetCampaign::is_finished);
    if (waiting == 0) return;
    options.progress->tasks += waiting;
    for (TargetCampaign& campaign : campaigns) {
      const double left = deadline - stopwatch.seconds();
      if (options.is_stopped() || (left <= 0 && !is_first)) return;
      if (campaign.is_finished()) continue;
      // With only a budget of cases, one turn does it all, so that the clock plays no part.
      campaign.take_turn(
          options.cases && !options.seconds
              ? left
              : std::min(kLongestTurnSeconds, left / static_cast<double>(waiting--)));
      ++options.progress->tasks_done;
    }
  }
}

}  // namespace

Report fuzz(const Host& host, const RunOptions& options) {
  const Stopwatch stopwatch;
  const std::vector<Target>& targets = host.manifest.targets;
  const auto jobs = static_cast<size_t>(options.jobs);
  const size_t parts = (jobs + targets.size() - 1) / targets.size();
  std::vector<Report> reports(targets.size() * parts);

  RunProgress unwatched;
  RunOptions watched = options;
  if (watched.progress == nullptr) watched.progress = &unwatched;
  const Corpus corpus(host.manifest, options);
  // The progress counts turns, and not the pool's tasks.
  RunOptions pooled = options;
  pooled.progress = nullptr;

  const Report run = run_tasks(host, pooled, jobs, [&](size_t job, Worker& worker, Report&) {
    const std::unique_ptr<Worker> fuzzer = host.new_worker();
    fuzzer->timeout_seconds = options.timeout_seconds;
    fuzzer->stop = worker.stop = &watched.progress->stop;
    std::deque<TargetCampaign> campaigns;
    for (size_t unit = job; unit < reports.size(); unit += jobs) {
      campaigns.emplace_back(
          targets[unit / parts],
          options.shard.part(static_cast<int64_t>(unit % parts), static_cast<int64_t>(parts)),
          corpus, worker, as_process(*fuzzer), watched);
    }
    take_turns(campaigns, watched, stopwatch);
    for (size_t i = 0; i < campaigns.size(); ++i) reports[job + i * jobs] = campaigns[i].finish();
  });
  Report report = run_tasks(host, pooled, reports.size(), [&](size_t unit, Worker&, Report& part) {
    part = std::move(reports[unit]);
  });
  report.errors.insert(report.errors.end(), run.errors.begin(), run.errors.end());
  corpus.finish(report);
  report.seconds = stopwatch.seconds();
  return report;
}

Report convert_fuzzer_input(const Host& host, const std::filesystem::path& file,
                            const RunOptions& options) {
  const std::string text = read_file(file, kMaxCaseFileBytes);
  const std::vector<uint8_t> bytes(text.begin(), text.end());
  return run_tasks(host, options, 1, [&](size_t, Worker& worker, Report& report) {
    // The bytes choose among the plugin's targets as they were declared.
    worker.start();
    const WorkerProcess::Greeting& greeting = as_process(worker).greeting();
    const Manifest declared = Manifest::parse(greeting.manifest, greeting.origin);
    const std::vector<Target>& selected = host.manifest.targets;
    Choices choices(bytes);
    const Target& target = selected[choose_target(choices, declared.targets, selected)];
    const Case c =
        CaseGenerator(declared.targets[position_in(declared.targets, target)]).generate(choices);
    TargetRun run(target, worker, options, TargetRun::Kind::replay);
    run.attempt([&] {
      if (run.run_and_shrink(c, file.filename())) return;
      throw Error(fmt::format(
          "the case in {} does not fail on {} {}. Was the plugin built from the same sources, and "
          "with the same sanitizers, as the fuzzer, and are the same kernels selected?",
          file.string(), target.kernel, target.type_label()));
    });
    run.finish(report);
  });
}

}  // namespace opfuzz
