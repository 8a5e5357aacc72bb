#pragma once

#include <opfuzz/core/bulk.h>
#include <opfuzz/oracles/intervals/interval_contraction.h>
#include <opfuzz/oracles/intervals/interval_functions.h>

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

  IntervalDomain(const Formula& formula, const Arithmetic& arithmetic, Workspace& workspace)
      : formula_(formula), arithmetic_(arithmetic), workspace_(workspace) {}

  static bool passes_on(int /*id*/) { return false; }

  bool is_point(int id, const Role& role, bool operands_are) const {
    const Node& node = formula_.nodes[id];
    switch (node.step) {
      case Step::input: return !is_converted(node, role) && !changes_on_load(node.dtype);
      case Step::constant: {
        const Interval<Number> value = constant<Number>(node, role);
        return value.lo == value.hi;
      }
      case Step::view:
      case Step::negate:
      case Step::abs:
      case Step::floor:
      case Step::round:
      case Step::trunc:
      case Step::minimum:
      case Step::maximum:
      case Step::less:
      case Step::select:
      case Step::row_max:
      case Step::row_min:
      case Step::argmax: return operands_are;
      case Step::add:
      case Step::subtract:
        if (adds_outward()) return false;
        [[fallthrough]];
      case Step::multiply: return operands_are && role.is_last && arithmetic_.last_step_margin == 0;
      default: return false;
    }
  }

  void load(const Node& node, const Role& role, const std::byte* from, int64_t count,
            const Lanes& to) const {
    decode_all(node.dtype, from, count, to.lanes[0]);
    if (to.lanes[1] == nullptr) return;
    const bool converts = is_converted(node, role);
    const bool frees_infinity = arithmetic_.numerics.infinity_unspecified;
    const Number flush_below = flush_on_load(node.dtype);
    each(count, to, [=, compute = arithmetic_.compute](int64_t i) {
      const Set given = point(oracle::load<V>(to.lanes[0] + i));
      const Set x = flushed(converts ? converted(given, compute) : given, flush_below);
      return frees_infinity ? choose(holds_infinity(given), anything<V>(), x) : x;
    });
  }

  void fill_fixed(const Node& node, const Role& role, int64_t count, const Lanes& to) const {
    const Set value = node.step == Step::constant ? constant<V>(node, role) : anything<V>();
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
    const Node& node = formula_.nodes[id];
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
      case Step::trunc:
        return to_whole([](V x, V one) { return with_sign(multiple_below(magnitude(x), one), x); });
      case Step::minimum:
        return exactly([=, below = ties_below(to)](int64_t i) {
          return negate(flushing_maximum(negate(a(i)), negate(b(i)), below));
        });
      case Step::maximum:
        return exactly(
            [=, below = ties_below(to)](int64_t i) { return flushing_maximum(a(i), b(i), below); });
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
      case Step::pow: return apply_function(node, role, operands, count, to);
      default: break;
    }
    if (arithmetic_.exact) return copy(operands[0], count, to);
    switch (node.step) {
      case Step::any_of: return exactly([=](int64_t i) { return hull(a(i), b(i)); });
      case Step::allow: return apply_allowance(node.allowance, role, operands[0], count, to);
      case Step::declared:
        if (const auto accuracy = arithmetic_.declared_accuracy(node.name)) {
          return approximate(*accuracy, role, operands[0], operands[0], count, to);
        }
        return copy(operands[0], count, to);
      case Step::stored_as:
        return exactly([=, memory = arithmetic_.rounding_to(node.dtype)](int64_t i) {
          return converted(a(i), memory);
        });
      case Step::limit: return exactly([=](int64_t i) { return with_limit(a(i)); });
      case Step::skippable:
        return exactly([=](int64_t i) {
          return choose(is_nan(a(i).lo) || a(i).nan != 0, anything<V>(), with_limit(a(i)));
        });
      default:
        return exactly([=](int64_t i) {
          return choose(b(i).lo < b(i).hi && holds_infinity(b(i)), anything<V>(), a(i));
        });
    }
  }

  template <class Source>
  void reduce(int id, const Role& role, Source& source, int64_t start, int64_t count,
              const Lanes& to) {
    const Node& node = formula_.nodes[id];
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
      default:
        return reduce_rows<V, OfIntervals<V, Totals<V>>>(
            length, count, kBlock, terms_of(node, source, start),
            [&](const Totals<V>& totals, int64_t position, int64_t lanes) {
              const Number share = node.step == Step::mean ? static_cast<Number>(length) : 1;
              put_sum(totals, totals.largest / share, node, role, to + position, lanes);
            });
    }
  }

  template <class Source>
  void reduce_extremes(const Node& node, Source& source, int64_t start, int64_t count,
                       const Lanes& to) const {
    const auto run = [&]<class Accumulator>(Accumulator) {
      reduce_rows<V, Accumulator>(node.length, count, kBlock, terms_of(node, source, start),
                                  [&](const Accumulator& extreme, int64_t row, int64_t rows) {
                                    put_interval(to, row, extreme.best(ties_below(to)), rows);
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
  void each_rounded(const Node& node, const Role& role, int64_t count, const Lanes& to,
                    const Rule& rule) const {
    const bool is_interior = !role.is_last && !arithmetic_.exact;
    const Error<V> margin{splat<V>(arithmetic_.last_step_margin), V{}, V{}};
    each(count, to,
         [=, compute = arithmetic_.compute,
          keeps_exact = node.keeps_exact && arithmetic_.last_step_margin == 0](int64_t i) {
           const Set x = rule(i);
           if (is_interior) return keeps_exact ? converted(x, compute) : rounded(x, compute);
           return kIsVector<V> ? x : widened(x, margin);
         });
  }

  /// The screen may accept less than the verdict, and so need not.
  bool adds_outward() const {
    return !kIsVector<V> && arithmetic_.compute.directed && !arithmetic_.exact;
  }

  bool is_converted(const Node& node, const Role& role) const {
    return !arithmetic_.exact && !arithmetic_.compute.format.contains(format_of(node.dtype)) &&
           (!role.is_last || arithmetic_.numerics.compute);
  }

  double flush_on_load(DType dtype) const {
    if (!is_float(dtype)) return 0;
    const double below = std::max(arithmetic_.flush_below(dtype), arithmetic_.compute.flush_below);
    return below > format_of(dtype).step ? below : 0;
  }

  /// Smaller magnitudes may compare as equal. A result that is a point has no such operands.
  Number ties_below(const Lanes& result) const {
    return result.lanes[1] == nullptr ? 0 : flush_on_load(arithmetic_.output);
  }

  bool changes_on_load(DType dtype) const {
    return flush_on_load(dtype) > 0 ||
           (is_float(dtype) && arithmetic_.numerics.infinity_unspecified);
  }

  template <class W>
  Interval<W> constant(const Node& node, const Role& role) const {
    const Interval<W> given = point(splat<W>(static_cast<Scalar<W>>(node.number)));
    return arithmetic_.exact || role.is_last ? given : converted(given, arithmetic_.compute);
  }

  void apply_function(const Node& node, const Role& role, const std::array<Lanes, 3>& operands,
                      int64_t count, const Lanes& to) const {
    const Lanes x = operands[0];
    const Function function = node.function;
    if (node.step == Step::reciprocal) {
      each(count, to, [=](int64_t i) { return reciprocal(interval_at<V>(x, i)); });
    } else if (node.step == Step::pow) {
      for (int64_t i = 0; i < count; ++i) {
        put_interval(to, i,
                     power_range(interval_at<Number>(x, i), interval_at<Number>(operands[1], i)));
      }
    } else {
      const size_t upper = x.lanes[1] == nullptr ? 0 : 1;
      for (size_t lane = 0; lane <= upper; ++lane)
        evaluate(function, x.lanes[lane], count, to.lanes[lane]);
      each(count, to, [=](int64_t i) {
        return function_range(function, interval_at<V>(x, i), oracle::load<V>(to.lanes[0] + i),
                              oracle::load<V>(to.lanes[upper] + i));
      });
    }
    const Accuracy accuracy = arithmetic_.accuracy(function);
    if (arithmetic_.exact || (accuracy == Accuracy{} && function <= Function::sqrt)) {
      return each_rounded(node, role, count, to, [=](int64_t i) { return interval_at<V>(to, i); });
    }
    approximate(accuracy, role, x, to, count, to);
  }

  void approximate(const Accuracy& accuracy, const Role& role, const Lanes& x, const Lanes& y,
                   int64_t count, const Lanes& to) const {
    each(count, to, [=, compute = arithmetic_.compute](int64_t i) {
      const Set result =
          approximated(interval_at<V>(y, i), interval_at<V>(x, i), accuracy, compute, role.is_last);
      return role.is_last ? result : in_range(result, compute);
    });
  }

  void apply_allowance(const Allowance& allowance, const Role& role, const Lanes& x, int64_t count,
                       const Lanes& to) const {
    const auto allowed = allowed_error<V>(allowance, arithmetic_);
    each(count, to, [=, compute = arithmetic_.compute](int64_t i) {
      const auto& [error, slack] = allowed;
      Set result = widened(interval_at<V>(x, i), error);
      result = {result.lo - slack, result.hi + slack, result.nan};
      return role.is_last ? result : in_range(result, compute);
    });
  }

  template <class W>
  OPFUZZ_INLINE void put_sum(const Totals<W>& totals, W scale, const Node& node, const Role& role,
                             const Lanes& to, int64_t lanes) const {
    Interval<W> sum = summed(totals, node, arithmetic_, role.is_root);
    // The sum's own error counts its last rounding, unless the compute type is narrower.
    if (!role.is_last && !arithmetic_.exact) {
      const bool narrows = !arithmetic_.compute.format.contains(arithmetic_.accumulate.format);
      sum = narrows ? converted(sum, arithmetic_.compute) : in_range(sum, arithmetic_.compute);
    }
    put_interval(to, 0, sum, lanes);
    store_some(to.lanes[Lanes::kScaleLane], scale, lanes);
  }

  void accumulate(const Node& node, const Role& role, const Lanes& terms, int64_t count,
                  const Lanes& to) const {
    for (int64_t row = 0; row < count; row += node.length) {
      Totals<Number> totals;
      for (int64_t i = row; i < row + node.length; ++i) {
        totals.add(interval_at<Number>(terms, i));
        put_sum(totals, totals.largest, node, role, to + i, 1);
      }
    }
  }

  template <class Source>
  void contract(int id, const Role& role, Source& source, int64_t start, int64_t count,
                const Lanes& to) {
    const Node& node = formula_.nodes[id];
    if (contractions_.empty())
      contractions_ = workspace_.make<std::optional<Contraction<V>>>(formula_.nodes.size());
    std::optional<Contraction<V>>& contraction = contractions_[id];
    if (!contraction)
      contraction.emplace(node, arithmetic_, rows_at_once(node, kBlock), workspace_);
    for_each_tile(node, start, count, [&](const Tile& tile, int64_t done) {
      const Lanes part = to + done;
      contraction->run(source, tile, [&](const Totals<V>& totals, int64_t position, int64_t lanes) {
        // The largest term would cost a third product. The mean term is never larger.
        const V mean_term =
            (totals.positive + totals.negative) / greater(totals.count, splat<V>(1));
        put_sum(totals, mean_term, node, role, part + position, lanes);
      });
    });
  }

  const Formula& formula_;
  const Arithmetic& arithmetic_;
  Workspace& workspace_;
  std::span<std::optional<Contraction<V>>> contractions_;
};

}  // namespace opfuzz::oracle
