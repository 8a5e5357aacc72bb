#include "properties/runs/target_run.h"

#include <fmt/format.h>

namespace opfuzz {

TargetRun::TargetRun(const Target& target, Worker& worker, const RunOptions& options, Kind kind)
    : triage(target, worker, options),
      summary{.op = target.op->name,
              .kernel = target.kernel,
              .dtype = target.type_label(),
              .is_search = kind != Kind::replay},
      target_(target),
      options_(options),
      kind_(kind) {}

bool TargetRun::attempt(const std::function<void()>& work) {
  try {
    options_.throw_if_stopped();
    work();
    return true;
  } catch (const Interrupted&) {
    if (kind_ != Kind::campaign) summary.shortfalls.emplace_back(kInterrupted);
  } catch (const Error& error) {
    summary.shortfalls.emplace_back(error.what());
  }
  return false;
}

std::optional<Observation> TargetRun::run(const Case& c, const std::string& name,
                                          bool may_be_declined) {
  options_.throw_if_stopped();
  const Outcome outcome = triage.checker().check(triage.current(), c);
  Tally& tally = summary.tally;
  tally.record(tally.count(c), c, outcome, classify(*target_.op, c));
  if (options_.progress != nullptr) ++options_.progress->cases;
  if (outcome.failure) return Observation{{c, triage.checker().execution()}, *outcome.failure};
  const std::optional<Refusal>& refusal = outcome.refusal;
  if (refusal && refusal->kind == Refusal::declined && !may_be_declined && cases_not_run_++ == 0)
    first_not_run_ = fmt::format("{} was not run: it was declined: {}", name, refusal->reason);
  return std::nullopt;
}

void TargetRun::run_saved(const std::vector<LoadedCase>& cases) {
  for (const LoadedCase& saved : cases) {
    if (!triage.current().takes(saved.c)) continue;
    // A corpus serves many kernels, and one need not take a case on which another has failed.
    const bool may_be_declined = !saved.is_named && saved.is_from_another_kernel(target_.kernel);
    const std::optional<Observation> seen = run(saved.c, saved.path.string(), may_be_declined);
    if (seen && triage.add_saved(*seen, saved.path, summary.is_search) == Triage::Handled::excused)
      summary.tally.discount(saved.c);
  }
}

void TargetRun::begin_search(const Corpus* corpus) {
  triage.expect_findings();
  if (corpus == nullptr) return;
  if (!corpus->errors.empty()) summary.shortfalls.emplace_back(kUnreadCases);
  const std::vector<LoadedCase>& cases = corpus->of(target_);
  run_saved(cases);
  int64_t outside = 0;
  std::string first;
  for (const LoadedCase& saved : cases) {
    const char* limit = target_.has_types_of(saved.c.calls[0]) ? target_.refuses(saved.c) : nullptr;
    if (limit != nullptr && outside++ == 0)
      first = fmt::format("{} was not run: {}", saved.path.string(), outside_of(target_, limit));
  }
  if (outside > 0) notes_.push_back(with_others(first, outside));
}

bool TargetRun::run_and_shrink(const Case& c, std::string source) {
  const std::optional<Observation> seen = run(c, "the case", false);
  if (!seen) return false;
  triage.expect_findings();
  if (triage.add_generated(*seen, {.source = std::move(source), .cases = 1}) ==
      Triage::Handled::excused)
    summary.tally.discount(c);
  return true;
}

void TargetRun::finish(Report& report) {
  const size_t earlier_findings = report.findings.size();
  triage.finish(report);
  if (triage.current().numerics != target_.numerics) summary.fitted = triage.current().numerics;
  if (cases_not_run_ > 0) {
    summary.shortfalls.push_back(with_others(first_not_run_, cases_not_run_) +
                                 ". Declare the limit that it is outside of");
  }
  if (has_given_up_ && report.findings.size() == earlier_findings) {
    summary.shortfalls.emplace_back(
        "its expected failures took so long that the search ended early. Declare a limit that "
        "leaves them out");
  }
  report.targets.push_back(summary);
  report.notes.insert(report.notes.end(), notes_.begin(), notes_.end());
}

}  // namespace opfuzz
