#include <fmt/format.h>
#include <opfuzz/properties/reports/report.h>

namespace opfuzz {

std::optional<std::string> TargetSummary::shortfall() const {
  if (findings + expected > 0) return std::nullopt;
  if (tally.cases > 0 && tally.declined == tally.cases) {
    return fmt::format(
        "{} {} declined every case: {}", kernel, dtype,
        tally.decline_reason[0] == '\0' ? "it gave no reason" : tally.decline_reason.data());
  }
  if (is_search && tally.bounded == 0)
    return fmt::format("{} {}: no element was checked against a bound", kernel, dtype);
  return std::nullopt;
}

std::vector<std::string> TargetSummary::not_tried(std::string_view group) const {
  std::vector<std::string> names;
  for (const CoverageClass& each : coverage_classes(find_operator(op))) {
    if (each.group == group && !tally.coverage[each.bit]) names.push_back(each.name);
  }
  return names;
}

Tally Report::total() const {
  Tally sum;
  for (const TargetSummary& target : targets) sum += target.tally;
  return sum;
}

std::vector<std::string> Report::all_errors() const {
  std::vector<std::string> all = errors;
  for (const TargetSummary& target : targets) {
    // The other shards may hold all of a short search.
    if (shard.count > 1 && target.tally.cases == 0) continue;
    if (std::optional<std::string> shortfall = target.shortfall())
      all.push_back(std::move(*shortfall));
  }
  return all;
}

int Report::exit_status() const {
  if (!findings.empty()) return 1;
  return all_errors().empty() ? 0 : 2;
}

}  // namespace opfuzz
