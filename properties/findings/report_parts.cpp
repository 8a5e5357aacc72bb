// Joins the parts of a run.

#include <algorithm>

#include "properties/findings/report.h"

namespace opfuzz {
namespace {

template <class A, class B>
bool same_target(const A& a, const B& b) {
  return a.kernel == b.kernel && a.dtype == b.dtype;
}

bool is_twin(const Finding& a, const Finding& b) {
  if (!same_target(a, b)) return false;
  if (a.c == b.c) return true;
  // Each part lists an expected finding by its own case.
  if (!a.reason.empty()) return false;
  if (a.explanation.empty() && b.explanation.empty())
    return same_cause(a.traits, a.failure.kind, b.traits, b.failure.kind);
  return std::ranges::equal(a.explanation, b.explanation, {}, &NumericsLine::key,
                            &NumericsLine::key);
}

/// When one whole search would have met it: saved cases, then cases by index, then the sweep.
int64_t turn_of(const Finding& finding) {
  return finding.discovery.case_index.value_or(finding.discovery.cases == 0 ? -1 : INT64_MAX);
}

void absorb_findings(std::vector<Finding>& into, std::vector<Finding>& from, bool groups) {
  const auto earlier = groups ? std::ssize(into) : 0;
  for (Finding& finding : from) {
    const auto end = into.begin() + earlier;
    const auto twin = std::find_if(into.begin(), end,
                                   [&](const Finding& other) { return is_twin(other, finding); });
    if (twin == end) {
      into.push_back(std::move(finding));
      continue;
    }
    // Where parts disagree on a case, an explanation must not make a bug look harmless.
    const auto rank = [](const Finding& each) {
      return std::pair(!each.explanation.empty(), turn_of(each));
    };
    if (rank(finding) < rank(*twin)) std::swap(finding, *twin);
    twin->occurrences += finding.occurrences;
  }
}

void add_new(std::vector<std::string>& into, const std::vector<std::string>& from) {
  const auto earlier = std::ssize(into);
  for (const std::string& text : from) {
    if (std::count(into.begin(), into.begin() + earlier, text) == 0) into.push_back(text);
  }
}

}  // namespace

void absorb(Report& into, Report from) {
  // In a replay, each file is a finding of its own.
  const bool groups = std::ranges::all_of(from.targets, &TargetSummary::is_search);
  absorb_findings(into.findings, from.findings, groups);
  absorb_findings(into.expected, from.expected, groups);
  for (const TargetSummary& target : from.targets) {
    const auto twin = std::ranges::find_if(
        into.targets, [&](const TargetSummary& other) { return same_target(other, target); });
    if (twin == into.targets.end()) {
      into.targets.push_back(target);
    } else {
      twin->tally += target.tally;
      twin->seconds += target.seconds;
      twin->is_ended_by_time |= target.is_ended_by_time;
      add_new(twin->shortfalls, target.shortfalls);
    }
  }
  for (const SweepSummary& sweep : from.sweeps) {
    const auto twin = std::ranges::find_if(into.sweeps, [&](const SweepSummary& other) {
      return same_target(other, sweep) && other.attributes == sweep.attributes;
    });
    if (twin == into.sweeps.end()) {
      into.sweeps.push_back(sweep);
    } else {
      twin->statistics += sweep.statistics;
    }
  }
  add_new(into.errors, from.errors);
  add_new(into.notes, from.notes);
}

void count_findings(Report& report) {
  std::ranges::stable_partition(report.findings,
                                [](const Finding& finding) { return finding.explanation.empty(); });
  for (TargetSummary& target : report.targets) {
    const auto is_its = [&](const Finding& finding) { return same_target(finding, target); };
    target.findings = std::ranges::count_if(report.findings, is_its);
    target.expected = std::ranges::count_if(report.expected, is_its);
  }
}

}  // namespace opfuzz
