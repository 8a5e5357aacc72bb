#pragma once

#include "oracles/estimates/estimate_plan.h"
#include "oracles/intervals/interval_domain.h"

namespace opfuzz::oracle {

/// What each step of a formula does to estimates.
template <class V>
class EstimateDomain {
 public:
  using Number = Scalar<V>;
  using Lanes = Block<Number>;
  using Estimates = oracle::Estimates<V>;
  static constexpr size_t kLanes = 2;
  static constexpr int64_t kBlock = IntervalDomain<V>::kBlock;
  static constexpr int64_t kChunkSpan = 8 * kBlock;
  static constexpr bool kSplitsRows = false;

  EstimateDomain(const FlatFormula& formula, const Arithmetic& arithmetic, Workspace& workspace)
      : formula_(formula),
        arithmetic_(arithmetic),
        workspace_(workspace),
        intervals_(formula, arithmetic, workspace),
        plans_(workspace.make<EstimatePlan>(formula.nodes.size())),
        is_faithful_(!arithmetic.exact &&
                     arithmetic.compute.format.contains(format_of(DType::f32)) &&
                     arithmetic.accumulate.format.contains(format_of(DType::f32))) {
    if (formula.graph->later_inputs.empty()) return;
    // A backward pass multiplies up to eight factors, in arrangements that the estimates leave out.
    watched_.max = std::sqrt(std::sqrt(watched_.max));
  }

  /// Whether each middle is the reference. The middle of an interval need not be.
  bool gives_references() const {
    return std::ranges::none_of(plans_, [](const EstimatePlan& plan) {
      return plan.method == Method::by_intervals && plan.has_radius;
    });
  }

  const Spread& spread(int id) const { return plans_[id]; }
  /// Whether nothing that the estimates leave out can have widened an interval so far.
  bool is_faithful() const { return is_faithful_; }
  /// About how many times wider the intervals are even then.
  double understatement() const { return understatement_; }

  bool is_point(int id, const Role& role, bool /*operands_are*/) {
    const FlatNode& node = formula_.nodes[id];
    EstimatePlan& plan = plans_[id] = EstimatePlanner(node, role, arithmetic_, plans_).plan();
    if (plan.method == Method::by_intervals) {
      bool are_exact = true;
      for_each_operand(node, [&](size_t, int operand) { are_exact &= plans_[operand].is_exact(); });
      if (are_exact && intervals_.is_point(id, role, true)) plan.has_radius = false;
    }
    is_faithful_ &= node.step != Step::unspecified;
    return !plan.has_radius;
  }

  bool passes_on(int id) const { return plans_[id].method == Method::passed_on; }

  void load(const FlatNode& node, const Role& /*role*/, const std::byte* from, int64_t count,
            const Lanes& to) {
    decode_all(node.dtype, from, count, to.lanes[0]);
    watch(to, count);
  }

  static void fill_fixed(const FlatNode& node, const Role& /*role*/, int64_t count,
                         const Lanes& to) {
    const auto number = node.is_integer()
                            ? static_cast<Number>(std::midpoint(node.range.lo, node.range.hi))
                            : static_cast<Number>(node.recorded->number);
    fill_lane(to.lanes[0], count, [=](int64_t) { return splat<V>(number); });
    if (to.lanes[1] != nullptr) fill_lane(to.lanes[1], count, [](int64_t) { return V{}; });
  }

  static void copy(const Lanes& from, int64_t count, const Lanes& to) {
    if (from.lanes[0] != to.lanes[0]) std::copy_n(from.lanes[0], count, to.lanes[0]);
    if (to.lanes[1] == nullptr || to.lanes[1] == from.lanes[1]) return;
    from.lanes[1] == nullptr ? std::fill_n(to.lanes[1], count, 0)
                             : std::copy_n(from.lanes[1], count, to.lanes[1]);
  }

  void apply(int id, const Role& role, const std::array<Lanes, 3>& operands, int64_t count,
             const Lanes& to) {
    const FlatNode& node = formula_.nodes[id];
    if (plans_[id].method == Method::by_intervals) {
      std::array<Lanes, 3> sets;
      for (size_t slot = 0; slot < sets.size() && node.operands[slot] >= 0; ++slot)
        sets[slot] = as_intervals(node.operands[slot], operands[slot], count, slot);
      return through_intervals(count, to, [&](const Lanes& results) {
        intervals_.apply(id, role, sets, count, results);
      });
    }
    const auto operand = [&](size_t slot) {
      return Estimates(operands[slot], plans_[node.operands[slot]]);
    };
    const Estimates a = operand(0);
    const auto set = [&](const auto& middle, const auto& radius) {
      fill_lane(to.lanes[0], count, middle);
      if (to.lanes[1] != nullptr) fill_lane(to.lanes[1], count, radius);
    };
    const auto own_radius = [=](int64_t i) { return a.radius(i); };
    switch (node.step) {
      case Step::negate: return set([=](int64_t i) { return -a.middle(i); }, own_radius);
      case Step::abs:
        return set([=](int64_t i) { return magnitude(a.middle(i)); },
                   [=](int64_t i) { return lesser(magnitude(a.middle(i)), a.radius(i)); });
      case Step::add:
      case Step::subtract: {
        const Estimates b = operand(1);
        const Number sign = node.step == Step::add ? 1 : -1;
        return set([=](int64_t i) { return a.middle(i) + sign * b.middle(i); },
                   [=](int64_t i) { return a.reach(i) + b.reach(i); });
      }
      case Step::multiply: return multiply(a, operand(1), count, to);
      case Step::product: {
        Lanes pair = scratch(0);
        if (a.radii == nullptr && operands[1].lanes[1] == nullptr) pair.lanes[1] = nullptr;
        multiply(a, operand(1), count, pair);
        return multiply({pair, {}}, operand(2), count, to);
      }
      case Step::square:
        return set([=](int64_t i) { return a.middle(i) * a.middle(i); },
                   [=](int64_t i) {
                     const V size = magnitude(a.middle(i));
                     const V inward = lesser(size, a.radius(i));
                     return inward * (2 * size - inward);
                   });
      case Step::select: {
        const Estimates b = operand(1);
        const Estimates c = operand(2);
        return set([=](int64_t i) { return a.middle(i) == 0 ? c.middle(i) : b.middle(i); },
                   [=](int64_t i) { return a.middle(i) == 0 ? c.reach(i) : b.reach(i); });
      }
      case Step::reciprocal:
      case Step::function: return apply_function(node, a, count, to);
      case Step::allow: return repeat_allowance(node, a, operand(1), count, to);
      // These three come here only as references, which have no radius. NaN wins.
      case Step::round:
        return fill_lane(to.lanes[0], count,
                         [=](int64_t i) { return nearest_multiple(a.middle(i), splat<V>(1)); });
      case Step::minimum:
        return fill_lane(to.lanes[0], count, [=, b = operand(1)](int64_t i) {
          return a.middle(i) < b.middle(i) || is_nan(a.middle(i)) ? a.middle(i) : b.middle(i);
        });
      case Step::maximum:
        return fill_lane(to.lanes[0], count, [=, b = operand(1)](int64_t i) {
          return a.middle(i) > b.middle(i) || is_nan(a.middle(i)) ? a.middle(i) : b.middle(i);
        });
      // The planner has these done by intervals, or passed on.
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
      case Step::any_of:
      case Step::declared:
      case Step::stored_as:
      case Step::limit:
      case Step::skippable:
      case Step::unless_overflow:
      case OPFUZZ_SOURCE_STEPS:
      case OPFUZZ_MOVEMENT_STEPS:
      case OPFUZZ_REDUCTION_STEPS: misplaced_step();
    }
  }

  template <class Source>
  void reduce(int id, const Role& role, Source& source, int64_t start, int64_t count,
              const Lanes& to) {
    const FlatNode& node = formula_.nodes[id];
    const Spread& terms = plans_[node.operands[0]];
    if (plans_[id].method == Method::by_intervals) {
      IntervalSource<Source> sets{*this, source};
      const Lanes results = scratch(4);
      const Lanes padded{{results.lanes[0], to.lanes[1] == nullptr ? nullptr : results.lanes[1]}};
      through_intervals(count, padded, [&](const Lanes& extremes) {
        intervals_.reduce_extremes(node, sets, start, count, extremes);
      });
      return copy(padded, count, to);
    }
    if (node.step == Step::contract) {
      contract(id, source, start, count, to);
    } else if (to.lanes[1] == nullptr) {
      add_rows<EstimatedTotals<V, true, false>>(node, source, start, count, to);
    } else if (terms.has_radius) {
      add_rows<EstimatedTotals<V, false, true>>(node, source, start, count, to);
    } else {
      add_rows<EstimatedTotals<V, false, false>>(node, source, start, count, to);
    }
    if (!role.is_last) watch(to, count);
  }

 private:
  template <class Source>
  struct IntervalSource {
    EstimateDomain& domain;
    Source& source;

    Lanes read(int id, int64_t start, int64_t count) {
      return domain.as_intervals(id, source.read(id, start, count), count, 0);
    }
  };

  void watch(const Lanes& block, int64_t count) {
    is_faithful_ = is_faithful_ && are_moderate(block.lanes[0], count, watched_);
  }

  static void multiply(Estimates a, Estimates b, int64_t count, const Lanes& to) {
    fill_lane(to.lanes[0], count, [=](int64_t i) { return a.middle(i) * b.middle(i); });
    if (to.lanes[1] == nullptr) return;
    if (a.radii == nullptr) std::swap(a, b);
    const auto from_a = [=](int64_t i) { return a.radius(i) * magnitude(b.middle(i)); };
    if (b.radii == nullptr) return fill_lane(to.lanes[1], count, from_a);
    fill_lane(to.lanes[1], count, [=](int64_t i) {
      return from_a(i) + greater(magnitude(a.middle(i)) - a.radius(i), V{}) * b.radius(i);
    });
  }

  void repeat_allowance(const FlatNode& node, const Estimates& x, const Estimates& times,
                        int64_t count, const Lanes& to) const {
    const Allowance& allowance = node.recorded->allowance;
    const Number each =
        allowed_share(allowance, arithmetic_.accuracy(allowance.function), arithmetic_.compute);
    fill_lane(to.lanes[1], count, [=](int64_t i) {
      const V own = x.radii == nullptr ? V{} : x.radius(i);
      return own + greater(magnitude(x.middle(i)) - own, V{}) *
                       lesser(times.middle(i) * each, splat<V>(1));
    });
    fill_lane(to.lanes[0], count, [=](int64_t i) { return x.middle(i); });
  }

  void apply_function(const FlatNode& node, const Estimates& x, int64_t count, const Lanes& to) {
    const Function function = node.function;
    evaluate(function, x.middles, count, to.lanes[0]);
    if (node.keeps_exact && function == Function::exp) {
      // A little early, so that this is zero wherever the interval is.
      fill_lane(to.lanes[0], count,
                [=, least = static_cast<Number>(1 - arithmetic_.exp_cutoff())](int64_t i) {
                  return x.middle(i) < least ? V{} : oracle::load<V>(to.lanes[0] + i);
                });
    }
    if (argument_limit<Number>(function) < kInfinity<V>) watch(to, count);
    if (to.lanes[1] == nullptr) return;
    const auto set = [&, results = to.lanes[0]](const auto& rule) {
      fill_lane(to.lanes[1], count, [=](int64_t i) {
        return rule(x.middle(i), x.reach(i), oracle::load<V>(results + i));
      });
    };
    switch (function) {
      case Function::div:
        return set(
            [](V, V reach, V y) { return magnitude(y) * sure_change(reach * magnitude(y)); });
      case Function::exp:
      case Function::expm1:
        return set([shift = function == Function::exp ? 0.0 : 1.0](V at, V reach, V y) {
          // Where the argument is clamped, its error no longer moves the result.
          if constexpr (!kIsVector<V>) reach = magnitude(at) + 1 < kExpLimit<Number> ? reach : 0;
          return (y + shift) * sure_change(reach);
        });
      case Function::log:
      case Function::log1p:
        return set([shift = function == Function::log ? 0.0 : 1.0](V at, V reach, V) {
          return sure_change(reach / magnitude(at + shift));
        });
      case Function::sqrt:
      case Function::rsqrt:
        return set([](V at, V reach, V y) {
          return magnitude(y) / 2 * sure_change(reach / magnitude(at));
        });
      // The planner gives these no radius, or has them done by intervals.
      case Function::sin:
      case Function::cos:
      case Function::tanh:
      case Function::erf:
      case Function::tan:
      case Function::asin:
      case Function::acos:
      case Function::atan:
      case Function::sinh:
      case Function::cosh:
      case Function::asinh:
      case Function::acosh:
      case Function::atanh:
      case Function::log2:
      case Function::log10:
      case Function::exp2:
      case Function::erfc:
      case Function::atan2:
      case Function::pow: misplaced_step();
    }
  }

  template <class Totals, class Source>
  void add_rows(const FlatNode& node, Source& source, int64_t start, int64_t count,
                const Lanes& to) {
    const SumError error(node, arithmetic_, plans_[node.operands[0]].share);
    const Number per_term = 1 / static_cast<Number>(node.length);
    const Number factor = node.step == Step::mean ? per_term : 1;
    reduce_rows<V, Totals>(
        node.length, count, kBlock, terms_of(node, source, start),
        [=](const Totals& totals, int64_t row, int64_t rows) {
          const V size = to.lanes[1] == nullptr ? totals.sum : totals.size;
          store_some(to.lanes[0] + row, totals.sum * factor, rows);
          const V additions =
              error.may_be_exact(totals.sum, size) ? V{} : error.rule.additions(totals.count);
          store_some(to.lanes[Lanes::kScaleLane] + row,
                     node.counts_terms ? additions : size * (per_term * factor), rows);
          if (to.lanes[1] == nullptr) return;
          store_some(to.lanes[1] + row,
                     error.radius(totals.sum, size, totals.count, totals.radius) * factor, rows);
        });
  }

  template <class Source>
  void contract(int id, Source& source, int64_t start, int64_t count, const Lanes& to) {
    const FlatNode& node = formula_.nodes[id];
    if (contractions_.empty())
      contractions_ = workspace_.make<std::optional<EstimatedContraction<V>>>(plans_.size());
    std::optional<EstimatedContraction<V>>& contraction = contractions_[id];
    if (!contraction) {
      contraction.emplace(node, rows_at_once(node, kBlock), workspace_);
      understatement_ *= contraction->understatement();
    }
    const SumError error(node, arithmetic_,
                         compound(plans_[node.operands[0]].share, plans_[node.operands[1]].share));
    for_each_tile(node, start, count, [&](const Tile& tile, int64_t done) {
      contraction->run(source, tile.row, tile.rows, error, to + done);
    });
  }

  /// `step` gives intervals. Of one that is endless, the member nearest to zero is kept.
  template <class Rule>
  void through_intervals(int64_t count, const Lanes& to, const Rule& step) {
    if (to.lanes[1] == nullptr && !arithmetic_.exact) return step(to);
    const Lanes sets = scratch(3);
    step(sets);
    V lost{};
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const Interval<V> x = interval_at<V>(sets, i);
      const V radius = (x.hi - x.lo) / 2;
      const auto is_finite = radius < kInfinity<V>;
      const V member = greater(lesser(V{}, x.hi), x.lo);
      store(to.lanes[0] + i, radius > 0 && is_finite ? x.lo + radius : member);
      if (to.lanes[1] != nullptr)
        store(to.lanes[1] + i, is_finite ? radius * kSureShareOfRadius : V{});
      lost += first_lanes(x.nan + flag<V>(radius == kInfinity<V>), count - i, V{});
    }
    is_faithful_ &= !any_lane(lost != 0);
  }

  Lanes as_intervals(int id, const Lanes& block, int64_t count, size_t slot) {
    if (plans_[id].is_exact()) return block;
    const Estimates estimates(block, plans_[id]);
    const Lanes sets = scratch(slot);
    for (int64_t i = 0; i < count; i += kWidth<V>) put_interval(sets, i, estimates.interval(i));
    return sets;
  }

  Lanes scratch(size_t slot) {
    return {{scratch_[slot][0].data(), scratch_[slot][1].data(), scratch_[slot][2].data()}};
  }

  const FlatFormula& formula_;
  const Arithmetic& arithmetic_;
  Workspace& workspace_;
  IntervalDomain<V> intervals_;
  std::span<EstimatePlan> plans_;
  std::span<std::optional<EstimatedContraction<V>>> contractions_;
  bool is_faithful_;
  Format watched_ = arithmetic_.compute.format;  ///< In which a product of two values must fit.
  double understatement_ = 1;
  alignas(64) std::array<std::array<std::array<Number, kBlock + kPadding>, 3>, 5> scratch_;
};

}  // namespace opfuzz::oracle
