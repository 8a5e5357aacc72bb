#include "properties/triage/triage.h"

#include <fmt/format.h>

#include <algorithm>

namespace opfuzz {
namespace {

// What a failure that has been reported already costs, against the patience of one run.
constexpr int64_t kPatience = 2000;
constexpr int64_t kShrinkEffort = 80;
constexpr int64_t kCrashShrinkEffort = 200;
constexpr int64_t kSkipEffort = 2;
constexpr int64_t kCrashSkipEffort = 40;
/// Each costs a whole timeout.
constexpr int64_t kMostExcusedHangs = 3;
/// Describing more wrong elements than this would hold up a run that has been asked to stop.
constexpr size_t kMostCountedElements = 100'000;

bool has_keys_of(const std::vector<NumericsLine>& known, const std::vector<NumericsLine>& lines) {
  return std::ranges::all_of(lines, [&](const NumericsLine& line) {
    return std::ranges::count(known, line.key, &NumericsLine::key) > 0;
  });
}

double seconds_per_case(const Discovery& discovery) {
  return discovery.seconds / static_cast<double>(std::max<int64_t>(discovery.cases, 1));
}

}  // namespace

Triage::Triage(const Target& declared, Worker& worker, const RunOptions& options)
    : declared_(declared),
      worker_(worker),
      options_(options),
      current_(declared),
      checker_(worker),
      reducer_(worker, checker_, step_cap_),
      diagnosis_(declared, checker_, step_cap_),
      known_(declared, reducer_) {}

bool Triage::has_seen_enough() const {
  return wasted_effort_ >= kPatience || entries_.size() >= options_.most_findings ||
         excused_hangs_ >= kMostExcusedHangs || has_stopped_at_explanation();
}

bool Triage::has_stopped_at_explanation() const {
  return stops_at_explanation_ && current_.numerics != declared_.numerics;
}

bool Triage::has_unexplained_findings() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return !entry.explained; });
}

void Triage::add_regression(const Case& example, std::string message) {
  const Observation seen{{example, {}},
                         {.kind = FailureKind::inaccurate, .message = std::move(message)}};
  record({.observation = seen}, {.source = "the accuracy baseline"}).is_of_one_case = false;
}

std::optional<std::filesystem::path> Triage::try_saving(
    const std::function<std::filesystem::path()>& save) {
  try {
    return save();
  } catch (const Error& error) {
    if (errors_.empty()) errors_.emplace_back(error.what());
    return std::nullopt;
  }
}

void Triage::set_path(Finding& finding, const std::filesystem::path& path) const {
  const std::filesystem::path relative = path.lexically_relative(options_.corpus);
  finding.path = path;
  finding.file = relative.empty() || *relative.begin() == ".." ? path : relative;
  if (options_.replay_command)
    finding.replay = options_.replay_command(declared_, std::filesystem::absolute(path));
}

std::optional<Mismatch> Triage::mismatch_of(const Observation& observation) const {
  const auto& [c, execution] = observation.evidence;
  const Failure& failure = observation.failure;
  if (!is_wrong_value(failure.kind)) return std::nullopt;
  return find_mismatch(*declared_.op, c.calls[failure.call], current_.numerics, failure.output,
                       execution.outputs[failure.call],
                       {options_.is_stopped() ? kMostCountedElements / 100 : kMostCountedElements});
}

std::vector<NumericsLine> Triage::explanation_of(const Reduction& reduction) {
  return reduction.is_explained ? diagnosis_.explanation_of(reduction.observation.evidence)
                                : std::vector<NumericsLine>{};
}

Triage::Entry* Triage::find_twin(const Reduction& reduction) {
  const Observation& shrunk = reduction.observation;
  // One case has one verdict, whatever the evidence that led to it.
  auto twin = std::ranges::find(entries_, shrunk.evidence.c,
                                [](const Entry& entry) -> const Case& { return entry.finding.c; });
  if (twin != entries_.end()) return &*twin;
  const Traits traits(declared_, shrunk.evidence.c);
  const std::vector<NumericsLine> lines = explanation_of(reduction);
  twin = std::ranges::find_if(entries_, [&](const Entry& entry) {
    if (reduction.is_explained)
      return entry.explained && has_keys_of(diagnosis_.explanation_of(*entry.explained), lines);
    return !entry.explained && same_cause(entry.finding.traits, entry.finding.failure.kind, traits,
                                          shrunk.failure.kind);
  });
  return twin == entries_.end() ? nullptr : &*twin;
}

Finding Triage::finding_of(const Reduction& reduction, Discovery discovery) const {
  const Observation& shrunk = reduction.observation;
  Finding finding{.op = declared_.op->name,
                  .kernel = declared_.kernel,
                  .dtype = declared_.type_label(),
                  .c = shrunk.evidence.c,
                  .failure = shrunk.failure,
                  .mismatch = mismatch_of(shrunk),
                  .discovery = std::move(discovery),
                  .traits = Traits(declared_, shrunk.evidence.c),
                  .is_diagnosed = reduction.is_diagnosed,
                  .remarks = shrunk.remarks};
  const std::vector<NumericsLine> assumed = changed_lines(current_.numerics, declared_.numerics);
  if (!reduction.is_explained && finding.mismatch && !assumed.empty()) {
    finding.remarks.push_back(fmt::format("Its bounds assume, after an earlier finding, that {}.",
                                          explanation_in_words(assumed)));
  }
  return finding;
}

Finding& Triage::record(const Reduction& reduction, Discovery discovery) {
  if (options_.progress != nullptr) ++options_.progress->findings;
  entries_.push_back(
      {finding_of(reduction, std::move(discovery)),
       reduction.is_explained ? std::optional(reduction.observation.evidence) : std::nullopt});
  return entries_.back().finding;
}

Triage::Handled Triage::conclude(const Reduction& reduction, bool adopts_explanation) {
  if (reduction.ending) std::rethrow_exception(reduction.ending);
  if (!reduction.is_explained || !adopts_explanation) return Handled::reported;
  current_.numerics = diagnosis_.relaxed();
  return Handled::explained;
}

/// A case that has all that a reported bug needs says nothing new. Other cases will show other
/// bugs.
bool Triage::is_covered(const Observation& seen) {
  const Traits traits(declared_, seen.evidence.c);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& each) {
    return !each.explained && traits.covers(each.finding.traits);
  });
  if (entry == entries_.end()) return false;
  ++entry->finding.occurrences;
  wasted_effort_ += seen.failure.kind == FailureKind::crash ? kCrashSkipEffort : kSkipEffort;
  return true;
}

Triage::Handled Triage::add_generated(const Observation& seen, Discovery discovery,
                                      const EarlierCases& earlier) {
  KnownBugs::Attribution attribution = attribute(seen, seconds_per_case(discovery));
  if (attribution.bug != nullptr) return excuse(*attribution.bug);
  return report(seen, std::move(attribution), std::move(discovery), earlier);
}

Triage::Handled Triage::report(const Observation& seen, KnownBugs::Attribution start,
                               Discovery discovery, const EarlierCases& earlier) {
  const Stopwatch stopwatch;
  const FailureKind kind = seen.failure.kind;
  Reduction reduction{.observation = start.other.value_or(seen),
                      .is_shrunk = start.other && start.is_shrunk};
  if (kind != FailureKind::hang && is_covered(reduction.observation)) return Handled::reported;
  const std::optional<std::filesystem::path> unshrunk =
      try_saving([&] { return save_unshrunk(options_.corpus, seen.evidence.c, declared_.kernel); });
  const auto drop_unshrunk = [&] {
    std::error_code ignored;
    if (unshrunk) std::filesystem::remove(*unshrunk, ignored);
  };
  const bool is_apart = reduction.is_shrunk;
  within_time(reduction, [&] { reduce(reduction, earlier, seconds_per_case(discovery)); });
  const Observation& shrunk = reduction.observation;

  Finding* bug = is_apart || reduction.is_explained ? nullptr : known_.match(shrunk);
  const Traits traits = bug != nullptr ? Traits(declared_, seen.evidence.c) : Traits();
  if (bug != nullptr && KnownBugs::may_have_caused(*bug, kind, traits)) {
    known_.remember(seen, traits, *bug);
    drop_unshrunk();
    conclude(reduction, false);
    return excuse(*bug);
  }
  seconds_ += stopwatch.seconds();
  if (kind == FailureKind::hang) wasted_effort_ += kPatience;
  if (Entry* twin = find_twin(reduction)) {
    ++twin->finding.occurrences;
    const int64_t effort = kind == FailureKind::crash ? kCrashShrinkEffort : kShrinkEffort;
    // A large or flaky case takes far longer to shrink.
    const bool is_slow = reduction.met_time_cap ||
                         (kind == FailureKind::crash && reducer_.are_crashes_slow()) ||
                         shrunk.evidence.c.input_elements() * shrunk.evidence.c.runs > 1000;
    const bool is_explained = reduction.is_explained && twin->explained;
    wasted_effort_ += is_explained ? kCrashSkipEffort : (is_slow ? kPatience / 4 : effort);
    drop_unshrunk();
    return conclude(reduction, is_explained);
  }

  const bool is_smaller = seen.evidence.c != shrunk.evidence.c;
  discovery.input_elements = seen.evidence.c.input_elements();
  if (is_smaller && !reduction.ending) discovery.mismatch = mismatch_of(seen);
  Finding& finding = record(reduction, std::move(discovery));
  finding.shrink_seconds = stopwatch.seconds();
  // What is left unshrunk, the next run takes up.
  const std::optional<std::filesystem::path> saved = try_saving([&] {
    if (reduction.ending && unshrunk && !is_smaller) return *unshrunk;
    if (reduction.ending) return save_unshrunk(options_.corpus, finding.c, declared_.kernel);
    const std::string note = fmt::format("{}: {}", finding.kernel, finding.headline());
    return save_case(options_.corpus, finding.c, note).path;
  });
  if (saved || unshrunk) set_path(finding, saved ? *saved : *unshrunk);
  // A step of a shrink that was cut short may fail only after the steps before it.
  if (saved && !reduction.is_cut_short) drop_unshrunk();
  return conclude(reduction, true);
}

Triage::Handled Triage::add_saved(const Observation& seen, const std::filesystem::path& path,
                                  bool group) {
  learn_expected_findings();
  // A run that ended while it shrank leaves this.
  if (group && is_unshrunk(path)) return add_generated(seen, {.source = "a saved case"});
  const Reduction reduction = diagnosed(seen);
  if (Finding* bug = known_.match(seen, explanation_of(reduction))) {
    if (!group) {
      Finding& finding = record(reduction, {.source = "a saved case"});
      finding.reason = bug->reason;
      set_path(finding, path);
    }
    conclude(reduction, false);
    ++bug->occurrences;
    return Handled::excused;
  }
  Entry* twin = group ? find_twin(reduction) : nullptr;
  if (twin != nullptr) {
    ++twin->finding.occurrences;
  } else {
    set_path(record(reduction, {.source = "a saved case"}), path);
  }
  return conclude(reduction, group && (twin == nullptr || twin->explained));
}

void Triage::withdraw_doubtful_explanations() {
  const auto is_wrong = [](const Entry& entry) {
    return !entry.explained && entry.finding.failure.kind == FailureKind::mismatch;
  };
  std::vector<Entry*> bugs;
  for (Entry& entry : entries_) {
    if (is_wrong(entry)) bugs.push_back(&entry);
  }
  for (Entry& entry : entries_) {
    if (!entry.explained || bugs.empty()) continue;
    Finding& finding = entry.finding;
    const auto alike = std::ranges::find_if(bugs, [&](const Entry* bug) {
      return same_cause(bug->finding.traits, FailureKind::mismatch, finding.traits,
                        FailureKind::mismatch);
    });
    // A bug that is just past its bounds on some values is just inside weaker ones on others.
    const bool is_doubtful = alike != bugs.end() ? diagnosis_.needs_wider_bounds(*entry.explained)
                                                 : diagnosis_.rests_on_last_bits(*entry.explained);
    if (!is_doubtful && alike == bugs.end()) continue;
    finding.remarks.emplace_back(
        "It may be a mild form of this kernel's unexplained wrong values, so fix those first.");
    if (!is_doubtful) continue;
    entry.explained.reset();
    entry.is_withdrawn = true;
    finding.is_diagnosed = false;
  }
}

void Triage::finish(Report& report) {
  withdraw_doubtful_explanations();
  // A later finding can change what best explains an earlier one, and make the two one.
  std::vector<NumericsLine> reported;
  int64_t withdrawn = 0;
  for (Entry& entry : entries_) {
    Finding& finding = entry.finding;
    if (entry.explained) finding.explanation = diagnosis_.explanation_of(*entry.explained);
    // One example of the mild failures is enough.
    if (entry.is_withdrawn && finding.discovery.cases > 0 && ++withdrawn > 1) continue;
    if (entry.explained && finding.discovery.cases > 0 &&
        has_keys_of(reported, finding.explanation))
      continue;
    reported.insert(reported.end(), finding.explanation.begin(), finding.explanation.end());
    (finding.reason.empty() ? report.findings : report.expected).push_back(std::move(finding));
  }
  if (std::ranges::any_of(entries_, &Entry::is_withdrawn)) {
    current_.numerics = declared_.numerics;
    for (const NumericsLine& line : reported)
      current_.numerics = parse_numerics(line.text(), "a diagnosis", current_.numerics);
  }
  if (lists_known_bugs_) std::ranges::move(known_.all(), std::back_inserter(report.expected));
  report.errors.insert(report.errors.end(), errors_.begin(), errors_.end());
  report.notes.insert(report.notes.end(), notes_.begin(), notes_.end());
}

}  // namespace opfuzz
