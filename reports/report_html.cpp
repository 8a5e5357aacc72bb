#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text_table.h"
#include "reports/charts.h"
#include "reports/markup.h"

namespace opfuzz {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2rem; } h3 { margin: 0 0 .6rem; font-size: 1rem; } a { color: inherit; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { border: 1px solid #8884; padding: .25rem .7rem; text-align: left; white-space: nowrap; }
.passed { background: #2a52; } .failed { background: #e334; font-weight: 600; } .excused { background: #ea04; }
section { border: 1px solid #8884; border-radius: 6px; padding: 1rem; margin: 1rem 0; overflow-wrap: anywhere; }
pre { font-size: 13px; white-space: pre-wrap; overflow-wrap: anywhere; margin: 0; }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; align-items: end; }
figure { margin: 1rem 0 0; width: 440px; max-width: 100%; } figcaption { font-size: 13px; opacity: .75; }
svg { max-width: 100%; height: auto; } text { font-size: 11px; fill: currentColor; }
.wrong { fill: #d33; } .right { fill: #36c; } .cell { fill: #8884; }
.axis { fill: none; stroke: #888; } .band { stroke: #6c8; stroke-width: 10; }
.line { fill: none; stroke: #36c; stroke-width: 2; }
</style>
)";

std::string anchor_of(const std::vector<Finding>& findings, const TargetSummary& target,
                      std::string_view prefix) {
  const auto first = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.kernel == target.kernel && finding.dtype == target.dtype;
  });
  return fmt::format("#{}{}", prefix, first - findings.begin());
}

std::string cell_of(const Report& report, const TargetSummary& target) {
  if (target.findings > 0)
    return fmt::format(R"(<td class="failed"><a href="{}">{}</a>)",
                       anchor_of(report.findings, target, "finding"),
                       counted(target.findings, "finding"));
  const TargetResult result = report.conclusion_of(target).result;
  if (result != TargetResult::ok) {
    return fmt::format(R"(<td class="{}">{})",
                       result == TargetResult::skipped ? "excused" : "failed", name_of(result));
  }
  if (target.expected > 0)
    return fmt::format(R"(<td class="excused"><a href="{}">{} expected</a>)",
                       anchor_of(report.expected, target, "expected"), target.expected);
  return fmt::format(R"(<td class="passed">{} ok)",
                     grouped(target.tally.cases - target.tally.declined()));
}

std::string matrix_of(const Report& report) {
  std::vector<std::string> types;
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::string>> rows;
  for (const TargetSummary& target : report.targets) {
    if (std::ranges::count(types, target.dtype) == 0) types.push_back(target.dtype);
    rows[{target.op, target.kernel}][target.dtype] = cell_of(report, target);
  }
  std::string table = "<h2>Operators and types</h2>\n<table><tr><th>operator<th>kernel";
  for (const std::string& type : types) table += "<th>" + escaped_markup(type);
  for (const auto& [names, cells] : rows) {
    table += fmt::format("\n<tr><th>{}<td>{}", escaped_markup(names.first),
                         escaped_markup(names.second));
    for (const std::string& type : types) table += cells.contains(type) ? cells.at(type) : "<td>";
  }
  return table + "</table>\n";
}

std::string findings_of(const std::vector<Finding>& findings, std::string_view title,
                        std::string_view prefix) {
  std::string html = findings.empty() ? "" : fmt::format("<h2>{}</h2>\n", title);
  for (size_t i = 0; i < findings.size(); ++i) {
    const std::string text = finding_text(findings[i]);
    const size_t line = std::min(text.find('\n'), text.size());
    html += fmt::format("<section id=\"{}{}\"><h3>{}</h3>\n<pre>{}</pre>\n", prefix, i,
                        escaped_markup(text.substr(0, line)), escaped_markup(text.substr(line)));
    const MismatchPicture picture = picture_of(findings[i]);
    html += fmt::format(R"(<div class="figures">{}{}</div>)", map_figure(picture),
                        error_figure(picture));
    html += "</section>\n";
  }
  return html;
}

std::string list_of(const std::vector<std::string>& texts, std::string_view title) {
  if (texts.empty()) return "";
  std::string html = fmt::format("<h2>{}</h2>\n<ul>", title);
  for (const std::string& text : texts)
    html += fmt::format("<li><pre>{}</pre>\n", escaped_markup(text));
  return html + "</ul>\n";
}

}  // namespace

std::string report_html(const Report& report) {
  const Tally all = report.total();
  std::string page = fmt::format(
      "{0}<title>opfuzz: {1}</title>\n<h1>opfuzz: {1}</h1>\n"
      "<p>{2} and {3} expected, in {4} cases and {5} elements. {6:.1f} s, seed {7}{8}.</p>\n",
      kHead, escaped_markup(report.plugin), counted(std::ssize(report.findings), "finding"),
      report.expected.size(), grouped(all.cases), grouped(all.elements), report.seconds,
      report.seed,
      report.shard.count > 1
          ? fmt::format(", shard {} of {}", report.shard.index + 1, report.shard.count)
          : "");
  page += list_of(report.all_errors(), "Errors") + list_of(report.all_notes(), "Notes") +
          matrix_of(report);
  if (!report.timeline.empty()) {
    page += fmt::format("<h2>Progress</h2>\n<div class=\"figures\">{}{}</div>\n",
                        progress_figure(report.timeline, &Milestone::cases, "Cases"),
                        progress_figure(report.timeline, &Milestone::findings, "Findings"));
  }
  std::vector<std::string> sweep_texts;
  sweep_texts.reserve(report.sweeps.size());
  for (const SweepSummary& sweep : report.sweeps) sweep_texts.push_back(sweep_text(sweep));
  std::vector<std::string> declarations{declarations_text(report)};
  std::erase(declarations, "");
  return page + findings_of(report.findings, "Findings", "finding") +
         list_of(declarations, "Undeclared arithmetic") +
         findings_of(report.expected, "Expected findings", "expected") +
         list_of(sweep_texts, "Sweeps") + "</html>\n";
}

}  // namespace opfuzz
