#pragma once

#include <opfuzz/oracles/oracle.h>

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// What the judges of one Oracle are looking at.
struct JudgedCall {
  const Operator* op = nullptr;
  const Numerics* numerics = nullptr;
  const Formula* formula = nullptr;
  FlatFormula flat;
};

/// One way to tell right outputs from wrong ones. Oracle describes each of the functions.
class Judge {
 public:
  explicit Judge(const JudgedCall& judged) : judged_(judged) {}
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  virtual ~Judge() = default;

  virtual CallJudgement judge_call(std::span<const Elements> outputs) = 0;
  virtual Judgement judge(size_t output, const Elements& actual, size_t most_rejected) = 0;
  virtual MeasuredError measure(std::span<const Elements> outputs) = 0;
  virtual bool admits_error() const = 0;
  virtual bool is_bounded(size_t output, int64_t position) = 0;
  virtual double closeness(size_t output, const Elements& actual) const = 0;
  virtual std::vector<Source> sources(size_t output, int64_t position, size_t most) const = 0;

 protected:
  const JudgedCall& judged_;
};

}  // namespace opfuzz::oracle
