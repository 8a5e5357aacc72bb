#pragma once

#include "core/bulk.h"
#include "oracles/intervals/conversions.h"
#include "oracles/intervals/interval_contraction.h"
#include "oracles/intervals/interval_functions.h"
#include "oracles/intervals/sequential_error.h"

namespace opfuzz::oracle {

/// Every result that a correct kernel could give: what each step of a formula does to intervals.
template <class V>
class IntervalDomain {
 public:
  using Number = Scalar<V>;
  using Lanes = Block<Number>;
  using Set = Interval<V>;
  static constexpr size_t kLanes = 3;
  static constexpr int64_t kBlock = kIsVector<V> ? 512 : 32;
  static constexpr int64_t kChunkSpan = kBlock;
  /// Whether it can compute a part of a contraction's row.
  static constexpr bool kSplitsRows = true;

  IntervalDomain(const FlatFormula& formula, const Arithmetic& arithmetic, Workspace& workspace)
      : formula_(formula), arithmetic_(arithmetic), workspace_(workspace) {}

  static bool passes_on(int /*id*/) { return false; }

  bool is_point(int id, const Role& role, bool operands_are) const {
    const FlatNode& node = formula_.nodes[id];
    switch (node.step) {
      case Step::input: return !is_converted(node, role) && !changes_on_load(node.dtype);
      case Step::constant: {
        if (node.is_integer() || is_small_whole(node.recorded->number)) return true;
        const Interval<Number> value = constant<Number>(node, role);
        return value.lo == value.hi;
      }
      case OPFUZZ_MOVEMENT_STEPS:
      case Step::negate:
      case Step::abs:
      case Step::quotient:
      case Step::shift:
      case Step::wrap:
      case Step::floor:
      case Step::round:
      case Step::trunc:
      case Step::minimum:
      case Step::maximum:
      case Step::remainder:
      case Step::less:
      case Step::select:
      case Step::row_max:
      case Step::row_min: return operands_are;
      case Step::argmax: return operands_are && !arithmetic_.numerics.nan_unspecified;
      case Step::add:
      case Step::subtract:
        if (adds_outward()) return false;
        [[fallthrough]];
      case Step::multiply: return operands_are && role.is_last && arithmetic_.last_step_margin == 0;
      case Step::unspecified:
      case Step::term_summary:
      case Step::product:
      case Step::square:
      case Step::reciprocal:
      case Step::function:
      case Step::atan2:
      case Step::pow:
      case Step::to_integer:
      case Step::to_float:
      case Step::to_real:
      case OPFUZZ_WIDENING_STEPS:
      case Step::sum:
      case Step::mean:
      case Step::cumsum:
      case Step::contract: break;
    }
    return false;
  }

  void load(const FlatNode& node, const Role& role, const std::byte* from, int64_t count,
            const Lanes& to) const {
    decode_all(node.dtype, from, count, to.lanes[0]);
    if (to.lanes[1] != nullptr) enter_arithmetic(node, role, {{to.lanes[0]}}, count, to);
  }

  void fill_fixed(const FlatNode& node, const Role& role, int64_t count, const Lanes& to) const {
    const Set any = node.is_integer() ? interval_of<V>(node.range) : anything<V>();
    const Set value = node.step == Step::constant ? constant<V>(node, role) : any;
    each(count, to, [=](int64_t) { return value; });
  }

  static void copy(const Lanes& from, int64_t count, const Lanes& to) {
    if (from.lanes[0] != to.lanes[0]) std::copy_n(from.lanes[0], count, to.lanes[0]);
    if (to.lanes[1] == nullptr || to.lanes[1] == from.lanes[1]) return;
    const bool are_points = from.lanes[1] == nullptr;
    std::copy_n(from.lanes[are_points ? 0 : 1], count, to.lanes[1]);
    are_points ? std::fill_n(to.lanes[2], count, 0)
               : std::copy_n(from.lanes[2], count, to.lanes[2]);
  }

  void apply(int id, const Role& role, const std::array<Lanes, 3>& operands, int64_t count,
             const Lanes& to) const {
    const FlatNode& node = formula_.nodes[id];
    const StepTraits traits = traits_of(node.step);
    if (arithmetic_.exact && traits.effect == Effect::widens) return copy(operands[0], count, to);
    if (node.is_integer() && traits.typing == Typing::promotes)
      return apply_to_integers(node, operands, count, to);
    const auto a = [block = operands[0]](int64_t i) { return interval_at<V>(block, i); };
    const auto b = [block = operands[1]](int64_t i) { return interval_at<V>(block, i); };
    const auto c = [block = operands[2]](int64_t i) { return interval_at<V>(block, i); };
    const auto exactly = [&](const auto& step) { each(count, to, step); };
    const auto rounding = [&](const auto& step) { each_rounded(node, role, count, to, step); };
    const auto to_whole = [&](const auto& rule) {
      exactly([=](int64_t i) { return map_ends(a(i), [&](V x) { return rule(x, splat<V>(1)); }); });
    };
    const auto plus = [outward = adds_outward()](Set x, Set y) {
      return !kIsVector<V> && outward ? add_outward(x, y) : add(x, y);
    };
    const bool gives_points = to.lanes[1] == nullptr;
    switch (node.step) {
      case Step::negate: return exactly([=](int64_t i) { return negate(a(i)); });
      case Step::abs: return exactly([=](int64_t i) { return absolute(a(i)); });
      case Step::floor: return to_whole([](V x, V one) { return multiple_below(x, one); });
      case Step::round: return to_whole([](V x, V one) { return nearest_multiple(x, one); });
      case Step::trunc: return to_whole([](V x, V) { return truncated(x); });
      case Step::minimum:
        return exactly([=, below = ties_below(node, to)](int64_t i) {
          return negate(flushing_maximum(negate(a(i)), negate(b(i)), below));
        });
      case Step::maximum:
        return exactly([=, below = ties_below(node, to)](int64_t i) {
          return flushing_maximum(a(i), b(i), below);
        });
      case Step::less: return exactly([=](int64_t i) { return less(a(i), b(i)); });
      case Step::select: return exactly([=](int64_t i) { return select(a(i), b(i), c(i)); });
      case Step::add:
        if (gives_points) return exactly([=](int64_t i) { return point(a(i).lo + b(i).lo); });
        return rounding([=](int64_t i) { return plus(a(i), b(i)); });
      case Step::subtract:
        if (gives_points) return exactly([=](int64_t i) { return point(a(i).lo - b(i).lo); });
        return rounding([=](int64_t i) { return plus(a(i), negate(b(i))); });
      case Step::multiply:
        if (gives_points) return exactly([=](int64_t i) { return point(a(i).lo * b(i).lo); });
        return rounding([=](int64_t i) { return multiply(a(i), b(i)); });
      case Step::square: return rounding([=](int64_t i) { return square(a(i)); });
      case Step::product:
        return rounding(
            [=, compute = arithmetic_.compute, is_exact = arithmetic_.exact](int64_t i) {
              if (is_exact) return multiply(multiply(a(i), b(i)), c(i));
              const auto pair_first = [&](Set x, Set y, Set z) {
                return multiply(rounded(multiply(x, y), compute), z);
              };
              return hull(pair_first(a(i), b(i), c(i)),
                          hull(pair_first(a(i), c(i), b(i)), pair_first(b(i), c(i), a(i))));
            });
      case Step::reciprocal:
      case Step::function:
      case Step::atan2:
      case Step::pow: return apply_function(node, role, operands, count, to);
      case Step::remainder: return apply_remainder(operands, count, to);
      case Step::quotient:
      case Step::shift:
      case Step::wrap: return apply_to_integers(node, operands, count, to);
      case Step::to_integer:
        return exactly([=, type = interval_of<V>(node.range), saturates = node.saturates](
                           int64_t i) { return converted_to_integer(a(i), type, saturates); });
      case Step::to_float: return apply_cast(node, role, operands[0], count, to);
      case Step::to_real: return enter_arithmetic(node, role, operands[0], count, to);
      case Step::any_of: return exactly([=](int64_t i) { return hull(a(i), b(i)); });
      case Step::allow: return apply_allowance(node, role, operands, count, to);
      case Step::declared:
        if (const auto accuracy = arithmetic_.declared_accuracy(node.recorded->name)) {
          const Lanes& argument = operands[node.operands[1] < 0 ? 0 : 1];
          return approximate(*accuracy, false, role, argument, operands[0], count, to);
        }
        return copy(operands[0], count, to);
      case Step::stored_as:
        return exactly([=, memory = arithmetic_.rounding_to(node.dtype)](int64_t i) {
          const Set x = converted(a(i), memory);
          // A type with no infinity overflows to NaN.
          return memory.format.has_infinity
                     ? x
                     : Set{x.lo, x.hi, holds_infinity(x) ? splat<V>(1) : x.nan};
        });
      case Step::limit:
        return exactly([=, huge = huge()](int64_t i) { return with_limit(a(i), huge); });
      case Step::skippable:
        return exactly([=, huge = huge()](int64_t i) {
          return choose(is_nan(a(i).lo) || a(i).nan != 0, anything<V>(), with_limit(a(i), huge));
        });
      case Step::unless_overflow:
        return exactly([=](int64_t i) {
          return choose(b(i).lo < b(i).hi && holds_infinity(b(i)), anything<V>(), a(i));
        });
      case OPFUZZ_SOURCE_STEPS:
      case OPFUZZ_MOVEMENT_STEPS:
      case OPFUZZ_REDUCTION_STEPS: misplaced_step();
    }
  }

  template <class Source>
  void reduce(int id, const Role& role, Source& source, int64_t start, int64_t count,
              const Lanes& to) {
    const FlatNode& node = formula_.nodes[id];
    reduce_in_any_order(id, role, source, start, count, to);
    if (is_sum(node.step) && !node.is_integer() && arithmetic_.adds_in_sequence(node.length))
      widen_by_sequential_error(node, arithmetic_.accumulate, source, start, count, to);
  }

  template <class Source>
  void reduce_in_any_order(int id, const Role& role, Source& source, int64_t start, int64_t count,
                           const Lanes& to) {
    const FlatNode& node = formula_.nodes[id];
    const int64_t length = node.length;
    switch (node.step) {
      case Step::row_max:
      case Step::row_min: return reduce_extremes(node, source, start, count, to);
      case Step::contract: return contract(id, role, source, start, count, to);
      case Step::cumsum:
        return accumulate(node, role, source.kept(node.operands[0], start, count), count, to);
      case Step::argmax: {
        const Lanes rows = source.kept(node.operands[0], start * length, count * length);
        for (int64_t i = 0; i < count; ++i)
          put_interval(
              to, i,
              possible_argmax(rows + i * length, length, arithmetic_.numerics.nan_unspecified));
        return;
      }
      case Step::sum:
      case Step::mean:
        return reduce_rows<V, OfIntervals<V, Totals<V>>>(
            length, count, kBlock, terms_of(node, source, start),
            [&, rule = sum_rule(node)](const Totals<V>& totals, int64_t position, int64_t lanes) {
              const Number share = node.step == Step::mean ? static_cast<Number>(length) : 1;
              put_sum(totals, totals.largest / share, node, rule, role, to + position, lanes);
            });
      case OPFUZZ_SOURCE_STEPS:
      case OPFUZZ_MOVEMENT_STEPS:
      case OPFUZZ_ELEMENTWISE_STEPS: misplaced_step();
    }
  }

  template <class Source>
  void reduce_extremes(const FlatNode& node, Source& source, int64_t start, int64_t count,
                       const Lanes& to) const {
    if (node.is_integer() && node.length == 0) {
      for (int64_t i = 0; i < count; ++i) put_interval(to, i, interval_of<Number>(node.range));
      return;
    }
    const auto run = [&]<class Accumulator>(Accumulator) {
      reduce_rows<V, Accumulator>(node.length, count, kBlock, terms_of(node, source, start),
                                  [&](const Accumulator& extreme, int64_t row, int64_t rows) {
                                    put_interval(to, row, extreme.best(ties_below(node, to)), rows);
                                  });
    };
    const bool is_max = node.step == Step::row_max;
    if (to.lanes[1] == nullptr)
      return is_max ? run(PointExtreme<V, 1>()) : run(PointExtreme<V, -1>());
    is_max ? run(OfIntervals<V, Extreme<V, 1>>()) : run(OfIntervals<V, Extreme<V, -1>>());
  }

 private:
  template <class Rule>
  [[gnu::flatten, gnu::noinline]] static void each(int64_t count, const Lanes to, const Rule rule) {
    for (int64_t i = 0; i < count; i += kWidth<V>) put_interval(to, i, rule(i));
  }

  /// The last step is left for the store to round.
  template <class Rule>
  void each_rounded(const FlatNode& node, const Role& role, int64_t count, const Lanes& to,
                    const Rule& rule) const {
    const bool is_interior = !role.is_last && !arithmetic_.exact;
    const StepError<V> margin{splat<V>(arithmetic_.last_step_margin), V{}, V{}};
    each(count, to,
         [=, compute = arithmetic_.compute,
          keeps_exact = node.keeps_exact && arithmetic_.last_step_margin == 0](int64_t i) {
           const Set x = rule(i);
           if (is_interior) return keeps_exact ? converted(x, compute) : rounded(x, compute);
           return kIsVector<V> ? x : widened(x, margin);
         });
  }

  /// What may happen to a value of the node's `dtype` as a kernel starts to compute with it.
  void enter_arithmetic(const FlatNode& node, const Role& role, const Lanes& from, int64_t count,
                        const Lanes& to) const {
    const bool converts = is_converted(node, role);
    const bool frees_infinity = arithmetic_.numerics.infinity_unspecified;
    const Number flush_below = flush_on_load(node.dtype);
    each(count, to, [=, compute = arithmetic_.compute](int64_t i) {
      const Set given = interval_at<V>(from, i);
      const Set x = flushed(converts ? converted(given, compute) : given, flush_below);
      return frees_infinity ? choose(holds_infinity(given), anything<V>(), x) : x;
    });
  }

  /// A cast is a store and a load.
  void apply_cast(const FlatNode& node, const Role& role, const Lanes& x, int64_t count,
                  const Lanes& to) const {
    const Detours detours = arithmetic_.detours_to(node.dtype);
    const Number below = arithmetic_.flush_on_store(node.dtype);
    each(count, to, [=, &arithmetic = arithmetic_, format = format_of(node.dtype)](int64_t i) {
      return rounded_to_format(flushed(interval_at<V>(x, i), below), format, arithmetic, detours);
    });
    enter_arithmetic(node, role, to, count, to);
  }

  static void apply_to_integers(const FlatNode& node, const std::array<Lanes, 3>& operands,
                                int64_t count, const Lanes& to) {
    for (int64_t i = 0; i < count; ++i) {
      const auto operand = [&](size_t slot) -> IntegerRange {
        if (node.operands[slot] < 0) return {0, 0};
        const Interval<Number> x = interval_at<Number>(operands[slot], i);
        return {static_cast<int64_t>(x.lo), static_cast<int64_t>(x.hi)};
      };
      put_interval(to, i,
                   interval_of<Number>(step_range(node, {operand(0), operand(1), operand(2)})));
    }
  }

  /// A sum that rounds up or down is moved by a term that the oracle's own addition loses. The
  /// vector screen leaves that out, which only makes it hand more elements to the verdict.
  bool adds_outward() const {
    return !kIsVector<V> && arithmetic_.compute.directed && !arithmetic_.exact;
  }

  SumRule sum_rule(const FlatNode& node) const {
    return arithmetic_.sum_rule(node.step, node.length);
  }

  /// What an infinity may stand for. The screen and the verdict must take the same number.
  Number huge() const { return arithmetic_.needs_wide ? kHuge<V> : kHuge<double>; }

  bool is_converted(const FlatNode& node, const Role& role) const {
    return !arithmetic_.exact && !node.is_integer() &&
           !arithmetic_.compute.format.contains(format_of(node.dtype)) &&
           (!role.is_last || arithmetic_.numerics.compute);
  }

  double flush_on_load(DType dtype) const {
    if (!is_float(dtype)) return 0;
    const double below = arithmetic_.flush_on_store(dtype);
    return below > format_of(dtype).step ? below : 0;
  }

  /// Smaller magnitudes may compare as equal. A result that is a point has no such operands.
  Number ties_below(const FlatNode& node, const Lanes& result) const {
    return result.lanes[1] == nullptr || node.is_integer() ? 0 : flush_on_load(arithmetic_.output);
  }

  bool changes_on_load(DType dtype) const {
    return flush_on_load(dtype) > 0 ||
           (is_float(dtype) && arithmetic_.numerics.infinity_unspecified);
  }

  /// Most constants are such numbers, which every float type holds.
  static bool is_small_whole(long double number) {
    return number == 0 || number == 1 || number == 2 || number == -1;
  }

  template <class W>
  Interval<W> constant(const FlatNode& node, const Role& role) const {
    if (node.is_integer()) return interval_of<W>(node.range);
    const Interval<W> given = point(splat<W>(static_cast<Scalar<W>>(node.recorded->number)));
    return arithmetic_.exact || role.is_last || is_small_whole(node.recorded->number)
               ? given
               : converted(given, arithmetic_.compute);
  }

  void apply_function(const FlatNode& node, const Role& role, const std::array<Lanes, 3>& operands,
                      int64_t count, const Lanes& to) const {
    alignas(64) std::array<std::array<Number, kBlock + kPadding>, kLanes> opened;
    Lanes x = operands[0];
    if (node.is_zero_sign_open && !arithmetic_.exact) {
      x = {{opened[0].data(), opened[1].data(), opened[2].data()}};
      each(count, x,
           [given = operands[0]](int64_t i) { return with_both_zeros(interval_at<V>(given, i)); });
    }
    const Function function = node.function;
    // Doubles end before the verdict's numbers do. Beyond them the screen takes infinity or zero,
    // which rounding to nearest gives too. Other arithmetic needs a finite stand-in.
    const bool stays_finite = !kIsVector<V> || arithmetic_.exact || arithmetic_.compute.directed;
    if (node.step == Step::reciprocal) {
      each(count, to, [=](int64_t i) { return reciprocal(interval_at<V>(x, i)); });
    } else if (node.step == Step::atan2) {
      for (int64_t i = 0; i < count; ++i) {
        const Interval<Number> across = interval_at<Number>(operands[1], i);
        const bool is_open = node.is_zero_sign_open && !arithmetic_.exact;
        put_interval(
            to, i,
            angle_range(interval_at<Number>(x, i), is_open ? with_both_zeros(across) : across));
      }
    } else if (node.step == Step::pow) {
      for (int64_t i = 0; i < count; ++i) {
        const Interval<Number> base = interval_at<Number>(x, i);
        const Interval<Number> exponent = interval_at<Number>(operands[1], i);
        Interval<Number> power = power_range(base, exponent, stays_finite);
        // 1 to the power NaN is 1 only where NaN is specified.
        if (arithmetic_.numerics.nan_unspecified && !arithmetic_.exact &&
            is_nan(base.lo + exponent.lo))
          power.nan = 1;
        put_interval(to, i, power);
      }
    } else {
      const size_t upper = x.lanes[1] == nullptr ? 0 : 1;
      for (size_t lane = 0; lane <= upper; ++lane) {
        evaluate(function, x.lanes[lane], count, to.lanes[lane]);
        if (stays_finite) keep_finite<V>(function, x.lanes[lane], count, to.lanes[lane]);
      }
      each(count, to, [=](int64_t i) {
        return function_range(function, interval_at<V>(x, i), oracle::load<V>(to.lanes[0] + i),
                              oracle::load<V>(to.lanes[upper] + i));
      });
    }
    const Accuracy accuracy = arithmetic_.accuracy(function);
    const bool is_ieee_operation = function == Function::div || function == Function::sqrt;
    if (arithmetic_.exact || (accuracy == Accuracy{} && is_ieee_operation)) {
      return each_rounded(node, role, count, to, [=](int64_t i) { return interval_at<V>(to, i); });
    }
    approximate(accuracy, function == Function::div, role, x, to, count, to);
    if (node.keeps_exact && function == Function::exp) keep_easy_points(x, operands[1], count, to);
  }

  void apply_remainder(const std::array<Lanes, 3>& operands, int64_t count, const Lanes& to) const {
    const Number below = to.lanes[1] == nullptr ? 0 : arithmetic_.compute.flush_below;
    for (int64_t i = 0; i < count; ++i) {
      const Interval<Number> rest =
          remainder_range(interval_at<Number>(operands[0], i), interval_at<Number>(operands[1], i));
      put_interval(to, i, flushed(rest, below));
    }
  }

  /// See `shifted_exp`. A kernel may scale both sides before it subtracts the maximum, which leaves
  /// a remainder unless they are zero.
  void keep_easy_points(const Lanes& shifted, const Lanes& unshifted, int64_t count,
                        const Lanes& to) const {
    const bool is_one_at_zero = !arithmetic_.declared_accuracy(name_of(Function::exp));
    // A maximum that flushes is a subnormal off, which rounding to nearest loses.
    const Number near = arithmetic_.compute.directed ? 0 : 0x1p-100;
    each(count, to, [=, cutoff = static_cast<Number>(arithmetic_.exp_cutoff())](int64_t i) {
      const auto is_zero = [=](Set x) { return x.lo >= -near && x.hi <= near && x.nan == 0; };
      const Set x = interval_at<V>(shifted, i);
      const Set y = choose(x.hi < -cutoff && x.nan == 0, point(V{}), interval_at<V>(to, i));
      if (!is_one_at_zero) return y;
      return choose(is_zero(x) && is_zero(interval_at<V>(unshifted, i)), point(splat<V>(1)), y);
    });
  }

  void approximate(const Accuracy& accuracy, bool is_division, const Role& role, const Lanes& x,
                   const Lanes& y, int64_t count, const Lanes& to) const {
    const bool has_domain = accuracy.domain != Accuracy::kEverywhere;
    each(count, to, [=, compute = arithmetic_.compute](int64_t i) {
      Set argument = interval_at<V>(x, i);
      Set result = approximated(interval_at<V>(y, i), argument, accuracy, compute, role.is_last);
      if (!role.is_last) result = in_range(result, compute);
      if (!has_domain) return result;
      if (is_division) argument = absolute(argument);
      return choose(argument.lo < accuracy.domain[0] || argument.hi > accuracy.domain[1],
                    anything<V>(), result);
    });
  }

  void apply_allowance(const FlatNode& node, const Role& role, const std::array<Lanes, 3>& operands,
                       int64_t count, const Lanes& to) const {
    const Allowance allowance = node.recorded->allowance;
    const Accuracy accuracy = arithmetic_.accuracy(allowance.function);
    const Rounding compute = arithmetic_.compute;
    const auto once = allowed_error<V>(allowance, accuracy, compute);
    each(count, to,
         [=, x = operands[0], times = operands[1], is_repeated = node.operands[1] >= 0](int64_t i) {
           const auto [error, slack] = is_repeated ? allowed_error<V>(allowance, accuracy, compute,
                                                                      interval_at<V>(times, i).hi)
                                                   : once;
           Set result = widened(interval_at<V>(x, i), error);
           result = {result.lo - slack, result.hi + slack, result.nan};
           return role.is_last ? result : in_range(result, compute);
         });
  }

  template <class W>
  OPFUZZ_INLINE void put_sum(const Totals<W>& totals, W scale, const FlatNode& node,
                             const SumRule& rule, const Role& role, const Lanes& to,
                             int64_t lanes) const {
    if (node.is_integer()) {
      const Interval<W> sum =
          node.saturates
              ? saturated_sum(totals, interval_of<W>(range_of(node.dtype)), arithmetic_.exact)
              : summed_integers(totals);
      return put_interval(to, 0, sum, lanes);
    }
    if (node.counts_terms) {
      const auto is_exact =
          holds_exactly(arithmetic_.accumulate, totals.positive + totals.negative, totals.granule);
      scale = is_exact ? W{} : rule.additions(totals.count);
    }
    Interval<W> sum = summed(totals, node, rule, arithmetic_, role.is_root);
    // The sum's own error counts its last rounding, unless the compute type is narrower.
    if (!role.is_last && !arithmetic_.exact) {
      const bool narrows = !arithmetic_.compute.format.contains(arithmetic_.accumulate.format);
      sum = narrows ? converted(sum, arithmetic_.compute) : in_range(sum, arithmetic_.compute);
    }
    put_interval(to, 0, sum, lanes);
    store_some(to.lanes[Lanes::kScaleLane], scale, lanes);
  }

  void accumulate(const FlatNode& node, const Role& role, const Lanes& terms, int64_t count,
                  const Lanes& to) const {
    const SumRule rule = sum_rule(node);
    for (int64_t row = 0; row < count; row += node.length) {
      Totals<Number> totals;
      for (int64_t i = row; i < row + node.length; ++i) {
        totals.add(interval_at<Number>(terms, i));
        put_sum(totals, totals.largest, node, rule, role, to + i, 1);
      }
    }
  }

  template <class Source>
  void contract(int id, const Role& role, Source& source, int64_t start, int64_t count,
                const Lanes& to) {
    const FlatNode& node = formula_.nodes[id];
    if (contractions_.empty())
      contractions_ = workspace_.make<std::optional<Contraction<V>>>(formula_.nodes.size());
    std::optional<Contraction<V>>& contraction = contractions_[id];
    if (!contraction)
      contraction.emplace(node, arithmetic_, rows_at_once(node, kBlock), workspace_);
    const SumRule rule = sum_rule(node);
    for_each_tile(node, start, count, [&](const Tile& tile, int64_t done) {
      const Lanes part = to + done;
      contraction->run(source, tile, [&](const Totals<V>& totals, int64_t position, int64_t lanes) {
        // The largest term would cost a third product. The mean term is never larger.
        const V mean_term =
            (totals.positive + totals.negative) / greater(totals.count, splat<V>(1));
        put_sum(totals, mean_term, node, rule, role, part + position, lanes);
      });
    });
  }

  const FlatFormula& formula_;
  const Arithmetic& arithmetic_;
  Workspace& workspace_;
  std::span<std::optional<Contraction<V>>> contractions_;
};

}  // namespace opfuzz::oracle
