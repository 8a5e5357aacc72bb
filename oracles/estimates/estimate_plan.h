#pragma once

// The part of an estimate that follows from the formula and the profile alone.

#include "oracles/estimates/estimate_sums.h"

namespace opfuzz::oracle {

/// How a node's estimates are computed.
enum class Method : uint8_t {
  passed_on,  ///< They are its first operand's.
  direct,
  /// By the interval's own rule, which never gives a wider result for a narrower operand.
  by_intervals,
};

struct EstimatePlan : Spread {
  Method method = Method::direct;
};

class EstimatePlanner {
 public:
  EstimatePlanner(const FlatNode& node, const Role& role, const Arithmetic& arithmetic,
                  std::span<const EstimatePlan> plans)
      : node_(node), role_(role), arithmetic_(arithmetic), plans_(plans) {}

  EstimatePlan plan() const {
    const Spread& a = operand(0);
    const Spread& b = operand(1);
    const Spread& c = operand(2);
    if (node_.is_integer() && traits_of(node_.step).typing == Typing::promotes)
      return node_.step == Step::input || node_.step == Step::constant ? EstimatePlan{}
                                                                       : by_intervals();
    switch (node_.step) {
      case Step::input:
      case Step::term_summary: return {};
      case Step::constant: return {constant()};
      case OPFUZZ_MOVEMENT_STEPS: return {node_.operands[1] < 0 ? a : either(a, b)};
      case Step::negate: return {{a.share, a.has_radius}};
      case Step::abs: return {{a.share, a.has_radius, true}};
      case Step::add:
      case Step::subtract: return {{rounding(), !a.is_exact() || !b.is_exact()}};
      case Step::multiply: return {rounded(times(a, b))};
      case Step::square: return {rounded({compound(a.share, a.share), a.has_radius, true})};
      case Step::product: return {rounded(times(times(a, b), times(c, {one_rounding()})))};
      case Step::reciprocal:
      case Step::function: return function(a);
      case Step::select: return a.is_exact() ? EstimatePlan{chosen(b, c)} : by_intervals();
      case Step::allow: return allowance(a);
      case Step::declared:
      case Step::stored_as:
        if (!arithmetic_.exact && (node_.step == Step::stored_as ||
                                   arithmetic_.declared_accuracy(node_.recorded->name))) {
          return by_intervals();
        }
        [[fallthrough]];
      case Step::any_of:
      case Step::limit:
      case Step::skippable:
      case Step::unless_overflow: return {a, Method::passed_on};
      case Step::mean:
        if (!arithmetic_.is_running_mean(node_.step)) return {{one_rounding(), !arithmetic_.exact}};
        // Its error does not depend on which of the terms are zero.
        if (!a.has_radius && a.share > 0 && a.is_positive)
          return {{SumError(node_, arithmetic_, a.share).total_share(), false, true}};
        [[fallthrough]];
      case Step::sum:
      case Step::contract: return {{.has_radius = !arithmetic_.exact}};
      case Step::round:
      case Step::minimum:
      case Step::maximum: return arithmetic_.exact ? EstimatePlan{} : by_intervals();
      case Step::unspecified:
      case Step::floor:
      case Step::trunc:
      case Step::quotient:
      case Step::shift:
      case Step::pow:
      case Step::atan2:
      case Step::remainder:
      case Step::less:
      case Step::wrap:
      case Step::to_integer:
      case Step::to_float:
      case Step::to_real:
      case Step::row_max:
      case Step::row_min:
      case Step::argmax:
      case Step::cumsum: break;
    }
    return by_intervals();
  }

  /// Whether a function's result takes a radius from its argument's error. Tanh and erf change by
  /// less than their argument does, and so does e^x wherever it matters to a sum.
  static bool passes_error(Function function, const Spread& argument) {
    if (function == Function::tanh || function == Function::erf) return false;
    const bool keeps_share = is_power(function) || function == Function::exp;
    return keeps_share ? argument.has_radius : !argument.is_exact();
  }

 private:
  /// A power of x turns a relative error into a relative one.
  static bool is_power(Function function) {
    return function == Function::div || function == Function::sqrt || function == Function::rsqrt;
  }

  /// Whether estimates have a rule for what its argument's error does to the function.
  static bool follows_error(Function function) {
    using enum Function;
    constexpr std::array kFollowed{div, sqrt, rsqrt, exp, expm1, log, log1p, tanh, erf};
    return std::ranges::count(kFollowed, function) > 0;
  }

  const Spread& operand(size_t slot) const {
    static constexpr Spread kNone;
    return node_.operands[slot] < 0 ? kNone
                                    : static_cast<const Spread&>(plans_[node_.operands[slot]]);
  }

  double one_rounding() const { return arithmetic_.exact ? 0 : arithmetic_.compute.relative; }
  /// The last step is left for the store to round.
  double rounding() const { return role_.is_last || node_.keeps_exact ? 0 : one_rounding(); }

  Spread rounded(Spread x) const {
    x.share = compound(x.share, rounding());
    return x;
  }

  static Spread times(const Spread& a, const Spread& b) {
    return {compound(a.share, b.share), a.has_radius || b.has_radius};
  }

  static Spread either(const Spread& a, const Spread& b) {
    if (a.is_scale_free || b.is_scale_free) return times(a, b);
    return {std::min(a.share, b.share), a.has_radius || b.has_radius};
  }

  static Spread chosen(const Spread& a, const Spread& b) {
    const bool are_alike = a.share == b.share || a.is_scale_free || b.is_scale_free;
    return are_alike && !a.has_radius && !b.has_radius ? either(a, b) : Spread{.has_radius = true};
  }

  EstimatePlan by_intervals() const {
    return {{.has_radius = !arithmetic_.exact}, Method::by_intervals};
  }

  Spread constant() const {
    const auto number = static_cast<double>(node_.recorded->number);
    if (number == 0 || !std::isfinite(number)) return {.is_scale_free = true};
    return {nearest(number, arithmetic_.compute.format) == number ? 0 : rounding()};
  }

  EstimatePlan allowance(Spread x) const {
    if (arithmetic_.exact) return {x, Method::passed_on};
    const Allowance& allowed = node_.recorded->allowance;
    const auto [error, slack] =
        allowed_error<double>(allowed, arithmetic_.accuracy(allowed.function), arithmetic_.compute);
    if (node_.operands[1] >= 0)
      return slack == 0 && operand(1).is_exact() ? EstimatePlan{{x.share, true, x.is_positive}}
                                                 : by_intervals();
    x.share = compound(x.share, error.relative);
    return slack == 0 ? EstimatePlan{x, Method::passed_on} : by_intervals();
  }

  EstimatePlan function(const Spread& x) const {
    if (arithmetic_.exact) return {};
    const Function function = node_.function;
    const Accuracy accuracy = arithmetic_.accuracy(function);

    if (accuracy.abs != 0 || accuracy.ulp_per_x != 0 || accuracy.domain != Accuracy::kEverywhere ||
        (!follows_error(function) && !x.is_exact()))
      return by_intervals();
    double share = rounding();
    // A `shifted_exp` has no error at some points.
    if (accuracy.ulp != 0 && !(node_.keeps_exact && function == Function::exp)) {
      // The last step is measured in true ULP, which can be half the relative bound.
      share = ulp_error(arithmetic_.compute, accuracy.ulp).relative / (role_.is_last ? 2 : 1);
    }
    double inherited = 0;
    if (is_power(function) && !x.has_radius)
      inherited = sure_change(x.share) / (function == Function::div ? 1 : 2);
    const bool is_exp = function == Function::exp;
    return {{compound(inherited, share), passes_error(function, x), is_exp}};
  }

  const FlatNode& node_;
  const Role& role_;
  const Arithmetic& arithmetic_;
  std::span<const EstimatePlan> plans_;
};

}  // namespace opfuzz::oracle
