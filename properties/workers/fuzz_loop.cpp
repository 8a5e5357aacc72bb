#include "properties/workers/fuzz_loop.h"

#include <unistd.h>

#include "core/stopwatch.h"

namespace opfuzz {
namespace {

constexpr int64_t kCostlyWork = 15'000;

SearchRequest next_request() {
  Message message;
  if (!message.receive(kSocketDescriptor)) _exit(0);
  Request kind{};
  std::string kernel;
  std::string types;
  SearchRequest request;
  message.read(kind, kernel, types, request);
  return request;
}

}  // namespace

void serve_fuzzing(FuzzEngine engine, std::vector<std::string> flags, const Target& target,
                   SearchRequest request, Worker& worker, RecentInputs& recent) {
  if (engine.run == nullptr) {
    throw Error(
        "fuzzing needs libFuzzer, which was not found at build time. Install Clang 15 or later "
        "and its runtime (on Debian: apt install clang-19 libclang-rt-19-dev), and build again");
  }
  CaseGenerator generator(target, request.elements);
  Checker checker(worker);
  Tally& tally = worker.progress().tally;
  Stopwatch stopwatch;
  engine.run(std::move(flags), [&](std::span<const uint8_t> input, FuzzSignals& signals) {
    SearchResult result;
    bool is_cheap = false;
    try {
      Choices choices(recent.add(input));
      const Case& c = generator.generate(choices);
      Tally::SizeClass& size = tally.count(c);
      Outcome outcome = checker.check(target, c, generator.formula());
      const Coverage classes = classify(*target.op, c, generator.drawn_values());
      tally.record(size, c, outcome, classes);
      tally.record_rows(generator.drawn_values().row_length, c, outcome);
      // A costly case is kept only for the kernel's own coverage.
      is_cheap = generator.work() < kCostlyWork || request.elements.min > 1;
      const bool is_new_ground = is_cheap && !outcome.refusal && !outcome.failure;
      signal_case(is_new_ground ? classes : Coverage{}, is_new_ground ? checker.closeness() : 0, 0,
                  signals);
      result.failure = std::move(outcome.failure);
    } catch (const Error& error) {
      Message::of(Reply::error, std::string(error.what())).send(kSocketDescriptor);
      _exit(0);
    }
    if (result.failure) result.execution = checker.execution();
    if (result.failure || tally.cases >= request.end || has_proved_skipped(tally) ||
        stopwatch.seconds() >= request.seconds) {
      Message::of(Reply::done, result).send(kSocketDescriptor);
      request = next_request();
      stopwatch = {};
    }
    if (result.failure) return FuzzEngine::Trial::failed;
    return is_cheap ? FuzzEngine::Trial::cheap : FuzzEngine::Trial::costly;
  });
  _exit(0);
}

}  // namespace opfuzz
