#pragma once

#include "oracles/judge.h"

namespace opfuzz::oracle {

/// Judges each item of the batch by the operator's check.
class PropertyJudge : public Judge {
 public:
  using Judge::Judge;

  CallJudgement judge_call(std::span<const Elements> outputs) override;
  Judgement judge(size_t output, const Elements& actual, size_t most_rejected) override;
  MeasuredError measure(std::span<const Elements> outputs) override;
  bool is_bounded(size_t output, int64_t position) override;
  std::vector<Source> sources(size_t output, int64_t position, size_t most) const override;
  bool admits_error() const override { return inspect({}).has_undefined_item; }
  double closeness(size_t /*output*/, const Elements& /*actual*/) const override { return 0; }

  /// Outputs beyond the end of the list, and before `first`, are not at hand.
  InspectionResult inspect(std::span<const Elements> outputs, size_t first = 0) const;

 private:
  int64_t items() const;
  /// The item of the batch that an element of an output belongs to.
  int64_t item_of(size_t output, int64_t position) const;
};

}  // namespace opfuzz::oracle
