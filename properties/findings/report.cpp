#include "properties/findings/report.h"

#include <fmt/format.h>

#include <algorithm>

namespace opfuzz {
namespace {

/// Adds "KERNEL TYPE, ...: RESULT: REASON" for each reason that targets with this result have.
void add_reasons(const Report& report, TargetResult result, std::vector<std::string>& messages) {
  constexpr size_t kNamed = 4;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const TargetSummary& target : report.targets) {
    const Conclusion conclusion = report.conclusion_of(target);
    if (conclusion.result != result || conclusion.reason.empty()) continue;
    auto group = std::ranges::find_if(
        groups, [&](const auto& each) { return each.first == conclusion.reason; });
    if (group == groups.end()) group = groups.insert(group, {conclusion.reason, {}});
    group->second.push_back(target.kernel + " " + target.dtype);
  }
  for (auto& [reason, names] : groups) {
    if (const size_t count = names.size(); count > kNamed + 1) {
      names.resize(kNamed);
      names.push_back(fmt::format("and {} more", count - kNamed));
    }
    messages.push_back(
        fmt::format("{}: {}: {}", fmt::join(names, ", "),
                    result == TargetResult::findings ? "unfinished" : name_of(result), reason));
  }
}

}  // namespace

Tally Report::total() const {
  Tally sum;
  for (const TargetSummary& target : targets) sum += target.tally;
  return sum;
}

void Report::add_shortfall(std::string_view text) {
  for (TargetSummary& target : targets) target.shortfalls.emplace_back(text);
}

std::vector<std::string> Report::target_errors() const {
  std::vector<std::string> messages;
  add_reasons(*this, TargetResult::findings, messages);
  add_reasons(*this, TargetResult::inconclusive, messages);
  return messages;
}

std::vector<std::string> Report::all_errors() const {
  std::vector<std::string> all = target_errors();
  all.insert(all.begin(), errors.begin(), errors.end());
  return all;
}

std::vector<std::string> Report::all_notes() const {
  std::vector<std::string> all = notes;
  add_reasons(*this, TargetResult::skipped, all);
  return all;
}

int Report::exit_status() const {
  if (!findings.empty()) return 1;
  return all_errors().empty() ? 0 : 2;
}

}  // namespace opfuzz
