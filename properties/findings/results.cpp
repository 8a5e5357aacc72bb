#include "properties/findings/results.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text_table.h"
#include "generators/schedule.h"

namespace opfuzz {
namespace {

/// With fewer cases than this, one unlucky case would decide a size class.
constexpr int64_t kLeastCasesInClass = 4;

bool is_a_tenth(int64_t bounded, int64_t drawn) { return 10 * bounded >= drawn; }

std::string_view reason_for(const Tally& tally, Refusal::Kind kind) {
  return tally.refusals[kind].first_reason.data();
}

/// Names the largest cause of the elements that prove nothing.
std::string advice_on(const TargetSummary& target) {
  const Tally& tally = target.tally;
  const int64_t declined = tally.refusals[Refusal::declined].elements;
  const int64_t unbounded = tally.elements - tally.bounded;
  const int64_t excused = target.expected > 0 ? tally.drawn() - tally.elements - declined : 0;
  if (declined > 0 && declined >= std::max(unbounded, excused)) {
    return fmt::format(
        "It declined {} of {} cases, first with: {}. Declare what it takes, with keys such as "
        "`dims`, `min_rank`, `max_rank`, `layouts` and `attributes`",
        grouped(tally.declined()), grouped(tally.cases), reason_for(tally, Refusal::declined));
  }
  if (excused > unbounded)
    return "The rest are mostly in expected failures. Declare a limit that leaves those out";
  if (!target.is_search) {
    return "The intervals of the rest are too wide to tell right from wrong. Use tamer values, "
           "shorter sums or tighter `numerics`";
  }
  return "The intervals of the rest are too wide to tell right from wrong. Declare tighter "
         "`numerics`, with the arithmetic in place of any `atol` or `rtol`, or the `values` and "
         "`dims` that the kernel is meant for";
}

std::string size_name(size_t size_class) {
  const auto& limits = Tally::kSizeLimits;
  if (size_class == limits.size()) return "over " + grouped(limits.back());
  return fmt::format("{} to {}", grouped(size_class == 0 ? 0 : limits[size_class - 1] + 1),
                     grouped(limits[size_class]));
}

/// Most elements are in a few large cases, so the whole share says little of the other sizes.
std::optional<std::string> lack_of_spread(const Tally& tally) {
  std::vector<std::string> weak;
  size_t drawn = 0;
  for (size_t i = 0; i < tally.sizes.size(); ++i) {
    const Tally::SizeClass& size = tally.sizes[i];
    if (size.cases < kLeastCasesInClass || size.drawn == 0) continue;
    ++drawn;
    if (!is_a_tenth(size.bounded, size.drawn)) weak.push_back(size_name(i));
  }
  if (weak.empty() || 2 * weak.size() < drawn) return std::nullopt;
  return fmt::format("under a tenth was judged and bounded in cases of {} elements",
                     fmt::join(weak, ", "));
}

/// Easy short rows must not hide long ones that were never judged.
std::optional<std::string> lack_of_long_rows(const TargetSummary& target) {
  // Long rows take several kinds of values in turn, and not each of them is meant to be bounded.
  constexpr int64_t kLeastCases = 8;
  const Tally& tally = target.tally;
  std::vector<size_t> weak;
  size_t drawn = 0;
  for (size_t i = 0; i < tally.long_rows.size(); ++i) {
    const Tally::SizeClass& rows = tally.long_rows[i];
    if (rows.cases < kLeastCases || rows.drawn == 0) continue;
    ++drawn;
    if (!is_a_tenth(rows.bounded, rows.drawn)) weak.push_back(i);
  }
  if (2 * weak.size() <= drawn) return std::nullopt;
  return fmt::format(
      "under a tenth was judged and bounded in sums of {} terms or more. {}",
      grouped(Tally::kRowLengths[weak[0]]),
      tally.declined() > 0
          ? "If it does not take them, declare `dims`"
          : "Declare `numerics.sum_order`, or the `dims` that the kernel is meant for");
}

std::optional<std::string> lack_of_evidence(const TargetSummary& target) {
  const Tally& tally = target.tally;
  if (tally.cases == 0) return "no case was run";
  if (tally.declined() == tally.cases && target.is_search) {
    return fmt::format(
        "it declined every case: {}. Declare what it takes, or call `skip` if this "
        "machine cannot run it",
        reason_for(tally, Refusal::declined));
  }
  if (!is_a_tenth(tally.bounded, tally.drawn())) {
    return fmt::format(
        "only {} of the {} elements were judged and bounded, and a pass needs 10%. {}",
        percentage(tally.bounded, tally.drawn()), grouped(tally.drawn()), advice_on(target));
  }
  if (!target.is_search) return std::nullopt;
  if (tally.bounded == 0) return "no case had an element to judge. Run more cases";
  if (const std::optional<std::string> lack = lack_of_spread(tally))
    return *lack + ". " + advice_on(target);
  if (std::optional<std::string> lack = lack_of_long_rows(target)) return lack;
  if (target.is_ended_by_time && tally.cases < kCasesPerRound) {
    return fmt::format(
        "there was time for only {}, and it takes {} to meet each size. Give a "
        "longer --time (OPFUZZ_TIME under ctest, --opfuzz-time under pytest)",
        counted(tally.cases, "case"), kCasesPerRound);
  }
  return std::nullopt;
}

std::vector<std::string> shortfalls_of(const TargetSummary& target) {
  const Tally& tally = target.tally;
  std::vector<std::string> shortfalls = target.shortfalls;
  if (const int64_t cases = tally.refusals[Refusal::no_memory].cases; cases > 0) {
    shortfalls.push_back(
        fmt::format("{} could not be run: {}. Raise `ulimit -v`, or declare `max_offset` or `dims`",
                    counted(cases, "case"), reason_for(tally, Refusal::no_memory)));
  }
  if (tally.refusals[Refusal::skipped].cases > 0 && !tally.is_skipped()) {
    shortfalls.push_back(
        fmt::format("it skipped some calls and ran others: {}. `skip` is for a whole kernel, and "
                    "`decline` for a call",
                    reason_for(tally, Refusal::skipped)));
  }
  return shortfalls;
}

}  // namespace

Conclusion conclude(const TargetSummary& target, bool is_shard) {
  const std::string undone = fmt::format("{}", fmt::join(shortfalls_of(target), "; "));
  if (target.findings > 0) return {TargetResult::findings, undone};
  if (!undone.empty()) return {TargetResult::inconclusive, undone};
  if (target.tally.is_skipped())
    return {TargetResult::skipped, std::string(reason_for(target.tally, Refusal::skipped))};
  if (is_shard && target.tally.cases == 0)
    return {TargetResult::skipped, "the other shards hold all of its cases"};
  if (std::optional<std::string> lack = lack_of_evidence(target))
    return {TargetResult::inconclusive, std::move(*lack)};
  return {};
}

std::vector<std::string> TargetSummary::not_tried(std::string_view group) const {
  std::vector<std::string> names;
  for (const CoverageClass& each : coverage_classes(find_operator(op))) {
    if (each.group == group && !tally.coverage[each.bit]) names.push_back(each.name);
  }
  return names;
}

std::string percentage(int64_t part, int64_t whole) {
  if (whole == 0) return "-";
  const int64_t tenths = part * 1000 / whole;
  return fmt::format("{}.{}%", tenths / 10, tenths % 10);
}

}  // namespace opfuzz
