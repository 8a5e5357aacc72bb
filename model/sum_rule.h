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
class SumRule {
 public:
  /// Dividing a mean: converting the count, taking its reciprocal, and multiplying.
  static constexpr double kRoundingsOfMean = 3;

  /// Takes the relative error of one rounding in each type.
  constexpr SumRule(Step step, double accumulate, double compute, bool is_directed = false)
      : per_term_(accumulate),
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
    return adding + (per_mean_ + per_product_) + adding * per_product_;
  }

  /// Without the products of two errors, and so never above `error`.
  template <class V>
  [[gnu::always_inline]] constexpr V first_order(V terms) const {
    return terms * per_term_ + (per_mean_ + per_product_);
  }

 private:
  double per_term_;
  double per_product_;
  double per_mean_;
  bool is_directed_;
};

}  // namespace opfuzz
