#pragma once

// From a failure that a search has seen to the smallest case that shows it again.

#include <utility>

#include "properties/diagnosis/diagnosis.h"
#include "properties/workers/worker.h"

namespace opfuzz {

/// A failure that has been seen, with its case and the kernel's outputs.
struct Observation {
  Evidence evidence;
  Failure failure;
  std::vector<std::string> remarks;
};

/// A wrong value and an unwritten one count as one kind, since a shrink often turns one into the
/// other.
constexpr bool is_same_kind(FailureKind a, FailureKind b) {
  return a == b || (is_wrong_value(a) && is_wrong_value(b));
}

/// Gives the nth last case that ran before a failure, if it is known.
using EarlierCases = std::function<std::optional<Case>(int n)>;

/// Confirms and shrinks failures on one worker, within the time that a cap allows.
class Reducer {
 public:
  /// A test of a smaller failure that is of the same kind as the one being shrunk.
  using Condition = std::function<bool(const Observation&)>;

  /// While this lives, a call is taken to hang as soon as it has lasted far longer than is usual.
  class ShortTimeout {
   public:
    ShortTimeout(Worker& worker, double usual_seconds);
    ShortTimeout(const ShortTimeout&) = delete;
    ShortTimeout& operator=(const ShortTimeout&) = delete;
    ~ShortTimeout() { worker_.timeout_seconds = full_seconds_; }

   private:
    Worker& worker_;
    double full_seconds_;
  };

  Reducer(Worker& worker, Checker& checker, TimeCap& time)
      : worker_(worker), checker_(checker), time_(time) {}

  std::optional<Observation> run(const Target& target, const Case& c);
  std::optional<Observation> run_afresh(const Target& target, const Case& c);

  /// Shows the failure again in a fresh worker: as it is, by repeating it, or after the cases
  /// that went before it.
  std::optional<Observation> confirm(const Target& target, const Observation& seen,
                                     const EarlierCases& earlier);

  /// Goes only through failures that meet `must_hold`. The result has failed in a fresh worker, or
  /// is `start`.
  Observation shrink(const Target& target, const Observation& start, const Condition& must_hold);
  /// A quick shrink, which ends as soon as the failure meets `is_enough`, and confirms nothing.
  Observation shrink_until(const Target& target, const Observation& start,
                           const Condition& is_enough);

  /// Shrinks a failure that needs a long axis, and keeps it from sliding into a known bug that
  /// shows at `known`'s size. Nothing if the failure may be that bug, or depends on its values.
  std::optional<Observation> shrink_apart(const Target& target, const Observation& start,
                                          const Case& known);

  /// Whether each crash has cost a good part of a second, or more.
  bool are_crashes_slow() const { return are_crashes_slow_; }

  /// The last step of a shrink that an exception has ended. It is given only once.
  std::optional<Observation> take_smallest() { return std::exchange(smallest_, std::nullopt); }

 private:
  struct Rules {
    Condition must_hold{};
    Condition is_enough{};
    bool is_afresh = false;  ///< Each attempt gets a new worker.
  };

  Observation with_enough_runs(const Target& target, Observation observation);
  Observation minimise(const Target& target, const Observation& start, const Rules& rules);
  bool needs_length(const Target& target, const Observation& observation, int64_t least);

  Worker& worker_;
  Checker& checker_;
  TimeCap& time_;
  bool are_crashes_slow_ = false;
  std::optional<Observation> smallest_;
};

}  // namespace opfuzz
