#include <fmt/format.h>

#include <algorithm>

#include "core/text_table.h"
#include "model/case_text.h"
#include "model/files/case_file.h"
#include "properties/diagnosis/diagnosis.h"
#include "properties/findings/causes.h"
#include "reports/forms.h"

namespace opfuzz {
namespace {

std::string joined(const std::vector<std::string>& names, std::string_view if_none) {
  return names.empty() ? std::string(if_none) : fmt::format("{}", fmt::join(names, ", "));
}

std::string layouts_not_tried(const TargetSummary& target) {
  std::vector<std::string> names = target.not_tried("layouts");
  const std::vector<std::string> strided{"permuted", "padded", "stepped",
                                         "negative", "zero",   "past 2^31"};
  const auto all_strided = std::ranges::search(names, strided);
  if (!all_strided.empty())
    names.insert(names.erase(all_strided.begin(), all_strided.end()), "any strides");
  return joined(names, "-");
}

std::string bounded_share(const Tally& tally) { return percentage(tally.bounded, tally.elements); }

std::string result_text(TargetResult result, const TargetSummary& target) {
  if (result == TargetResult::findings)
    return fmt::format("{} FINDING{}", target.findings, target.findings > 1 ? "S" : "");
  const std::string word(result == TargetResult::inconclusive ? "INCONCLUSIVE" : name_of(result));
  return target.expected > 0 ? fmt::format("{}, {} expected", word, target.expected) : word;
}

std::string ulp_text(const MeasuredError& error) {
  return error.elements == 0 ? "-"
                             : fmt::format("{:.3g} / {:.3g}", error.rms_ulp(), error.worst_ulp);
}

std::string title_line(const Finding& finding) {
  return fmt::format("{} {} {}: {}\n", finding.reason.empty() ? "FAIL" : "EXPECTED", finding.kernel,
                     finding.dtype, finding.headline());
}

std::string verdict_lines(const Finding& finding) {
  const bool may_be_arithmetic = finding.failure.kind == FailureKind::mismatch ||
                                 finding.failure.kind == FailureKind::inaccurate;
  if (finding.explanation.empty() && !(may_be_arithmetic && finding.is_diagnosed)) return "";
  if (finding.explanation.empty()) return "No arithmetic that a profile can state explains it.\n";
  std::string text = fmt::format("It passes if {}. If that is intended, declare:\n",
                                 explanation_in_words(finding.explanation));
  for (const NumericsLine& line : finding.explanation)
    text += fmt::format("  numerics.{}\n", line.text());
  return text;
}

/// Not indented, so that it can be pasted.
std::string script_text(const Finding& finding) {
  constexpr size_t kMostShownBytes = 12'000;
  if (finding.script.empty()) return "";
  const std::string path = finding.script_path.string();
  if (finding.script.size() > kMostShownBytes || !finding.reason.empty()) {
    return fmt::format("  A script that fails without opfuzz: {}\n",
                       path.empty() ? "`script` in the JSON report" : path);
  }
  return fmt::format("  A script that fails without opfuzz{}:\n```python\n{}```\n",
                     path.empty() ? "" : ", saved as " + path, finding.script);
}

}  // namespace

std::string finding_text(const Finding& finding) {
  if (!finding.recorded_text.empty()) return printable(finding.recorded_text);
  if (!finding.is_of_one_case)
    return printable(title_line(finding) + "  If that is intended, save a new baseline.\n");
  std::string body =
      (finding.reason.empty() ? "" : "Reason: " + finding.reason + "\n") + verdict_lines(finding);
  const int64_t elements = finding.c.input_elements();
  body +=
      finding.discovery.input_elements > elements
          ? fmt::format("Case, shrunk from {} to {}:\n", grouped(finding.discovery.input_elements),
                        counted(elements, "input element"))
          : std::string("Case:\n");
  body += indented(describe(finding.c)) + "\n";
  if (finding.mismatch) body += finding.mismatch->text() + "\n";
  if (const Failure& failure = finding.failure; !failure.printed.empty()) {
    body += failure.kind == FailureKind::error
                ? failure.printed + "\n"
                : "The kernel's process printed:\n" + indented(failure.printed) + "\n";
  }
  body += fmt::format("Found by {}", finding.discovery.source);
  if (finding.discovery.mismatch)
    body += ", where:\n" + indented(finding.discovery.mismatch->headline());
  for (const std::string& remark : finding.remarks) body += "\n" + remark;
  body += finding.path.empty() ? "\nThe case could not be saved. Its file would hold:\n" +
                                     indented(trimmed(case_to_text(finding.c)))
                               : "\nReplay: " + finding.replay;
  return printable(title_line(finding) + indented(body) + "\n" + script_text(finding));
}

std::vector<std::string> findings_by_cause(const Report& report) {
  std::vector<std::string> texts;
  for (const std::vector<size_t>& cause : group_by_cause(report.findings)) {
    const Finding& first = report.findings[cause[0]];
    for (const size_t member : cause) {
      const Finding& finding = report.findings[member];
      // A remark is its own, and without a file the text is all that there is of it.
      const bool is_told = member == cause[0] || finding.replay.empty() || !finding.remarks.empty();
      const std::string lines = finding.explanation.empty() ? "" : verdict_lines(finding);
      texts.push_back(is_told ? finding_text(finding)
                              : printable(title_line(finding) +
                                          indented(fmt::format(
                                              "It looks like that of {} {}.\n{}Replay: {}",
                                              first.kernel, first.dtype, lines, finding.replay)) +
                                          "\n"));
    }
  }
  return texts;
}

std::string declarations_text(const Report& report) {
  const std::string lines = lines_to_declare(report);
  return lines.empty() ? ""
                       : printable(
                             "# If all of that arithmetic is intended, add this to the manifest or "
                             "the profile.\n" +
                             lines);
}

std::string text_after_findings(const Report& report, bool shows_coverage) {
  std::string text = declarations_text(report);
  if (!text.empty()) text += "\n";
  for (const Finding& finding : report.expected) text += finding_text(finding) + "\n";
  for (const SweepSummary& sweep : report.sweeps) text += printable(sweep_text(sweep)) + "\n";
  if (shows_coverage) text += printable(coverage_table(report)) + "\n";
  return report.targets.empty() ? text : text + printable(summary_table(report));
}

std::string summary_table(const Report& report) {
  std::vector<TextRow> rows{{"kernel", "type", "result", "cases", "declined", "elements", "bounded",
                             "in long rows", "ULP: RMS / worst", "layouts not tried"}};
  for (const TargetSummary& target : report.targets) {
    const Tally& tally = target.tally;
    const Tally::SizeClass long_rows = tally.all_long_rows();
    rows.push_back({target.kernel, target.dtype,
                    result_text(report.conclusion_of(target).result, target), grouped(tally.cases),
                    grouped(tally.declined()), grouped(tally.elements), bounded_share(tally),
                    percentage(long_rows.bounded, long_rows.drawn), ulp_text(tally.error),
                    layouts_not_tried(target)});
  }
  const Tally all = report.total();
  const auto many = [](int64_t count, const char* noun) {
    return grouped(count) + noun + (count == 1 ? "" : "s");
  };
  return text_table(rows, "lllrrrrrrl") +
         fmt::format(
             "\n{}{} in {} and {} ({} bounded), {:.1f} s, seed {}\n",
             counted(std::ssize(report.findings), "finding"),
             report.expected.empty() ? "" : fmt::format(" and {} expected", report.expected.size()),
             many(all.cases, " case"), many(all.elements, " element"), bounded_share(all),
             report.seconds, report.seed);
}

std::string coverage_table(const Report& report) {
  std::vector<TextRow> rows{{"kernel", "type", "class", "ran", "never ran"}};
  for (const TargetSummary& target : report.targets) {
    const std::vector<CoverageClass> classes = coverage_classes(find_operator(target.op));
    for (const std::string_view group : kCoverageGroups) {
      const int64_t all = std::ranges::count(classes, group, &CoverageClass::group);
      const std::vector<std::string> missed = target.not_tried(group);
      if (all == 0) continue;
      rows.push_back({target.kernel, target.dtype, std::string(group),
                      fmt::format("{} of {}", all - std::ssize(missed), all), joined(missed, "-")});
    }
  }
  return text_table(rows, "lllrl");
}

}  // namespace opfuzz
