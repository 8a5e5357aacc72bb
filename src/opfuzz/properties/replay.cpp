#include <fmt/format.h>
#include <opfuzz/properties/saved_cases.h>
#include <opfuzz/properties/stopwatch.h>
#include <opfuzz/properties/task_pool.h>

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
    reason =
        fmt::format("it is outside what kernel '{}' declares under '{}'", target.kernel, limit);
  }
  return reason;
}

}  // namespace

Report replay(const Host& host, const std::vector<std::filesystem::path>& paths,
              const RunOptions& options) {
  const Stopwatch stopwatch;
  std::vector<std::string> errors;
  std::vector<std::string> unfit;
  std::map<std::string, std::vector<LoadedCase>> by_op;
  for (const std::filesystem::path& path : paths) {
    for (LoadedCase& loaded : load_cases(path, errors)) {
      // A folder may serve many plugins, but a file that was asked for by name must run.
      if (const std::optional<std::string> reason = why_unfit(host.manifest, loaded.c)) {
        (loaded.path == path ? errors : unfit)
            .push_back(fmt::format("{} was not run: {}", loaded.path.string(), *reason));
      } else {
        by_op[loaded.c.op].push_back(std::move(loaded));
      }
    }
  }
  std::vector<const Target*> targets;
  for (const Target& target : host.manifest.targets) {
    if (by_op.contains(target.op->name)) targets.push_back(&target);
  }
  Report report =
      run_tasks(host, options, targets.size(), [&](size_t task, Worker& worker, Report& part) {
        const Stopwatch target_stopwatch;
        Triage triage(*targets[task], worker, options);
        TargetSummary summary = empty_summary(*targets[task]);
        summary.is_search = false;
        summary.tally = run_saved_cases(by_op.at(summary.op), triage, false);
        summary.seconds = target_stopwatch.seconds();
        if (summary.tally.cases > 0) part.targets.push_back(summary);
        triage.finish(part);
      });
  if (by_op.empty() && errors.empty()) errors.emplace_back("there was no case to run");
  report.errors.insert(report.errors.begin(), errors.begin(), errors.end());
  if (!unfit.empty()) {
    report.notes.push_back(
        unfit[0] + (unfit.size() == 1 ? "" : fmt::format(" (nor were {} more)", unfit.size() - 1)));
  }
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace opfuzz
