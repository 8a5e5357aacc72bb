#include <opfuzz/properties/saved_cases.h>

namespace opfuzz {

std::vector<LoadedCase> load_cases(const std::filesystem::path& path,
                                   std::vector<std::string>& errors) {
  std::vector<LoadedCase> cases;
  for (const std::filesystem::path& file : case_files(path)) {
    try {
      cases.push_back({file, read_case(file)});
    } catch (const Error& error) {
      errors.emplace_back(error.what());
    }
  }
  return cases;
}

Tally run_saved_cases(const std::vector<LoadedCase>& cases, Triage& triage, bool group) {
  Tally tally;
  for (const auto& [path, c] : cases) {
    const Target& target = triage.current();
    if (c.op != target.op->name || target.refuses(c) != nullptr) continue;
    ++tally.cases;
    Outcome outcome = triage.checker().check(target, c);
    if (outcome.failure && outcome.failure->kind == FailureKind::hang)
      outcome = triage.checker().check(target, c);
    tally.record(outcome, classify(*target.op, c));
    if (outcome.failure)
      triage.add_saved({{c, triage.checker().execution()}, *outcome.failure}, path, group);
  }
  return tally;
}

}  // namespace opfuzz
