#include "properties/diagnosis/symptoms.h"

#include <opfuzz/oracles/oracle.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

constexpr int64_t kSamplesPerCall = 6;
constexpr int64_t kEnoughSamples = 12;

template <class Sample>
double median_of(std::vector<Sample> samples, double Sample::* member) {
  if (samples.empty()) return 0;
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle, {}, member);
  return (*middle).*member;
}

}  // namespace

void Symptoms::add(const Target& target, const Case& c, const Execution& execution,
                   bool has_failed) {
  for (size_t call = 0; call < execution.outputs.size(); ++call) {
    const Elements& actual = execution.outputs[call][0];
    Oracle oracle(*target.op, c.calls[call], target.numerics);
    const auto take = [&](int64_t position, std::vector<Sample>& samples) {
      const Acceptance range = oracle.acceptance(0, position);
      const long double value = actual.value(position);
      const long double error = (value - range.reference) / range.reference;
      if (!std::isfinite(static_cast<double>(error))) return;
      const long double beyond = std::max({range.low - value, value - range.high, 0.0L});
      samples.push_back({static_cast<double>(range.reference), static_cast<double>(error),
                         static_cast<double>(beyond / std::fabs(range.reference))});
    };
    ulp_ = 2 * format_of(actual.dtype()).unit_roundoff();
    min_normal_ = is_float(actual.dtype()) ? format_of(actual.dtype()).min_normal : 0;
    if (oracle.is_checked()) {
      // There is no reference, so each result is a sample that is either right or wholly wrong.
      const InspectionResult result = oracle.inspect(execution.outputs[call]);
      const auto items = std::ssize(result.bounded);
      const int64_t taken = std::min(items, kSamplesPerCall);
      for (int64_t i = 0; i < taken; ++i) {
        const double error = i * items < result.failed_items * taken ? 1 : 0;
        evenly_spread_.push_back({1, error, error});
      }
      continue;
    }
    const int64_t count = std::min(actual.size(), kSamplesPerCall);
    for (int64_t i = 1; i <= count; ++i) take(i * actual.size() / count - 1, evenly_spread_);
    if (!has_failed) continue;
    for (const int64_t position : oracle.judge(0, actual, kSamplesPerCall).rejected)
      take(position, rejected_);
  }
}

bool Symptoms::is_imprecise() const {
  // A wide output shows a narrow type in nearly every element. A narrow one hides most of it.
  constexpr double kManyUlps = 256;
  const bool is_narrow = ulp_ > 2 * format_of(DType::f32).unit_roundoff();
  const int64_t coarse = std::ranges::count_if(evenly_spread_, [&](const Sample& sample) {
    // A subnormal result shows a function's absolute error just as well.
    if (std::fabs(sample.reference) < min_normal_) return false;
    return is_narrow ? sample.excess > 0 : std::fabs(sample.error) > kManyUlps * ulp_;
  });
  return coarse >= 2 && coarse * (is_narrow ? 32 : 3) >= std::ssize(evenly_spread_);
}

bool Symptoms::is_often_slightly_off() const {
  return is_imprecise() && median_of(rejected_, &Sample::excess) < 0x1p-6;
}

bool Symptoms::has_wrong_factor() const {
  // Below these, the errors of a biased function look alike. Above, results are lost outright.
  const double error = median_of(rejected_, &Sample::error);
  if (std::fabs(error) <= std::max(ulp_, 0x1p-14) || std::fabs(error) > 0.25) return false;
  int64_t alike = 0;
  double least = HUGE_VAL;
  double most = 0;
  for (const Sample& sample : rejected_) {
    if (std::fabs(sample.error - error) > ulp_ / 2 + std::fabs(error) / 8) continue;
    ++alike;
    least = std::min(least, std::fabs(sample.reference));
    most = std::max(most, std::fabs(sample.reference));
  }
  // One result, many times over, would have one error whatever its cause.
  return alike >= kEnoughSamples && 5 * alike >= 4 * std::ssize(rejected_) && most > 2 * least;
}

bool Symptoms::leans() const {
  int64_t inexact = 0;
  int64_t outward = 0;
  int64_t upward = 0;
  for (const Sample& sample : evenly_spread_) {
    if (sample.error == 0) continue;
    ++inexact;
    outward += sample.error > 0 ? 1 : -1;
    upward += (sample.error > 0) == (sample.reference > 0) ? 1 : -1;
  }
  return inexact >= kEnoughSamples &&
         10 * std::max(std::abs(outward), std::abs(upward)) >= 9 * inexact;
}

bool Symptoms::is_accurate() const {
  const int64_t close = std::ranges::count_if(
      evenly_spread_, [&](const Sample& sample) { return std::fabs(sample.error) <= 1.5 * ulp_; });
  return close >= kEnoughSamples && 4 * close >= 3 * std::ssize(evenly_spread_);
}

double Symptoms::rejected_share() const {
  const auto rejected =
      std::ranges::count_if(evenly_spread_, [](const Sample& sample) { return sample.excess > 0; });
  return static_cast<double>(rejected) /
         static_cast<double>(std::max<size_t>(evenly_spread_.size(), 1));
}

double Symptoms::typical_excess() const { return median_of(evenly_spread_, &Sample::excess); }

}  // namespace opfuzz
