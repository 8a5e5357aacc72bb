#pragma once

#include <opfuzz/oracles/oracle.h>

#include "execution/execution.h"

namespace opfuzz {

struct Outcome {
  std::optional<Failure> failure;
  /// Set if a call was not made. The case is then no pass, though the calls before it are judged.
  std::optional<Refusal> refusal;
  int64_t elements = 0;
  int64_t bounded = 0;
  MeasuredError error{};  ///< Only for a case that `judges_accuracy`.
};

/// Runs cases and judges what they did.
class Checker {
 public:
  explicit Checker(Executor& executor) : executor_(executor) {}

  /// Makes all of the case's runs, up to the first failure. For `recorded`, see Oracle::reset.
  Outcome check(const Target& target, const Case& c, const Formula* recorded = nullptr);
  /// Judges outputs that are already there, under any numerics.
  Outcome judge(const Operator& op, const Numerics& numerics, const Case& c,
                const Execution& execution, const Formula* recorded = nullptr);

  /// See Oracle::closeness. For the last call of the case that has just passed, which must still be
  /// there.
  double closeness() const;

  /// Of the last run.
  const Execution& execution() const { return execution_; }

  /// Is called before each run is judged, and may throw to end a long series of them.
  std::function<void()> checkpoint;

 private:
  /// Whether the failing element holds the other poison in the next run. One byte often equals its
  /// poison by chance.
  bool follows_poison(const Target& target, const Case& c, int64_t run, const Failure& failure);

  Executor& executor_;
  Execution execution_;
  Oracle oracle_;
  bool is_flaw_of_element_ = true;  ///< In the last case that failed.
};

}  // namespace opfuzz
