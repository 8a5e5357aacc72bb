#pragma once

#include <opfuzz/oracles/estimate.h>
#include <opfuzz/oracles/interval_domain.h>

namespace opfuzz::oracle {

/// What each step of a formula does to estimates. Steps that have no cheap rule go through the
/// interval's own, which never gives a wider result for a narrower operand.
class EstimateDomain {
 public:
  using V = Doubles;
  using Number = double;
  using Lanes = Block<double>;
  static constexpr size_t kLanes = 2;
  static constexpr int64_t kBlock = IntervalDomain<V>::kBlock;
  static constexpr int64_t kMatrixRows = 1;

  EstimateDomain(const Formula& formula, const Arithmetic& arithmetic, Workspace& workspace)
      : formula_(formula), arithmetic_(arithmetic), intervals_(formula, arithmetic, workspace) {}

  /// Whether estimating first saves time. Other formulas are cheap as intervals, or are not
  /// made of blocks.
  static bool pays_for(const Formula& formula) {
    return formula.find({Step::function, Step::reciprocal}) != nullptr &&
           formula.find({Step::contract, Step::cumsum, Step::argmax, Step::pow}) == nullptr;
  }

  OPFUZZ_INLINE static Estimate at(const Lanes& block, int64_t i) {
    return {oracle::load<V>(block.lanes[0] + i),
            block.lanes[1] == nullptr ? V{} : oracle::load<V>(block.lanes[1] + i)};
  }

  bool is_point(const Node& node, const Role& role, bool operands_are) const {
    if (arithmetic_.exact || node.step == Step::input) return true;
    return changes_nothing(node) ? operands_are : intervals_.is_point(node, role, operands_are);
  }

  void load(const Node& node, const Role& /*role*/, const std::byte* from, int64_t count,
            const Lanes& to) const {
    decode_all(node.dtype, from, count, to.lanes[0]);
    const Rounding& compute = arithmetic_.compute;
    const double flush_below = std::max(arithmetic_.flush_below(node.dtype), compute.flush_below);
    const bool may_change = flush_below > 0 || arithmetic_.numerics.infinity_unspecified ||
                            !compute.format.contains(format_of(node.dtype));
    if (!may_change || arithmetic_.exact) return;
    each(count, to, [=, max = compute.format.max](int64_t i) {
      return only_in_range(at(to, i), flush_below, max);
    });
  }

  void fill_fixed(const Node& node, const Role& role, int64_t count, const Lanes& to) {
    intervals_.fill_fixed(node, role, 1, scratch(0));
    each(count, to,
         [value = as_estimate(interval_at<V>(scratch(0), 0))](int64_t) { return value; });
  }

  static void copy(const Lanes& from, int64_t count, const Lanes& to) {
    if (from.lanes[0] != to.lanes[0]) std::copy_n(from.lanes[0], count, to.lanes[0]);
    if (to.lanes[1] == nullptr) return;
    from.lanes[1] == nullptr ? std::fill_n(to.lanes[1], count, 0)
                             : std::copy_n(from.lanes[1], count, to.lanes[1]);
  }

  void apply(const Node& node, const Role& role, const std::array<Lanes, 3>& operands,
             int64_t count, const Lanes& to) {
    if (changes_nothing(node)) return copy(operands[0], count, to);
    if (!apply_cheaply(node, role, operands, count, to))
      apply_to_intervals(node, role, operands, count, to);
  }

  template <class Source>
  void reduce(int id, const Role& role, Source& source, int64_t start, int64_t count,
              const Lanes& to) {
    IntervalSource<Source> terms{*this, source};
    Lanes results = scratch(3);
    results.lanes[Lanes::kScaleLane] = to.lanes[Lanes::kScaleLane];
    intervals_.reduce(id, role, terms, start, count, results);
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const Estimate result = as_estimate(interval_at<V>(results, i));
      store_some(to.lanes[0] + i, result.middle, count - i);
      if (to.lanes[1] != nullptr) store_some(to.lanes[1] + i, result.radius, count - i);
    }
  }

 private:
  /// Sigmoids overflow on a good share of hostile inputs, so 1 + e^x carries on past that.
  enum class Overflow : uint8_t { gives_up, widens, is_known };

  bool is_exp(int id) const {
    return formula_.nodes[id].step == Step::function &&
           formula_.nodes[id].function == Function::exp;
  }

  template <class Source>
  struct IntervalSource {
    EstimateDomain& domain;
    Source& source;

    Lanes read(int id, int64_t start, int64_t count) {
      return domain.as_intervals(source.read(id, start, count), count, 0);
    }
    [[noreturn]] Lanes kept(int /*id*/, int64_t /*start*/, int64_t /*count*/) {
      throw opfuzz::Error("this reduction cannot be estimated");
    }
  };

  template <class Rule>
  [[gnu::flatten, gnu::noinline]] static void each(int64_t count, const Lanes to, const Rule rule) {
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const Estimate result = rule(i);
      store(to.lanes[0] + i, result.middle);
      if (to.lanes[1] != nullptr) store(to.lanes[1] + i, result.radius);
    }
  }

  /// Adds an error, which for a mere rounding the last step leaves to the store.
  template <class Rule>
  void each_with(const Error<V>& error, bool errs, const Role& role, int64_t count, const Lanes& to,
                 const Rule& rule, Overflow overflow = Overflow::gives_up) const {
    const bool is_interior = !role.is_last && !arithmetic_.exact;
    const Rounding& compute = arithmetic_.compute;
    if (!is_interior && (!errs || arithmetic_.exact)) return each(count, to, rule);
    if (is_interior && overflow != Overflow::gives_up) {
      return each(
          count, to, [=, flush_below = compute.flush_below, max = compute.format.max](int64_t i) {
            const Estimate x = only_in_range(with_error(rule(i), error), flush_below, kHuge<V>);
            return overflow == Overflow::widens ? past_overflow(x, max) : x;
          });
    }
    each(count, to,
         [=, flush_below = is_interior ? compute.flush_below : 0,
          max = is_interior ? compute.format.max : kInfinity<V>](int64_t i) {
           return only_in_range(with_error(rule(i), error), flush_below, max);
         });
  }

  bool changes_nothing(const Node& node) const {
    return node.step == Step::limit ||
           (node.step == Step::declared && !arithmetic_.declared_accuracy(node.name));
  }

  bool apply_cheaply(const Node& node, const Role& role, const std::array<Lanes, 3>& operands,
                     int64_t count, const Lanes& to) const {
    const auto a = [block = operands[0]](int64_t i) { return at(block, i); };
    const auto b = [block = operands[1]](int64_t i) { return at(block, i); };
    const auto exactly = [&](const auto& rule) {
      each(count, to, rule);
      return true;
    };
    const bool adds_to_exp = node.step == Step::add &&
                             formula_.nodes[node.operands[0]].step == Step::constant &&
                             is_exp(node.operands[1]);
    const auto rounding = [&](const auto& rule) {
      each_with(rounding_error<V>(arithmetic_.compute), false, role, count, to, rule,
                adds_to_exp ? Overflow::is_known : Overflow::gives_up);
      return true;
    };
    if (node.keeps_exact) return false;
    switch (node.step) {
      case Step::negate:
        return exactly([=](int64_t i) { return Estimate{-a(i).middle, a(i).radius}; });
      case Step::add:
        return rounding([=](int64_t i) {
          return Estimate{a(i).middle + b(i).middle, a(i).radius + b(i).radius};
        });
      case Step::subtract:
        return rounding([=](int64_t i) {
          return Estimate{a(i).middle - b(i).middle, a(i).radius + b(i).radius};
        });
      case Step::multiply: return rounding([=](int64_t i) { return multiply(a(i), b(i)); });
      case Step::product:
        return !arithmetic_.exact &&
               rounding([=, third = operands[2], compute = arithmetic_.compute](int64_t i) {
                 return product(a(i), b(i), at(third, i), compute);
               });
      case Step::square: return rounding([=](int64_t i) { return square(a(i)); });
      case Step::reciprocal:
        return !arithmetic_.declared_accuracy("div") &&
               rounding([=](int64_t i) { return reciprocal(a(i)); });
      case Step::any_of:
        return !arithmetic_.exact && exactly([=](int64_t i) { return either(a(i), b(i)); });
      case Step::function: return apply_function(node.function, role, operands[0], count, to);
      case Step::allow: {
        const auto [error, slack] = allowed_error<V>(node.allowance, arithmetic_);
        if (first_lane(slack) != 0) return false;
        each_with(error, true, role, count, to, a);
        return true;
      }
      default: return false;
    }
  }

  bool apply_function(Function function, const Role& role, const Lanes& x, int64_t count,
                      const Lanes& to) const {
    const Accuracy accuracy = arithmetic_.accuracy(function);
    // These change, relatively, by no more than their argument does, so its radius can be left out.
    const bool is_flat = function == Function::tanh || function == Function::erf;
    const bool has_rule = x.lanes[1] == nullptr || function == Function::exp || is_flat;
    if (!has_rule || accuracy.abs != 0 || accuracy.ulp_per_x != 0) return false;
    const bool rounds_correctly = accuracy.ulp == 0;
    Error<V> error = rounds_correctly ? rounding_error<V>(arithmetic_.compute)
                                      : ulp_error(arithmetic_.compute, splat<V>(accuracy.ulp));
    // The last step is measured in true ULP, which can be half the relative bound.
    if (role.is_last) error = {error.relative / 2, V{}, V{}};
    evaluate(function, x.lanes[0], count, to.lanes[0]);
    each_with(
        error, !rounds_correctly, role, count, to,
        [=](int64_t i) {
          const V value = oracle::load<V>(to.lanes[0] + i);
          const Estimate argument = at(x, i);
          if (function != Function::exp)
            return only_if(argument.radius <= magnitude(argument.middle) / 64, {value, V{}});
          const V reach = lesser(splat<V>(1), argument.radius);
          return Estimate{value, value * reach * (1 - reach / 2)};
        },
        function == Function::exp ? Overflow::widens : Overflow::gives_up);
    return true;
  }

  void apply_to_intervals(const Node& node, const Role& role, const std::array<Lanes, 3>& operands,
                          int64_t count, const Lanes& to) {
    std::array<Lanes, 3> sets;
    for (size_t slot = 0; slot < sets.size() && operands[slot].lanes[0] != nullptr; ++slot) {
      sets[slot] = as_intervals(operands[slot], count, slot);
    }
    const Lanes results = scratch(3);
    intervals_.apply(node, role, sets, count, results);
    each(count, to, [=](int64_t i) {
      // NaN here means unknown, which a comparison or a choice must not turn into an answer.
      V unknown{};
      for (const Lanes& operand : operands) {
        if (operand.lanes[0] != nullptr)
          unknown += magnitude(at(operand, i).middle) + at(operand, i).radius;
      }
      return only_if(!is_nan(unknown), as_estimate(interval_at<V>(results, i)));
    });
  }

  Lanes as_intervals(const Lanes& estimates, int64_t count, size_t slot) {
    if (estimates.lanes[1] == nullptr) return estimates;
    const Lanes sets = scratch(slot);
    for (int64_t i = 0; i < count; i += kWidth<V>)
      put_interval(sets, i, as_interval(at(estimates, i)));
    return sets;
  }

  Lanes scratch(size_t slot) {
    return {{scratch_[slot][0].data(), scratch_[slot][1].data(), scratch_[slot][2].data()}};
  }

  const Formula& formula_;
  const Arithmetic& arithmetic_;
  IntervalDomain<V> intervals_;
  alignas(64) std::array<std::array<std::array<double, kBlock + kPadding>, 3>, 4> scratch_;
};

}  // namespace opfuzz::oracle
