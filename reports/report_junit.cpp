#include <fmt/format.h>

#include "reports/forms.h"
#include "reports/markup.h"

namespace opfuzz {
namespace {

std::string element(std::string_view tag, std::string_view message, std::string_view text) {
  return fmt::format("<{0} message=\"{1}\">{2}</{0}>", tag, escaped_markup(message),
                     escaped_markup(text));
}

/// One element for all of a target's findings, since many readers show only the first.
std::string findings_element(std::string_view tag, const std::vector<Finding>& findings,
                             const TargetSummary& target) {
  std::string message;
  std::string text;
  for (const Finding& finding : findings) {
    if (finding.kernel != target.kernel || finding.dtype != target.dtype) continue;
    if (text.empty())
      message = finding.reason.empty() ? finding.headline() : "expected: " + finding.reason;
    text += finding_text(finding);
  }
  return element(tag, message, text);
}

}  // namespace

std::string report_junit(const Report& report) {
  std::string cases;
  const auto add = [&](std::string_view group, std::string_view name, double time,
                       std::string_view body) {
    cases += fmt::format("<testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                         escaped_markup(group), escaped_markup(name), time, body);
  };
  int64_t failures = 0;
  int64_t skipped = 0;
  int64_t inconclusive = 0;
  for (const TargetSummary& target : report.targets) {
    const auto [result, reason] = report.conclusion_of(target);
    std::string body;
    if (result == TargetResult::findings) {
      ++failures;
      body = findings_element("failure", report.findings, target);
    } else if (result == TargetResult::inconclusive) {
      ++inconclusive;
      body = element("error", "inconclusive: " + reason, "");
    } else if (result == TargetResult::skipped || target.expected > 0) {
      ++skipped;
      body = target.expected > 0 ? findings_element("skipped", report.expected, target)
                                 : element("skipped", reason, "");
    }
    add(report.plugin + "." + target.op, target.kernel + " " + target.dtype, target.seconds, body);
  }
  for (size_t i = 0; i < report.errors.size(); ++i)
    add(report.plugin, fmt::format("error {}", i + 1), 0, element("error", report.errors[i], ""));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
      "time=\"{:.3f}\">\n{}<system-out>{}</system-out>\n</testsuite>\n</testsuites>\n",
      escaped_markup(report.plugin), report.targets.size() + report.errors.size(), failures,
      report.errors.size() + inconclusive, skipped, report.seconds, cases,
      escaped_markup(fmt::format("{}", fmt::join(report.notes, "\n"))));
}

}  // namespace opfuzz
