#pragma once

#include <opfuzz/model/target.h>

#include "execution/execution.h"

namespace opfuzz {

/// What is unusual about a case. In a shrunk case, that is what the failure needs.
class Traits {
 public:
  Traits() = default;
  /// What the kernel's declaration forces on every case is not unusual.
  Traits(const Target& target, const Case& c);
  /// From a report, which keeps `rare()`.
  Traits(uint64_t rare, const Case& c)
      : rare_(rare), elements_(c.input_elements()), largest_(c.largest_operand()) {}

  uint64_t rare() const { return rare_; }

  /// Whether this has every rare trait of `other`, and `other` has some.
  bool covers(const Traits& other) const { return other.rare_ != 0 && (other.rare_ & ~rare_) == 0; }
  bool is_ordinary() const { return rare_ == 0; }
  bool adds_to(const Traits& other) const { return (rare_ & ~other.rare_) != 0; }
  /// Without the further calls and runs that confirming a failure may have added to its case.
  Traits as_first_seen() const;

  /// Whether this shrunk case needs just what `known` does, at about its size. It is stricter than
  /// `same_cause`, since a mistake here would hide a bug.
  bool is_like(const Traits& known) const;
  /// Equal for cases that a shrinker would probably take to the same place.
  uint64_t shape_class() const;
  uint64_t value_class() const;
  /// The value class of the inputs at one position of an element-wise call.
  static uint64_t value_class_at(const Call& call, int64_t position);

  /// Whether two shrunk failures look like one bug.
  friend bool same_cause(const Traits& a, FailureKind a_kind, const Traits& b, FailureKind b_kind);

 private:
  uint64_t rare_ = 0;  ///< Strides, aliasing, specials, modes and the like.
  int64_t elements_ = 0;
  int64_t largest_ = 0;  ///< Of the operands.
};

}  // namespace opfuzz
