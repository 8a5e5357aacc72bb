#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/forms.h"

namespace opfuzz {
namespace {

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

Report merge_reports(const std::vector<std::filesystem::path>& paths) {
  Report all;
  std::string run;
  int64_t shards = 0;
  std::map<int64_t, std::string> seen;
  std::set<std::filesystem::path> whole_runs;
  for (const std::filesystem::path& path : paths) {
    try {
      Report part = read_report(path);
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
