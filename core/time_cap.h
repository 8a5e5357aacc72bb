#pragma once

#include <limits>

#include "core/stopwatch.h"

namespace opfuzz {

/// A limit on the time of a job whose budget is otherwise counted in work. A fast kernel stays well
/// inside it, so that its runs repeat exactly.
class TimeCap {
 public:
  void restart(double seconds = std::numeric_limits<double>::infinity()) {
    stopwatch_ = {};
    seconds_ = seconds;
    has_applied_ = false;
  }
  double seconds() const { return seconds_; }

  /// Whether this share of the time has gone. Ask only where the answer cuts work short.
  bool is_reached(double share = 1) {
    const bool is_late = stopwatch_.seconds() >= share * seconds_;
    has_applied_ |= is_late;
    return is_late;
  }
  bool has_applied() const { return has_applied_; }

 private:
  Stopwatch stopwatch_;
  double seconds_ = std::numeric_limits<double>::infinity();
  bool has_applied_ = false;
};

}  // namespace opfuzz
