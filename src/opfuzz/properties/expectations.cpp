#include <fmt/format.h>
#include <opfuzz/core/document.h>
#include <opfuzz/core/files.h>
#include <opfuzz/properties/expectations.h>
#include <opfuzz/properties/reports/report_merge.h>
#include <opfuzz/properties/saved_cases.h>

#include <algorithm>
#include <utility>

namespace opfuzz {
namespace {

/// Stricter than the grouping of one run's findings: in doubt, a finding is new.
bool excuses(const Finding& known, const Finding& found) {
  if (known.kernel != found.kernel || known.dtype != found.dtype) return false;
  if (known.c == found.c) return true;
  if (known.failure.kind != found.failure.kind || known.explanation != found.explanation)
    return false;
  if (!known.explanation.empty()) return true;
  return !known.traits.adds_to(found.traits) &&
         same_cause(known.traits, known.failure.kind, found.traits, found.failure.kind);
}

}  // namespace

bool Expectation::concerns(const Target& target) const {
  return takes(target, c) && (kernel.empty() || folded(kernel) == folded(target.kernel));
}

std::vector<Expectation> read_expectations(const std::filesystem::path& path,
                                           const std::string& plugin) {
  const Document document =
      Document::from_toml(read_file(path, Document::kMaxTomlBytes), path.string());
  const std::optional<Field> entries = Table(document.root(), {"expected"}).find("expected");
  std::vector<Expectation> expectations;
  for (const Field& entry : entries ? entries->items() : std::vector<Field>{}) {
    const Table table(entry, {"plugin", "kernel", "case", "reason"});
    const std::string reason(trimmed(table["reason"].text()));
    if (reason.empty()) table["reason"].fail("give a reason");
    if (folded(table["plugin"].text()) != folded(plugin)) continue;
    const std::string kernel = table.find("kernel") ? table["kernel"].text() : "";
    for (const Field& item : table["case"].items()) {
      const std::filesystem::path file = path.parent_path() / item.text();
      Case c = item.blame([&] { return read_case(file); });
      expectations.push_back({kernel, reason, file, std::move(c)});
    }
  }
  return expectations;
}

void apply_expectations(const std::vector<Expectation>& expectations, const Host& host,
                        const RunOptions& options, Report& report) {
  if (expectations.empty()) return;
  const std::unique_ptr<Worker> worker = host.new_worker();
  worker->timeout_seconds = options.timeout_seconds;
  Report known;
  for (const Expectation& expectation : expectations) {
    const auto& [kernel, reason, path, c] = expectation;
    for (const Target& target : host.manifest.targets) {
      if (!expectation.concerns(target)) continue;
      const size_t before = known.findings.size();
      Triage triage(target, *worker, options);
      const Tally tally = run_saved_cases({{path, c}}, triage, false);
      triage.finish(known);
      if (known.findings.size() > before) {
        known.findings.back().reason = reason;
      } else if (tally.declined == 0) {
        report.notes.push_back(fmt::format("{} {} now passes {}, which was expected to fail: {}",
                                           target.kernel, target.type_label(), path.string(),
                                           reason));
      }
    }
  }
  for (Finding& found : std::exchange(report.findings, {})) {
    const auto excuse = std::ranges::find_if(
        known.findings, [&](const Finding& each) { return excuses(each, found); });
    if (excuse != known.findings.end()) found.reason = excuse->reason;
    (found.reason.empty() ? report.findings : report.expected).push_back(std::move(found));
  }
  count_findings(report);
}

}  // namespace opfuzz
