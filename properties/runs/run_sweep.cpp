#include <fmt/format.h>

#include "model/case_text.h"
#include "properties/runs/target_run.h"
#include "properties/runs/task_pool.h"

namespace opfuzz {
namespace {

constexpr double kSliceSeconds = 0.25;

SweepSummary empty_sweep(const Target& target, const Call& call) {
  const Signature& signature = target.op->signature;
  SweepSummary summary{.kernel = target.kernel,
                       .dtype = target.type_label(),
                       .attributes = describe_attributes(signature, call)};
  for (size_t i = 0; i < call.inputs.size(); ++i)
    summary.inputs.emplace_back(signature.input_name(i, call.inputs.size()), call.inputs[i].dtype);
  return summary;
}

void run_cases(TargetRun& run, const Target& target, const Shard& shard, const RunOptions& options,
               Worker& worker, Report& part) {
  const Stopwatch stopwatch;
  SweepCases cases = SweepCases::make(target, SweepCases::kMostBits).value();
  for (int64_t index = 0; index < cases.count(); ++index) {
    if (cases.setting_of(index) == std::ssize(part.sweeps))
      part.sweeps.push_back(empty_sweep(target, cases.generate(index).calls[0]));
  }
  Triage& triage = run.triage;
  run.begin_search(nullptr);
  const SearchProgress& progress = worker.progress();
  // An expected failure must not hide the others of its slice.
  SearchRequest request{.sweep_bits = SweepCases::kMostBits,
                        .stops_at_wrong_value = triage.has_expected_findings(),
                        .shard = shard,
                        .end = cases.count(),
                        .seconds = kSliceSeconds};
  const auto report = [&](int64_t index, const Execution& execution) {
    const Case c = cases.generate(index);
    // An earlier finding's arithmetic may explain this one.
    const std::optional<Failure> failure =
        triage.checker().judge(*target.op, triage.current().numerics, c, execution).failure;
    if (!failure || triage.has_seen_enough()) return;
    triage.add_swept({{c, execution}, *failure},
                     {"the sweep of every value", progress.tally.cases, stopwatch.seconds()});
  };
  while (shard.next(request.begin) < request.end && !has_proved_skipped(progress.tally)) {
    options.throw_if_stopped();
    const int64_t cases_before = progress.tally.cases;
    const SweepResult result = worker.sweep(target, request);
    request.begin = progress.index;
    if (options.progress != nullptr) options.progress->cases += progress.tally.cases - cases_before;
    for (size_t i = 0; i < result.settings.size(); ++i)
      part.sweeps[i].statistics += result.settings[i];
    if (result.first_wrong_case) report(*result.first_wrong_case, result.first_wrong_run);
    if (!result.failure) continue;
    report(request.begin, {.failure = result.failure});
    run.summary.shortfalls.emplace_back(
        "the sweep ended early, at a failure that is not a wrong value");
    break;
  }
}

void sweep_part(const Target& target, const Shard& shard, const RunOptions& options, Worker& worker,
                Report& part) {
  const Stopwatch stopwatch;
  TargetRun run(target, worker, options, TargetRun::Kind::search);
  worker.progress() = {};
  run.attempt([&] { run_cases(run, target, shard, options, worker, part); });
  run.summary.tally = worker.progress().tally;
  run.summary.seconds = stopwatch.seconds();
  run.finish(part);
}

}  // namespace

Report sweep(const Host& host, const RunOptions& options) {
  std::vector<std::pair<const Target*, Shard>> tasks;
  std::vector<std::string> left_out;
  int64_t total = 0;
  for (const Target& target : host.manifest.targets) {
    const std::optional<SweepCases> cases = SweepCases::make(target, SweepCases::kMostBits);
    if (!cases) left_out.push_back(target.kernel + " " + target.type_label());
    const int64_t parts =
        cases
            ? std::min<int64_t>(options.jobs, (cases->count() + Shard::kBlock - 1) / Shard::kBlock)
            : 0;
    for (int64_t part = 0; part < parts; ++part)
      tasks.emplace_back(&target, options.shard.part(part, parts));
    total += cases ? cases->count() : 0;
  }
  constexpr std::string_view kRule =
      "a sweep needs an element-wise operator whose inputs have 32 bits or fewer between them, "
      "and no packed type";
  if (tasks.empty()) throw Error(fmt::format("there is nothing to sweep: {}", kRule));
  if (options.progress != nullptr) options.progress->planned_cases = total / options.shard.count;
  Report report =
      run_tasks(host, options, tasks.size(), [&](size_t task, Worker& worker, Report& part) {
        sweep_part(*tasks[task].first, tasks[task].second, options, worker, part);
      });
  if (!left_out.empty())
    report.notes.push_back(
        fmt::format("{}, which leaves out {}", kRule, fmt::join(left_out, ", ")));
  return report;
}

}  // namespace opfuzz
