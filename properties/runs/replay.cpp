#include <fmt/format.h>

#include <algorithm>

#include "properties/runs/target_run.h"
#include "properties/runs/task_pool.h"

namespace opfuzz {
namespace {

/// Why no target takes the case, or nothing if one does.
std::optional<std::string> why_unfit(const Manifest& manifest, const Case& c) {
  std::string reason =
      fmt::format("no kernel offers {} on {}", c.op,
                  name_of(find_operator(c.op).signature.primary_dtype(c.calls[0])));
  for (const Target& target : manifest.targets) {
    if (target.op->name != c.op || !target.has_types_of(c.calls[0])) continue;
    const char* limit = target.refuses(c);
    if (limit == nullptr) return std::nullopt;
    reason = outside_of(target, limit);
  }
  return reason;
}

/// Files are read a batch at a time, so that a large corpus is never in memory as a whole.
constexpr size_t kBatch = 256;

/// The files of one batch that no target takes.
struct Unfit {
  std::string first;
  int64_t count = 0;
};

void replay_on(const Target& target, const std::vector<LoadedCase>& cases, Worker& worker,
               const RunOptions& options, Report& part) {
  if (std::ranges::none_of(cases, [&](const LoadedCase& each) { return target.takes(each.c); }))
    return;
  const Stopwatch stopwatch;
  TargetRun run(target, worker, options, TargetRun::Kind::replay);
  run.attempt([&] { run.run_saved(cases); });
  run.summary.seconds = stopwatch.seconds();
  run.finish(part);
}

}  // namespace

Report replay(const Host& host, const std::vector<std::filesystem::path>& paths,
              const RunOptions& options) {
  const Stopwatch stopwatch;
  std::vector<std::string> files;
  std::vector<bool> is_named;
  for (const std::filesystem::path& path : paths) {
    for (const std::filesystem::path& file : case_files(path)) {
      files.push_back(file);
      is_named.push_back(file == path);
    }
  }
  std::vector<Unfit> unfit((files.size() + kBatch - 1) / kBatch);
  Report report =
      run_tasks(host, options, unfit.size(), [&](size_t task, Worker& worker, Report& part) {
        std::vector<LoadedCase> cases;
        options.throw_if_stopped();
        for (size_t i = task * kBatch; i < std::min(files.size(), (task + 1) * kBatch); ++i) {
          if (!load_case(files[i], cases, part.errors)) continue;
          const std::optional<std::string> reason = why_unfit(host.manifest, cases.back().c);
          // A folder may serve many plugins, but a file that was asked for by name must run.
          cases.back().is_named = is_named[i];
          if (!reason) continue;
          const std::string message = fmt::format("{} was not run: {}", files[i], *reason);
          if (is_named[i]) {
            part.errors.push_back(message);
          } else if (unfit[task].count++ == 0) {
            unfit[task].first = message;
          }
        }
        for (const Target& target : host.manifest.targets)
          replay_on(target, cases, worker, options, part);
      });
  // Any of the kernels may have taken a case that was not read or not reached.
  if (!report.errors.empty()) report.add_shortfall("not every case was run");
  if (report.targets.empty() && report.errors.empty())
    report.errors.emplace_back("there was no case to run");
  std::erase_if(unfit, [](const Unfit& batch) { return batch.count == 0; });
  if (!unfit.empty()) {
    int64_t count = 0;
    for (const Unfit& batch : unfit) count += batch.count;
    report.notes.push_back(with_others(unfit[0].first, count));
  }
  report.seconds = stopwatch.seconds();
  return report;
}

Report shrink_saved(const Host& host, const std::filesystem::path& path,
                    const RunOptions& options) {
  const Case c = read_case(path);
  if (const std::optional<std::string> reason = why_unfit(host.manifest, c))
    throw Error(fmt::format("{} was not run: {}", path.string(), *reason));
  const std::vector<Target>& targets = host.manifest.targets;
  return run_tasks(host, options, targets.size(), [&](size_t task, Worker& worker, Report& part) {
    if (!targets[task].takes(c)) return;
    TargetRun run(targets[task], worker, options, TargetRun::Kind::replay);
    run.attempt([&] { run.run_and_shrink(c, "shrinking " + path.string()); });
    run.finish(part);
  });
}

}  // namespace opfuzz
