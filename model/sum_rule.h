#pragma once

#include <opfuzz/model/step.h>

namespace opfuzz {

/// The most that a sum, a mean or a contraction loses to rounding, in any order, as a share of the
/// sum of its terms' magnitudes. Underflow and overflow are counted apart.
///
/// To nearest, n terms whose magnitudes add up to T lose at most (n - 1) u T. By induction, let the
/// last addition join parts of n1 and n2 terms, with totals T1 >= T2. It has to lose no more than
/// u (n2 T1 + n1 T2):
///  - If T2 <= u T1, it loses at most the smaller part, since the larger one is a candidate result.
///    That is T2 + (n2 - 1) u T2 <= n2 u T1.
///  - Otherwise u T1 < T2, and it loses u (T1 + (n1 - 1) u T1 + T2 + (n2 - 1) u T2), which is less.
/// The rule charges n u, so that the first term may be converted to the accumulator's type.
///
/// Rounding up or down can lose more than the smaller part, so there the errors compound:
/// (1 + u)^n - 1 <= n u + (n u)^2, while n u is at most 1.
///
/// If no term goes through more than d additions, each is scaled by at most (1 + u)^d, which gives
/// that same bound with d in place of n.
class SumRule {
 public:
  /// Dividing a mean: converting the count, taking its reciprocal, and multiplying.
  static constexpr double kRoundingsOfMean = 3;
  static constexpr double kAnyDepth = 0x1p62;

  /// Takes the relative error of one rounding in each type. `Step::mean` is for a running mean.
  constexpr SumRule(Step step, double accumulate, double compute, bool is_directed = false,
                    double depth = kAnyDepth)
      : per_term_(accumulate),
        depth_(depth),
        at_depth_(depth * accumulate),
        per_product_(step == Step::contract ? compute : 0),
        per_mean_(step == Step::mean
                      ? kRoundingsOfMean * (accumulate > compute ? accumulate : compute)
                      : 0),
        is_directed_(is_directed) {}

  /// An upper bound. `V` is a number or a vector of them.
  template <class V>
  [[gnu::always_inline]] constexpr V error(V terms) const {
    V adding = terms * per_term_;
    if (is_directed_) adding += adding * adding;
    adding = capped(adding, at_depth_ + at_depth_ * at_depth_);
    return adding + (per_mean_ + per_product_) + adding * per_product_;
  }

  /// The most additions that one of so many terms goes through.
  template <class V>
  [[gnu::always_inline]] constexpr V additions(V terms) const {
    return capped(terms, depth_);
  }

  /// Without the products of two errors, and so never above `error`.
  template <class V>
  [[gnu::always_inline]] constexpr V first_order(V terms) const {
    return capped(terms * per_term_, at_depth_) + (per_mean_ + per_product_);
  }

 private:
  template <class V>
  [[gnu::always_inline]] static constexpr V capped(V value, double most) {
    const V cap = most - V{};
    return value > cap ? cap : value;
  }

  double per_term_;
  double depth_;
  double at_depth_;
  double per_product_;
  double per_mean_;
  bool is_directed_;
};

}  // namespace opfuzz
