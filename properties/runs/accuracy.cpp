#include "properties/runs/accuracy.h"

#include <fmt/format.h>

#include "core/stopwatch.h"
#include "core/text_table.h"
#include "generators/case.h"

namespace opfuzz {
namespace {

/// A shorter search is a smoke test, which these large cases would slow down many times.
constexpr int64_t kLeastCases = 1000;
/// No case is begun that would take a slow kernel longer than this.
constexpr double kMostSeconds = 3;

/// Returns false if the kernel has a finding that no arithmetic explains.
bool measure_case(TargetRun& run, const Case& c, int64_t index) {
  Triage& triage = run.triage;
  // An explained failure changes the arithmetic, under which the case is judged again.
  for (int explained = 0; explained < 3; ++explained) {
    const Outcome outcome = triage.checker().check(triage.current(), c);
    if (!outcome.failure) {
      run.summary.tally.error += outcome.error;
      return true;
    }
    Observation seen{{c, triage.checker().execution()}, *outcome.failure};
    // Any other failure is shrunk as usual, which leaves no random values.
    seen.evidence.c.judges_accuracy = seen.failure.kind == FailureKind::inaccurate;
    const Triage::Handled handled = triage.add_generated(
        seen, {fmt::format("accuracy case {}", index),
               std::max<int64_t>(run.summary.tally.cases, 1), run.summary.seconds});
    if (handled == Triage::Handled::explained) continue;
    run.summary.tally.error += outcome.error;
    break;
  }
  return !triage.has_unexplained_findings();
}

void compare_with_baseline(TargetRun& run, const MeasuredError& before, const Case& example) {
  // Another order of summing moves the figure by a tenth or so.
  constexpr double kMostGrowth = 1.25;
  constexpr double kLeastUlp = 0.01;
  const MeasuredError& now = run.summary.tally.error;
  if (now.elements != before.elements) {
    run.summary.shortfalls.push_back(fmt::format(
        "its error was measured on {} elements, and the baseline's on {}. Save a new baseline",
        grouped(now.elements), grouped(before.elements)));
  } else if (now.rms_ulp() > kMostGrowth * before.rms_ulp() + kLeastUlp) {
    run.triage.add_regression(
        example,
        fmt::format(
            "less accurate than its baseline: its RMS error has grown from {:.3g} to {:.3g} ULP",
            before.rms_ulp(), now.rms_ulp()));
  }
}

}  // namespace

void measure_accuracy(TargetRun& run, const RunOptions& options, Report& report) {
  const auto& baseline = options.accuracy_baseline;
  const bool is_wanted =
      options.cases.value_or(kLeastCases) >= kLeastCases && options.elements == ElementRange{};
  if (!(is_wanted || baseline) || run.triage.has_unexplained_findings() ||
      run.summary.tally.is_skipped())
    return;
  CaseGenerator generator(run.triage.current());
  std::optional<Case> first;
  double seconds_per_element = 0;
  for (int64_t index = 0; index < CaseGenerator::kAccuracyCases; ++index) {
    options.throw_if_stopped();
    const Case* c = generator.generate_plain(index);
    if (c == nullptr) continue;
    const auto elements = static_cast<double>(c->input_elements());
    if (!baseline && seconds_per_element * elements > kMostSeconds) {
      report.notes.push_back(fmt::format(
          "{} {} is slow, so its accuracy was not measured on cases of {} elements or more",
          run.summary.kernel, run.summary.dtype, grouped(c->input_elements())));
      break;
    }
    if (!first) first = *c;
    const Stopwatch stopwatch;
    if (!measure_case(run, *c, index)) return;
    seconds_per_element = stopwatch.seconds() / elements;
  }
  if (!baseline || run.summary.tally.error.elements == 0) return;
  const auto before = baseline->find({run.summary.kernel, run.summary.dtype});
  if (before != baseline->end()) return compare_with_baseline(run, before->second, *first);
  report.notes.push_back(fmt::format("the accuracy baseline has no figure for {} {}",
                                     run.summary.kernel, run.summary.dtype));
}

}  // namespace opfuzz
