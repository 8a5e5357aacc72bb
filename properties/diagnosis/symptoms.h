#pragma once

#include <opfuzz/model/target.h>

#include "execution/execution.h"

namespace opfuzz {

/// What a kernel's errors look like on ordinary values. An interval says only what arithmetic
/// could do at worst, and so admits many bugs. These say whether it is what the kernel does.
class Symptoms {
 public:
  /// Samples the first output of each call. `has_failed` asks for rejected elements too.
  void add(const Target& target, const Case& c, const Execution& execution, bool has_failed);

  bool has_rejections() const { return !rejected_.empty(); }
  /// Whether errors are as frequent as a narrow type makes them. An unstable algorithm errs only
  /// on the few rows that are hard for it.
  bool is_imprecise() const;
  /// Whether that is so, and the rejected results are near misses, as no overflow leaves them.
  bool is_often_slightly_off() const;
  /// Whether the rejected results are all off by one factor, as no rounding leaves them.
  bool has_wrong_factor() const;
  /// Whether nearly all errors point one way: up, down or toward zero.
  bool leans() const;
  /// Whether most results are within a ULP or so.
  bool is_accurate() const;
  /// Of the results that were sampled evenly.
  double rejected_share() const;
  /// The median distance from a result to its interval, relative to the reference.
  double typical_excess() const;

 private:
  struct Sample {
    double reference;
    double error;   ///< Relative, and positive away from zero.
    double excess;  ///< Likewise, beyond the interval, and never negative.
  };

  std::vector<Sample> evenly_spread_;
  std::vector<Sample> rejected_;
  double min_normal_ = 0;  ///< Of the output's type.
  double ulp_ = 0;         ///< Of the output's type, relatively and at most.
};

}  // namespace opfuzz
