#include <fmt/format.h>
#include <opfuzz/corpus/case_file.h>
#include <opfuzz/properties/case_text.h>
#include <opfuzz/properties/diagnosis/diagnosis.h>
#include <opfuzz/properties/reports/report.h>
#include <opfuzz/properties/reports/text_table.h>

#include <algorithm>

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

std::string verdict_lines(const Finding& finding) {
  if (finding.failure.kind != FailureKind::mismatch || !finding.is_diagnosed) return "";
  if (finding.explanation.empty()) return "No arithmetic that a profile can state explains it.\n";
  std::string text = fmt::format("It passes if {}. If that is intended, declare:\n",
                                 explanation_in_words(finding.explanation));
  for (const NumericsLine& line : finding.explanation)
    text += fmt::format("  numerics.{}\n", line.text());
  return text;
}

}  // namespace

std::string Finding::headline() const {
  const std::string where = c.calls.size() > 1 ? fmt::format(" in call {}", failure.call + 1) : "";
  if (failure.kind == FailureKind::mismatch) return "wrong values" + where;
  if (failure.kind == FailureKind::unwritten) return "output left unwritten" + where;
  if (failure.kind == FailureKind::crash)
    return fmt::format("crashed{}: {}", where, failure.message);
  return failure.message + where;
}

std::string Finding::text() const {
  if (!recorded_text.empty()) return printable(recorded_text);
  std::string body = (reason.empty() ? "" : "Reason: " + reason + "\n") + verdict_lines(*this);
  const int64_t elements = c.input_elements();
  body += discovery.input_elements > elements
              ? fmt::format("Case, shrunk from {} to {}:\n", grouped(discovery.input_elements),
                            counted(elements, "input element"))
              : std::string("Case:\n");
  body += indented(describe(c)) + "\n";
  if (mismatch) body += mismatch->text() + "\n";
  if (!failure.printed.empty())
    body += "The kernel's process printed:\n" + indented(failure.printed) + "\n";
  body += fmt::format("Found by {}", discovery.source);
  if (discovery.mismatch) body += ", where:\n" + indented(discovery.mismatch->headline());
  for (const std::string& remark : remarks) body += "\n" + remark;
  body += path.empty() ? "\nThe case could not be saved. Its file would hold:\n" +
                             indented(trimmed(case_to_text(c)))
                       : "\nReplay: " + replay;
  return printable(fmt::format("{} {} {}: {}\n{}\n", reason.empty() ? "FAIL" : "EXPECTED", kernel,
                               dtype, headline(), indented(body)));
}

std::string Report::summary_table() const {
  std::vector<TextRow> rows{{"kernel", "type", "result", "cases", "declined", "elements", "bounded",
                             "layouts not tried"}};
  for (const TargetSummary& target : targets) {
    const Tally& tally = target.tally;
    rows.push_back({target.kernel, target.dtype, result_text(conclusion_of(target).result, target),
                    grouped(tally.cases), grouped(tally.declined()), grouped(tally.elements),
                    bounded_share(tally), layouts_not_tried(target)});
  }
  const Tally all = total();
  const auto many = [](int64_t count, const char* noun) {
    return grouped(count) + noun + (count == 1 ? "" : "s");
  };
  return text_table(rows, "lllrrrrl") +
         fmt::format("\n{}{} in {} and {} ({} bounded), {:.1f} s, seed {}\n",
                     counted(std::ssize(findings), "finding"),
                     expected.empty() ? "" : fmt::format(" and {} expected", expected.size()),
                     many(all.cases, " case"), many(all.elements, " element"), bounded_share(all),
                     seconds, seed);
}

std::string Report::coverage_table() const {
  std::vector<TextRow> rows{{"kernel", "type", "class", "ran", "never ran"}};
  for (const TargetSummary& target : targets) {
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
