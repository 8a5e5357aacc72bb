#include "properties/campaigns/target_campaign.h"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "core/files.h"

namespace opfuzz {

namespace fs = std::filesystem;

TargetCampaign::TargetCampaign(const Target& target, Shard shard, const Corpus& corpus,
                               Worker& worker, WorkerProcess& fuzzer, const RunOptions& options)
    : corpus_(corpus),
      worker_(worker),
      fuzzer_(fuzzer),
      options_(options),
      run_(target, worker, options, TargetRun::Kind::campaign),
      inputs_(options.corpus / ".fuzz" /
              fmt::format("{}-{}-{:08x}", target.op->name, target.type_label(),
                          stable_hash(target.kernel) & UINT32_MAX)),
      seeds_(Choices::mix(options.seed) + static_cast<uint64_t>(shard.index)) {
  if (options.cases) most_cases_ = (*options.cases - 1) / shard.count + 1;
}

void TargetCampaign::begin() {
  run_.begin_search(&corpus_);
  if (options_.cases) most_cases_ += std::min(run_.summary.tally.cases, INT64_MAX - most_cases_);
  std::error_code error;
  // A campaign that resumes must not make the same mutations again.
  if (is_directory(inputs_, error)) seeds_ = Choices(seeds_.bits() + std::random_device()());
  fs::create_directories(inputs_, error);
  if (!error) {
    std::ofstream(inputs_.parent_path() / ".gitignore") << "*\n";
    return;
  }
  run_.summary.shortfalls.push_back(fmt::format("cannot keep the campaign's progress in {}: {}",
                                                inputs_.parent_path().string(), error.message()));
  inputs_.clear();
}

bool TargetCampaign::is_finished() {
  const Tally& tally = run_.summary.tally;
  if (has_ended_ || tally.cases >= most_cases_ || has_proved_skipped(tally)) return true;
  // A budget of cases alone would let a kernel that always hangs take days.
  has_ended_ = options_.cases && !options_.seconds && run_.triage.has_seen_enough();
  if (has_ended_) run_.give_up();
  return has_ended_;
}

void TargetCampaign::take_turn(double seconds) {
  // Short slices keep the progress fresh.
  constexpr double kSliceSeconds = 0.2;
  constexpr double kShortestSeconds = 0.01;
  const Stopwatch stopwatch;
  const bool is_first = !std::exchange(has_begun_, true);
  // However short the time, a kernel that is not slow gets the round of cases that a pass needs.
  const auto has_time = [&] {
    const bool is_short = is_first && run_.summary.tally.cases < kCasesPerRound;
    return stopwatch.seconds() < (is_short ? std::max(seconds, 1.0) : seconds);
  };
  worker_.restart();
  fuzzer_.restart();
  has_ended_ |= !run_.attempt([&] {
    if (is_first) begin();
    do {
      run_slice(std::min(kSliceSeconds, std::max(seconds - stopwatch.seconds(), kShortestSeconds)));
    } while (has_time() && !is_finished() && !(has_just_failed_ && run_.triage.has_seen_enough()));
  });
}

std::vector<std::string> TargetCampaign::engine_flags() {
  // Timing is left out of a run with a budget of cases, so that its seed repeats it.
  const int is_timed = options_.cases ? 0 : 1;
  std::vector<std::string> flags{fmt::format("-seed={}", seeds_.between(1, INT32_MAX)),
                                 fmt::format("-entropic_scale_per_exec_time={}", is_timed),
                                 fmt::format("-reload={}", is_timed)};
  if (!inputs_.empty()) flags.push_back(absolute(inputs_));
  return flags;
}

void TargetCampaign::run_slice(double seconds) {
  if (!fuzzer_.is_running()) flags_ = engine_flags();
  fuzzer_.start();
  const Stopwatch stopwatch;
  Tally& shared = fuzzer_.progress().tally;
  shared = run_.summary.tally;
  SearchResult result =
      fuzzer_.fuzz(run_.triage.current(),
                   {.elements = options_.elements, .end = most_cases_, .seconds = seconds}, flags_);
  run_.summary.seconds += stopwatch.seconds();
  const int64_t new_cases = shared.cases - run_.summary.tally.cases;
  run_.summary.tally = shared;
  if (options_.progress != nullptr) options_.progress->cases += new_cases;
  has_just_failed_ = result.failure.has_value();
  if (!result.failure) return;
  if (!fuzzer_.recent_inputs().back()) {
    throw Error(fmt::format("libFuzzer did not start: {}\n{}", result.failure->message,
                            result.failure->printed));
  }
  handle(std::move(result));
}

void TargetCampaign::handle(SearchResult result) {
  CaseGenerator generator(run_.triage.current(), options_.elements);
  const auto earlier = [&](int steps) -> std::optional<Case> {
    const auto input = fuzzer_.recent_inputs().back(steps);
    if (!input) return std::nullopt;
    Choices choices(*input);
    return generator.generate(choices);
  };
  Observation seen{{*earlier(0), std::move(result.execution)}, std::move(*result.failure)};
  seen.failure.call = std::min(seen.failure.call, seen.evidence.c.calls.size() - 1);
  const Triage::Handled handled = run_.triage.add_generated(
      seen, {"libFuzzer", run_.summary.tally.cases, run_.summary.seconds}, earlier);
  if (!fuzzer_.is_running()) forget_input(*fuzzer_.recent_inputs().back());
  if (handled == Triage::Handled::explained) fuzzer_.restart();
}

/// An input that was kept for an earlier build of the kernel would end every start.
void TargetCampaign::forget_input(std::span<const uint8_t> input) const {
  std::error_code ignored;
  const fs::directory_iterator files(inputs_, ignored);
  const std::string bytes(input.begin(), input.end());
  for (const fs::directory_entry& file : files) {
    try {
      if (read_file(file, bytes.size()) == bytes) fs::remove(file, ignored);
    } catch (const Error&) {
      continue;  // It is longer, or another campaign has removed it.
    }
  }
}

Report TargetCampaign::finish() {
  Report report;
  run_.summary.is_ended_by_time = run_.summary.tally.cases < most_cases_;
  run_.finish(report);
  return report;
}

}  // namespace opfuzz
