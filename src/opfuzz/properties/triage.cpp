#include <fmt/format.h>
#include <opfuzz/properties/stopwatch.h>
#include <opfuzz/properties/triage.h>

#include <algorithm>

namespace opfuzz {
namespace {

// What a failure that turns out to be known costs, against the patience of one run.
constexpr int64_t kPatience = 2000;
constexpr int64_t kShrinkEffort = 80;
constexpr int64_t kCrashShrinkEffort = 200;
constexpr int64_t kFalseHangEffort = 250;
constexpr int64_t kSkipEffort = 2;
constexpr int64_t kCrashSkipEffort = 40;
constexpr size_t kMostFindings = 8;
constexpr int64_t kSpareFailures = 300;

bool has_keys_of(const std::vector<NumericsLine>& known, const std::vector<NumericsLine>& lines) {
  return std::ranges::all_of(lines, [&](const NumericsLine& line) {
    return std::ranges::count(known, line.key, &NumericsLine::key) > 0;
  });
}

}  // namespace

Triage::Triage(const Target& declared, Worker& worker, const RunOptions& options)
    : declared_(declared),
      options_(options),
      current_(declared),
      checker_(worker),
      reducer_(worker, checker_),
      diagnosis_(declared, checker_),
      expects_failures_(options.has_expected_findings && options.has_expected_findings(declared)),
      spare_failures_(expects_failures_ ? kSpareFailures : 0) {}

bool Triage::gives_up() { return has_given_up_ = has_seen_enough(); }

bool Triage::is_weary() const {
  return wasted_effort_ >= kPatience || entries_.size() >= kMostFindings;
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

std::optional<Mismatch> Triage::mismatch_of(const Sighting& sighting) const {
  const auto& [c, execution] = sighting.evidence;
  const Failure& failure = sighting.failure;
  if (!is_wrong_value(failure.kind)) return std::nullopt;
  return find_mismatch(*declared_.op, c.calls[failure.call], current_.numerics, failure.output,
                       execution.outputs[failure.call]);
}

Sighting Triage::shrink_unexplained(const Sighting& start) {
  const auto known = std::ranges::find_if(entries_, [](const Entry& entry) {
    return !entry.explained && entry.finding.traits.is_ordinary();
  });
  if (known != entries_.end()) {
    if (std::optional<Sighting> other = reducer_.shrink_apart(current_, start, known->finding.c))
      return *other;
  }
  if (!is_wrong_value(start.failure.kind)) return reducer_.shrink(current_, start, nullptr);
  // What no arithmetic explains must stay so while it shrinks.
  return reducer_.shrink(current_, start, [&](const Case& c, const Execution& e) {
    return !diagnosis_.is_plausible(c, e);
  });
}

bool Triage::diagnose(const Sighting& original, Sighting& shrunk) {
  if (original.failure.kind != FailureKind::mismatch || shrunk.evidence.c.runs > 3) return false;
  const Diagnosis::Result result = diagnosis_.explain(original.evidence, shrunk.evidence);
  if (!result.counterexample || !options_.shrinks) return result.is_explained;
  if (const std::optional<Sighting> plain = reducer_.run(current_, *result.counterexample))
    shrunk = shrink_unexplained(*plain);
  return false;
}

Triage::Entry* Triage::find_twin(const Sighting& shrunk, bool is_explained) {
  const Traits traits(*declared_.op, shrunk.evidence.c);
  const std::vector<NumericsLine> lines =
      is_explained ? diagnosis_.explanation_of(shrunk.evidence) : std::vector<NumericsLine>{};
  const auto twin = std::ranges::find_if(entries_, [&](const Entry& entry) {
    if (is_explained)
      return entry.explained && has_keys_of(diagnosis_.explanation_of(*entry.explained), lines);
    return !entry.explained && same_cause(entry.finding.traits, entry.finding.failure.kind, traits,
                                          shrunk.failure.kind);
  });
  return twin == entries_.end() ? nullptr : &*twin;
}

Triage::Entry& Triage::record(const Sighting& shrunk, bool is_explained, Discovery discovery) {
  const Case& c = shrunk.evidence.c;
  Finding finding{.op = declared_.op->name,
                  .kernel = declared_.kernel,
                  .dtype = declared_.type_label(),
                  .c = c,
                  .failure = shrunk.failure,
                  .mismatch = mismatch_of(shrunk),
                  .discovery = std::move(discovery),
                  .traits = Traits(*declared_.op, c),
                  .remarks = shrunk.remarks};
  const std::vector<NumericsLine> assumed = changed_lines(current_.numerics, declared_.numerics);
  if (!is_explained && finding.mismatch && !assumed.empty()) {
    finding.remarks.push_back(fmt::format("Its bounds assume, after an earlier finding, that {}.",
                                          explanation_in_words(assumed)));
  }
  if (options_.progress != nullptr) ++options_.progress->findings;
  entries_.push_back(
      {std::move(finding), is_explained ? std::optional(shrunk.evidence) : std::nullopt});
  return entries_.back();
}

bool Triage::add_generated(const Sighting& seen, Discovery discovery, const EarlierCases& earlier) {
  const Stopwatch stopwatch;
  const FailureKind kind = seen.failure.kind;
  // Each hang costs a whole timeout.
  if (is_weary() || kind == FailureKind::hang)
    spare_failures_ -= kind == FailureKind::hang ? kSpareFailures / 3 : 1;
  const Traits traits(*declared_.op, seen.evidence.c);
  // A case that has all that a known bug needs says nothing new. Other cases will show other bugs.
  for (Entry& entry : entries_) {
    if (entry.explained || !traits.covers(entry.finding.traits)) continue;
    ++entry.finding.occurrences;
    wasted_effort_ += kind == FailureKind::hang
                          ? kPatience
                          : (kind == FailureKind::crash ? kCrashSkipEffort : kSkipEffort);
    return false;
  }
  const std::optional<std::filesystem::path> unshrunk =
      try_saving([&] { return save_unshrunk(options_.corpus, seen.evidence.c, declared_.kernel); });
  const auto drop_unshrunk = [&] {
    std::error_code ignored;
    if (unshrunk) std::filesystem::remove(*unshrunk, ignored);
  };

  std::optional<Sighting> confirmed = kind == FailureKind::hang
                                          ? reducer_.shrink_hang(current_, seen)
                                          : reducer_.confirm(current_, seen, earlier);
  if (kind == FailureKind::hang) wasted_effort_ += confirmed ? kPatience : kFalseHangEffort;
  if (!confirmed && kind == FailureKind::hang) {
    notes_.push_back(fmt::format("{} {} timed out once, on {}, but not when run again",
                                 declared_.kernel, declared_.type_label(), discovery.source));
    drop_unshrunk();
    return false;
  }
  Sighting shrunk = confirmed.value_or(seen);
  bool is_explained = false;
  if (!confirmed) {
    shrunk.evidence.c.runs = kMaxRuns / 10;
    shrunk.remarks.emplace_back(
        "It is flaky: it did not fail again in a fresh process, so it is not shrunk.");
  } else if (kind != FailureKind::hang) {
    const bool is_plausible =
        is_wrong_value(confirmed->failure.kind) &&
        diagnosis_.is_plausible(confirmed->evidence.c, confirmed->evidence.execution);
    if (options_.shrinks)
      shrunk = is_plausible ? reducer_.shrink(current_, *confirmed, nullptr)
                            : shrink_unexplained(*confirmed);
    is_explained = is_plausible && diagnose(*confirmed, shrunk);
  }

  if (Entry* twin = find_twin(shrunk, is_explained)) {
    ++twin->finding.occurrences;
    const int64_t effort = kind == FailureKind::crash ? kCrashShrinkEffort : kShrinkEffort;
    // A large or flaky case takes far longer to shrink.
    const bool is_slow = shrunk.evidence.c.input_elements() * shrunk.evidence.c.runs > 1000;
    wasted_effort_ += is_explained ? kCrashSkipEffort : (is_slow ? kPatience / 4 : effort);
    drop_unshrunk();
  } else {
    const double shrink_seconds = stopwatch.seconds();
    discovery.input_elements = seen.evidence.c.input_elements();
    if (seen.evidence.c != shrunk.evidence.c) discovery.mismatch = mismatch_of(seen);
    Finding& finding = record(shrunk, is_explained, std::move(discovery)).finding;
    finding.shrink_seconds = shrink_seconds;
    const std::optional<std::filesystem::path> saved = try_saving([&] {
      const std::string note = fmt::format("{}: {}", finding.kernel, finding.headline());
      return save_case(options_.corpus, finding.c, note).path;
    });
    if (saved || unshrunk) set_path(finding, saved ? *saved : *unshrunk);
    if (saved) drop_unshrunk();
  }
  if (is_explained) current_.numerics = diagnosis_.relaxed();
  return is_explained;
}

void Triage::add_saved(const Sighting& seen, const std::filesystem::path& path, bool group) {
  // A run that was killed while it shrank leaves this.
  if (group && is_unshrunk(path)) {
    add_generated(seen, {.source = "a saved case"});
    return;
  }
  const bool is_explained = seen.failure.kind == FailureKind::mismatch &&
                            diagnosis_.explain(seen.evidence, seen.evidence).is_explained;
  if (Entry* twin = group ? find_twin(seen, is_explained) : nullptr) {
    ++twin->finding.occurrences;
  } else {
    set_path(record(seen, is_explained, {.source = "a saved case"}).finding, path);
  }
  if (group && is_explained) current_.numerics = diagnosis_.relaxed();
}

void Triage::finish(Report& report) {
  // A later finding can change what best explains an earlier one, and make the two one.
  std::vector<NumericsLine> reported;
  std::vector<Traits> unexplained;
  for (const Entry& entry : entries_) {
    if (!entry.explained && entry.finding.failure.kind == FailureKind::mismatch)
      unexplained.push_back(entry.finding.traits);
  }
  for (Entry& entry : entries_) {
    Finding& finding = entry.finding;
    if (entry.explained) finding.explanation = diagnosis_.explanation_of(*entry.explained);
    const auto is_alike = [&](const Traits& other) {
      return same_cause(other, FailureKind::mismatch, finding.traits, FailureKind::mismatch);
    };
    if (entry.explained && !unexplained.empty() &&
        (std::ranges::any_of(unexplained, is_alike) ||
         diagnosis_.rests_on_last_bits(*entry.explained))) {
      finding.remarks.emplace_back(
          "It may be a mild form of this kernel's unexplained wrong values, so fix those first.");
    }
    if (entry.explained && finding.discovery.cases > 0 &&
        has_keys_of(reported, finding.explanation))
      continue;
    reported.insert(reported.end(), finding.explanation.begin(), finding.explanation.end());
    report.findings.push_back(std::move(finding));
  }
  if (expects_failures_ && has_given_up_) {
    notes_.push_back(
        fmt::format("the search of {} {} ended early, since so many cases fail; declare a "
                    "limit that leaves the expected ones out",
                    declared_.kernel, declared_.type_label()));
  }
  report.errors.insert(report.errors.end(), errors_.begin(), errors_.end());
  report.notes.insert(report.notes.end(), notes_.begin(), notes_.end());
}

}  // namespace opfuzz
