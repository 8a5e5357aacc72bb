#include <fmt/format.h>
#include <opfuzz/properties/reports/report_merge.h>

#include <algorithm>
#include <map>
#include <set>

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

/// As if both runs had started together.
std::vector<Milestone> added(const std::vector<Milestone>& a, const std::vector<Milestone>& b) {
  constexpr int kSteps = 100;
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  const double end = std::max(a.back().seconds, b.back().seconds);
  std::vector<Milestone> sum;
  for (int step = 1; step <= kSteps; ++step) {
    Milestone& total = sum.emplace_back(Milestone{step == kSteps ? end : end * step / kSteps});
    for (const std::vector<Milestone>* part : {&a, &b}) {
      const auto after = std::ranges::upper_bound(*part, total.seconds, {}, &Milestone::seconds);
      if (after == part->begin()) continue;
      total.cases += std::prev(after)->cases;
      total.findings += std::prev(after)->findings;
    }
  }
  return sum;
}

std::string run_of(const Report& report) {
  return fmt::format("{}, seed {}, {}, {}", report.plugin, report.seed,
                     counted(report.shard.count, "shard"), report.settings);
}

void name_missing_shards(const std::map<int64_t, std::string>& seen, int64_t count,
                         Report& report) {
  constexpr size_t kNamed = 20;
  std::vector<int64_t> missing;
  for (int64_t index = 0; index < count && missing.size() < kNamed; ++index) {
    if (!seen.contains(index)) missing.push_back(index + 1);
  }
  if (missing.empty()) return;
  const int64_t absent = count - std::ssize(seen);
  report.errors.push_back(fmt::format("missing {} of {}: {}{}", counted(absent, "shard"), count,
                                      fmt::join(missing, ", "),
                                      absent > std::ssize(missing) ? ", ..." : ""));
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

Report merge_reports(const std::vector<std::filesystem::path>& paths) {
  Report all;
  std::string run;
  int64_t shards = 0;
  std::map<int64_t, std::string> seen;
  std::set<std::filesystem::path> whole_runs;
  for (const std::filesystem::path& path : paths) {
    try {
      Report part = Report::read(path);
      if (part.shard.count == 1 &&
          !whole_runs.insert(std::filesystem::absolute(path).lexically_normal()).second)
        throw Error(fmt::format("{} is given twice", path.string()));
      if (run.empty()) {
        run = run_of(part);
        shards = part.shard.count;
        std::tie(all.plugin, all.seed, all.settings) =
            std::tie(part.plugin, part.seed, part.settings);
      }
      // Whole runs of one plugin may differ in anything else.
      const bool are_whole = shards == 1 && part.shard.count == 1 && part.plugin == all.plugin;
      if (!are_whole && run_of(part) != run)
        throw Error(fmt::format("{} is from another run ({}) than the first report ({})",
                                path.string(), run_of(part), run));
      if (const auto [first, is_new] = seen.try_emplace(part.shard.index, path);
          !is_new && !are_whole)
        throw Error(fmt::format("shard {} of {} is repeated: {} and {}", part.shard.index + 1,
                                shards, first->second, path.string()));
      all.seconds = std::max(all.seconds, part.seconds);
      all.timeline = added(all.timeline, part.timeline);
      absorb(all, std::move(part));
    } catch (const Error& error) {
      all.errors.emplace_back(error.what());
    }
  }
  name_missing_shards(seen, shards, all);
  if (std::ssize(seen) < shards) all.add_shortfall("not all of the shards were read");
  count_findings(all);
  // Several shards may have met one finding.
  for (Milestone& at : all.timeline)
    at.findings = std::min(at.findings, std::ssize(all.findings) + std::ssize(all.expected));
  return all;
}

}  // namespace opfuzz
