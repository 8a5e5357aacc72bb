#pragma once

#include "oracles/judge.h"

namespace opfuzz::oracle {

/// Judges each element by the interval of its formula, or of a plain reference and its tolerance.
class IntervalJudge : public Judge {
 public:
  explicit IntervalJudge(const JudgedCall& judged);
  IntervalJudge(const IntervalJudge&) = delete;
  IntervalJudge& operator=(const IntervalJudge&) = delete;
  ~IntervalJudge() override;

  CallJudgement judge_call(std::span<const Elements> outputs) override;
  Judgement judge(size_t output, const Elements& actual, size_t most_rejected) override;
  MeasuredError measure(std::span<const Elements> outputs) override;
  bool is_bounded(size_t output, int64_t position) override;
  std::vector<Source> sources(size_t output, int64_t position, size_t most) const override;
  bool admits_error() const override { return false; }
  double closeness(size_t output, const Elements& actual) const override;

  Acceptance acceptance(size_t output, int64_t position);
  long double reference(size_t output, int64_t position);
  /// Drops what it has worked out, before the call changes.
  void forget();

 private:
  class Verdict;
  Verdict& verdict(size_t output);

  std::unique_ptr<Verdict> verdict_;
};

}  // namespace opfuzz::oracle
