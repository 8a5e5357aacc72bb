#include "zoo/baselines.h"

#include <opfuzz/oracles/oracle.h>
#include <rapidcheck.h>

#include <cmath>
#include <random>

#include "zoo/long_cases.h"
#include "zoo/plain_cases.h"

namespace zoo {
namespace {

/// The defaults of torch.testing.assert_close.
Tolerance tolerance_for(DType dtype) {
  switch (dtype) {
    case DType::f32: return {1e-5, 1.3e-6};
    case DType::f16: return {1e-5, 1e-3};
    case DType::bf16: return {1e-5, 1.6e-2};
    default: return {};
  }
}

bool is_close(const Elements& actual, const Elements& expected) {
  const auto [atol, rtol] = tolerance_for(actual.dtype());
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (actual.bits(i) == expected.bits(i)) continue;
    const long double a = actual.value(i);
    const long double b = expected.value(i);
    const bool is_near = std::isfinite(b) && std::fabs(a - b) <= atol + rtol * std::fabs(b);
    if (!is_near && !(std::isnan(a) && std::isnan(b))) return false;
  }
  return true;
}

class Comparison {
 public:
  explicit Comparison(const Subject& subject)
      : faulty(subject.target(subject.fault.name)),
        correct_(subject.target(subject.fault.kernel)),
        worker_(subject.host.new_worker()),
        start_(processor_seconds(*worker_)) {}

  /// Keeps the case if it fails.
  bool fails(const Case& c) {
    worker_->execute(correct_, c, {0}, expected_);
    worker_->execute(faulty, c, {0}, actual_);
    if (!actual_.failure &&
        std::ranges::equal(actual_.outputs.at(0), expected_.outputs.at(0), is_close))
      return false;
    attempt.failing = c;
    attempt.is_crash = actual_.failure && actual_.failure->kind == FailureKind::crash;
    return true;
  }

  /// Returns whether one of the cases that `next` gives has failed.
  bool search(int64_t cases, const std::function<Case()>& next) {
    for (bool has_failed = false; !has_failed && attempt.cases < cases; ++attempt.cases)
      has_failed = fails(next());
    attempt.find_seconds = seconds();
    return attempt.failing.has_value();
  }

  double seconds() { return processor_seconds(*worker_) - start_; }

  const Target& faulty;
  Attempt attempt;

 private:
  const Target& correct_;
  std::unique_ptr<Worker> worker_;
  double start_;
  Execution expected_;
  Execution actual_;
};

}  // namespace

Attempt run_usual_test(const Subject& subject, int64_t cases) {
  std::mt19937_64 engine(subject.seed);
  std::normal_distribution<float> normal;
  const Randomness random{
      [&](int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(engine); },
      [&](size_t count) {
        std::vector<float> values(count);
        for (float& value : values) value = normal(engine);
        return values;
      }};
  Comparison comparison(subject);
  comparison.search(cases, [&] { return plain_case(comparison.faulty, random); });
  return comparison.attempt;
}

Attempt run_plain_rapidcheck(const Subject& subject, int64_t cases) {
  // Shapes shrink first. Left alone, it would then spend minutes on the values.
  constexpr int kMostShrinks = 100;
  const Randomness random{
      [](int64_t low, int64_t high) { return *rc::gen::inRange(low, high + 1); },
      [](size_t count) {
        return *rc::gen::container<std::vector<float>>(count, rc::gen::arbitrary<float>());
      }};
  Comparison comparison(subject);
  const auto generator = rc::gen::exec([&]() -> std::optional<Case> {
    try {
      return plain_case(comparison.faulty, random);
    } catch (const InvalidCase&) {
      return std::nullopt;
    }
  });
  rc::Random seeds(subject.seed);
  std::optional<rc::Shrinkable<std::optional<Case>>> last;
  const bool has_failed = comparison.search(cases, [&] {
    // As in rc::check, a discarded case makes the next one larger.
    for (auto size = static_cast<int>(comparison.attempt.cases * rc::kNominalSize / cases);;
         size += 5) {
      last = generator(seeds.split(), size);
      if (std::optional<Case> c = last->value()) return *c;
    }
  });
  if (!has_failed) return comparison.attempt;
  auto shrinks = last->shrinks();
  for (int tried = 0; tried < kMostShrinks; ++tried) {
    const auto smaller = shrinks.next();
    if (!smaller) break;
    if (const std::optional<Case> c = smaller->value(); c && comparison.fails(*c))
      shrinks = smaller->shrinks();
  }
  comparison.attempt.shrink_seconds = comparison.seconds() - comparison.attempt.find_seconds;
  return comparison.attempt;
}

const std::optional<LongRowTest::Sample>& LongRowTest::sample_for(const Target& target) {
  const auto [entry, is_new] = samples_.try_emplace({target.op->name, target.dtype});
  if (!is_new) return entry->second;
  if (const std::optional<Case> c = long_case(target, seed_))
    entry->second = Sample{*c, Oracle(*target.op, c->calls[0], target.numerics).expected(0)};
  return entry->second;
}

std::optional<bool> LongRowTest::finds(const Subject& subject) {
  const Target& correct = subject.target(subject.fault.kernel);
  const std::optional<Sample>& sample = sample_for(correct);
  if (!sample) return std::nullopt;
  const std::unique_ptr<Worker> worker = subject.host.new_worker();
  Execution sound;
  Execution faulty;
  worker->execute(correct, sample->c, {0}, sound);
  worker->execute(subject.target(subject.fault.name), sample->c, {0}, faulty);
  if (faulty.failure) return true;
  const Elements& own = sound.outputs.at(0).at(0);
  return !is_close(faulty.outputs.at(0).at(0),
                   is_close(own, sample->reference) ? sample->reference : own);
}

}  // namespace zoo
