#include "properties/findings/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/document.h"

namespace opfuzz {
namespace {

bool have_one_structure(const Case& a, const Case& b) {
  return std::ranges::equal(a.calls, b.calls, [](const Call& x, const Call& y) {
    return x.attributes == y.attributes &&
           std::ranges::equal(x.inputs, y.inputs, {}, &Operand::shape, &Operand::shape);
  });
}

bool have_one_cause(const Finding& a, const Finding& b) {
  if (!a.explanation.empty() || !b.explanation.empty())
    return std::ranges::equal(a.explanation, b.explanation, {}, &NumericsLine::key,
                              &NumericsLine::key);
  // The triage has told one target's findings apart already.
  const bool is_one_target = a.kernel == b.kernel && a.dtype == b.dtype;
  if (is_one_target || a.op != b.op || a.failure.kind != b.failure.kind ||
      a.traits.adds_to(b.traits) || b.traits.adds_to(a.traits))
    return false;
  if (a.kernel == b.kernel) return same_cause(a.traits, a.failure.kind, b.traits, b.failure.kind);
  // Two kernels may share code, but any two bugs can shrink to one element.
  return have_one_structure(a.c, b.c) && a.c.largest_operand() > 2;
}

using Lines = std::map<std::string, std::string>;

Lines lines_of(const Report& report, const TargetSummary& target) {
  Lines lines;
  for (const Finding& finding : report.findings) {
    if (finding.kernel != target.kernel || finding.dtype != target.dtype) continue;
    for (const auto& [key, value] : finding.explanation) lines.try_emplace(key, value);
  }
  return lines;
}

}  // namespace

std::vector<std::vector<size_t>> group_by_cause(const std::vector<Finding>& findings) {
  std::vector<std::vector<size_t>> causes;
  for (size_t i = 0; i < findings.size(); ++i) {
    const auto cause = std::ranges::find_if(causes, [&](const std::vector<size_t>& members) {
      return std::ranges::all_of(
          members, [&](size_t member) { return have_one_cause(findings[member], findings[i]); });
    });
    (cause == causes.end() ? causes.emplace_back() : *cause).push_back(i);
  }
  return causes;
}

std::string numerics_table_name(const std::string& op, const std::string& kernel,
                                const std::string& type) {
  return fmt::format("[{}.numerics.{}]",
                     kernel == op ? "ops." + op : "kernels." + json_text(kernel), type);
}

std::string lines_to_declare(const Report& report) {
  std::string text;
  for (const TargetSummary& target : report.targets) {
    // Always by type, since such a table wins over whatever the kernel has declared.
    const Lines lines = lines_of(report, target);
    if (!lines.empty()) text += numerics_table_name(target.op, target.kernel, target.dtype) + "\n";
    for (const auto& [key, value] : lines) text += NumericsLine{key, value}.text() + "\n";
  }
  return text;
}

}  // namespace opfuzz
