#include <opfuzz/properties/saved_cases.h>
#include <opfuzz/properties/task_pool.h>

namespace opfuzz {

bool load_case(const std::filesystem::path& file, std::vector<LoadedCase>& cases,
               std::vector<std::string>& errors) {
  try {
    Case c = read_case(file);
    cases.push_back({file, std::move(c)});
    return true;
  } catch (const Error& error) {
    // Another run may have finished shrinking it since the folder was listed.
    std::error_code missing;
    if (!is_unshrunk(file) || exists(file, missing)) errors.emplace_back(error.what());
    return false;
  }
}

std::vector<LoadedCase> load_cases(const std::filesystem::path& path,
                                   std::vector<std::string>& errors) {
  std::vector<LoadedCase> cases;
  for (const std::filesystem::path& file : case_files(path)) load_case(file, cases, errors);
  return cases;
}

Tally run_saved_cases(const std::vector<LoadedCase>& cases, Triage& triage, bool group,
                      std::set<std::filesystem::path>* judged) {
  Tally tally;
  for (const auto& [path, c] : cases) {
    const Target& target = triage.current();
    if (!takes(target, c)) continue;
    ++tally.cases;
    Outcome outcome = triage.checker().check(target, c);
    if (outcome.failure && outcome.failure->kind == FailureKind::hang)
      outcome = triage.checker().check(target, c);
    tally.record(outcome, classify(*target.op, c));
    if (judged != nullptr && !outcome.declined) judged->insert(path);
    if (outcome.failure)
      triage.add_saved({{c, triage.checker().execution()}, *outcome.failure}, path, group);
  }
  return tally;
}

bool run_and_shrink(const Target& target, const Case& c, std::string source, Worker& worker,
                    const RunOptions& options, Report& report) {
  Triage triage(target, worker, options);
  const Outcome outcome = triage.checker().check(target, c);
  TargetSummary& summary = report.targets.emplace_back(empty_summary(target));
  summary.is_search = false;
  summary.tally.cases = 1;
  summary.tally.record(outcome, classify(*target.op, c));
  if (outcome.failure) {
    triage.add_generated({{c, triage.checker().execution()}, *outcome.failure},
                         {.source = std::move(source), .cases = 1});
  }
  triage.finish(report);
  return outcome.failure.has_value();
}

}  // namespace opfuzz
