#pragma once

#include <opfuzz/core/operator.h>
#include <opfuzz/properties/execution/execution.h>

namespace opfuzz {

/// What is unusual about a case. In a shrunk case, that is what the failure needs.
class Traits {
 public:
  Traits() = default;
  Traits(const Operator& op, const Case& c);

  /// Whether this has every rare trait of `other`, and `other` has some.
  bool covers(const Traits& other) const { return other.rare_ != 0 && (other.rare_ & ~rare_) == 0; }
  bool is_ordinary() const { return rare_ == 0; }
  bool adds_to(const Traits& other) const { return (rare_ & ~other.rare_) != 0; }

  /// Whether two shrunk failures look like one bug.
  friend bool same_cause(const Traits& a, FailureKind a_kind, const Traits& b, FailureKind b_kind);

 private:
  uint64_t rare_ = 0;  ///< Strides, aliasing, specials, modes and the like.
  int64_t elements_ = 0;
  int64_t largest_ = 0;  ///< Of the operands.
};

}  // namespace opfuzz
