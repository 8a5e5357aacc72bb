#include <fmt/format.h>
#include <opfuzz/core/files.h>
#include <opfuzz/properties/fuzzing/target_campaign.h>
#include <opfuzz/properties/saved_cases.h>
#include <opfuzz/properties/stopwatch.h>
#include <opfuzz/properties/task_pool.h>

#include <fstream>
#include <random>

namespace opfuzz {

namespace fs = std::filesystem;

TargetCampaign::TargetCampaign(const Target& target, Shard shard, Worker& worker,
                               WorkerProcess& fuzzer, const RunOptions& options)
    : target_(target),
      worker_(worker),
      fuzzer_(fuzzer),
      options_(options),
      triage_(target, worker, options),
      inputs_(options.corpus / ".fuzz" /
              fmt::format("{}-{}-{:08x}", target.op->name, target.type_label(),
                          stable_hash(target.kernel) & UINT32_MAX)),
      seeds_(Choices::mix(options.seed) + static_cast<uint64_t>(shard.index)) {
  if (options.cases) most_cases_ = (*options.cases - 1) / shard.count + 1;
}

void TargetCampaign::begin() {
  std::error_code error;
  const fs::path folder = options_.saved_cases.value_or(options_.corpus) / target_.op->name;
  if (is_directory(folder, error)) {
    tally_ = run_saved_cases(load_cases(folder, errors_), triage_, true);
    if (options_.cases) most_cases_ += std::min(tally_.cases, INT64_MAX - most_cases_);
  }
  // A campaign that resumes must not make the same mutations again.
  if (is_directory(inputs_, error)) seeds_ = Choices(seeds_.bits() + std::random_device()());
  fs::create_directories(inputs_, error);
  if (!error) {
    std::ofstream(inputs_.parent_path() / ".gitignore") << "*\n";
    return;
  }
  errors_.push_back(fmt::format("cannot keep the campaign's progress in {}: {}",
                                inputs_.parent_path().string(), error.message()));
  inputs_.clear();
}

bool TargetCampaign::is_finished() {
  // A budget of cases alone would let a kernel that always hangs take days.
  return is_broken_ || tally_.cases >= most_cases_ ||
         (options_.cases && !options_.seconds && triage_.gives_up());
}

void TargetCampaign::take_turn(double seconds) {
  // Short slices keep the progress fresh, and let a run stop when it is asked to.
  constexpr double kSliceSeconds = 0.2;
  constexpr double kShortestSeconds = 0.01;
  const Stopwatch stopwatch;
  worker_.restart();
  fuzzer_.restart();
  try {
    if (!std::exchange(has_begun_, true)) begin();
    do {
      run_slice(std::min(kSliceSeconds, std::max(seconds - stopwatch.seconds(), kShortestSeconds)));
    } while (stopwatch.seconds() < seconds && !is_finished() && !options_.is_stopped() &&
             !(has_just_failed_ && triage_.has_seen_enough()));
  } catch (const Error& error) {
    errors_.emplace_back(error.what());
    is_broken_ = true;
  }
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
  shared = tally_;
  SearchResult result =
      fuzzer_.fuzz(triage_.current(),
                   {.elements = options_.elements, .end = most_cases_, .seconds = seconds}, flags_);
  seconds_ += stopwatch.seconds();
  const int64_t new_cases = shared.cases - tally_.cases;
  tally_ = shared;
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
  CaseGenerator generator(triage_.current(), options_.elements);
  const auto earlier = [&](int steps) -> std::optional<Case> {
    const auto input = fuzzer_.recent_inputs().back(steps);
    if (!input) return std::nullopt;
    Choices choices(*input);
    return generator.generate(choices);
  };
  Sighting seen{{*earlier(0), std::move(result.execution)}, std::move(*result.failure)};
  seen.failure.call = std::min(seen.failure.call, seen.evidence.c.calls.size() - 1);
  const bool has_new_numerics =
      triage_.add_generated(seen, {"libFuzzer", tally_.cases, seconds_}, earlier);
  if (!fuzzer_.is_running()) forget_input(*fuzzer_.recent_inputs().back());
  if (has_new_numerics) fuzzer_.restart();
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
  Report report{.errors = errors_};
  if (!has_begun_) return report;
  TargetSummary& summary = report.targets.emplace_back(empty_summary(target_));
  summary.tally = tally_;
  summary.seconds = seconds_;
  summary.is_search = !is_broken_;
  if (triage_.current().numerics != target_.numerics) summary.fitted = triage_.current().numerics;
  triage_.finish(report);
  return report;
}

}  // namespace opfuzz
