#pragma once

#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/output_job.h"
#include "oracles/intervals/interval_domain.h"
#include "oracles/intervals/store.h"

namespace opfuzz::oracle {

/// Whether a block's stored values are these numbers, rounded to f32 and then to their type.
[[gnu::noinline]] inline bool are_nearest(DType dtype, const std::byte* stored,
                                          const double* numbers, int64_t count) {
  alignas(64) std::array<std::byte, IntervalDomain<Doubles>::kBlock * sizeof(double)> rounded;
  encode_all(dtype, numbers, count, rounded.data());
  return std::memcmp(rounded.data(), stored, count * size_of(dtype)) == 0;
}

/// Compares blocks of an output with their intervals.
template <class V>
class IntervalScreen {
 public:
  using Real = Scalar<V>;
  static constexpr int64_t kBlock = IntervalDomain<V>::kBlock;

  IntervalScreen(const OutputJob& job, const Arithmetic& arithmetic, Workspace& workspace,
                 int64_t matrix_rows = kRowsForFew)
      : job_(job),
        store_{arithmetic, job.detours(arithmetic), job.checks_zero_sign},
        may_round_twice_(store_.detours.through_f32 || job.dtype == DType::f32 ||
                         holds_only_f32(job.formula)),
        evaluator_(job.formula, job.output, arithmetic, workspace, matrix_rows) {}

  int64_t bounded() const { return bounded_; }

  /// Judges a block's elements, or those that `picks` lists. `actual` holds them, packed.
  /// Returns false once `suspect` has.
  bool run(int64_t start, int64_t count, std::span<const int> picks, const Real* actual,
           const Suspect& suspect) {
    return judge(evaluator_.read(job_.output.node, start, count, picks), start, count, picks,
                 actual, suspect);
  }

  int64_t count_bounded(int64_t start, int64_t count) {
    const Block<Real> expected = evaluator_.read(job_.output.node, start, count);
    return count_with_scale(expected, start, count, {}, expected.lanes[0]).bounded;
  }

  bool run_all(const Elements& actual, const Suspect& suspect) {
    std::array<Real, kBlock + kPadding> values;
    for (int64_t start = 0; start < actual.size(); start += kBlock) {
      const int64_t count = std::min(kBlock, actual.size() - start);
      const Block<Real> expected = evaluator_.read(job_.output.node, start, count);
      if (has_rounded_bits(expected, actual.at(start), count)) {
        bounded_ += count;
        continue;
      }
      decode_all(job_.dtype, actual.at(start), count, values.data());
      if (!judge(expected, start, count, {}, values.data(), suspect)) return false;
    }
    return true;
  }

 private:
  /// Whether the formula only picks among inputs that f32 holds, as a cast of such a type does.
  static bool holds_only_f32(const FlatFormula& formula) {
    return std::ranges::all_of(formula.nodes, [](const FlatNode& node) {
      if (node.step == Step::constant)
        return static_cast<float>(node.recorded->number) == node.recorded->number;
      return !rounds(node.step) && format_of(DType::f32).contains(format_of(node.dtype));
    });
  }

  /// Where each element has one exact value, its nearest always passes, and is bounded.
  bool has_rounded_bits(const Block<Real>& expected, const std::byte* actual, int64_t count) const {
    if constexpr (kIsVector<V>) {
      const Numerics& numerics = job_.numerics;
      if (expected.lanes[1] != nullptr || !is_float(job_.dtype) || store_.arithmetic.exact ||
          numerics.nan_unspecified || numerics.infinity_unspecified) {
        return false;
      }
      return may_round_twice_ && are_nearest(job_.dtype, actual, expected.lanes[0], count);
    }
    return false;
  }

  bool judge(const Block<Real>& expected, int64_t start, int64_t count, std::span<const int> picks,
             const Real* actual, const Suspect& suspect) {
    const int64_t size = picks.empty() ? count : std::ssize(picks);
    const Counts counts = count_with_scale(expected, start, count, picks, actual);
    bounded_ += counts.bounded;
    for (int64_t i = 0; counts.admitted < size && i < size; ++i) {
      if (admitted_[i] == 0 && !suspect(start + (picks.empty() ? i : picks[i]))) return false;
    }
    return true;
  }

  struct Counts {
    int64_t admitted;
    int64_t bounded;
  };

  Counts count_with_scale(const Block<Real>& expected, int64_t start, int64_t count,
                          std::span<const int> picks, const Real* actual) {
    const int64_t size = picks.empty() ? count : std::ssize(picks);
    const Counts counts = compare(expected, nullptr, actual, size);
    if (counts.bounded == size || job_.output.scale < 0) return counts;
    const Real* scale = evaluator_.read(job_.output.scale, start, count, picks).lanes[0];
    return compare(expected, scale, actual, size);
  }

  [[gnu::flatten]] Counts compare(const Block<Real> expected, const Real* scale, const Real* actual,
                                  int64_t size) {
    // Copies, which the compiler knows that the loop's stores leave alone.
    const Arithmetic arithmetic = store_.arithmetic;
    const Store<V> store{arithmetic, store_.detours, store_.checks_zero_sign, store_.integers};
    const DType dtype = job_.dtype;
    V admitted{};
    V bounded{};
    for (int64_t i = 0; i < size; i += kWidth<V>) {
      const auto inside = lane_numbers<V>() < static_cast<Real>(size - i);
      const Accepted<V> range = accepted(interval_at<V>(expected, i), store);
      const V admits = flag<V>(inside && range.admits(load<V>(actual + i), store.checks_zero_sign));
      oracle::store(admitted_.data() + i, admits);
      admitted += admits;
      bounded +=
          flag<V>(inside && range.is_bounded(scale == nullptr ? V{} : load<V>(scale + i), dtype));
    }
    return {static_cast<int64_t>(first_lane(total(admitted))),
            static_cast<int64_t>(first_lane(total(bounded)))};
  }

  const OutputJob& job_;
  Store<V> store_;
  bool may_round_twice_;  ///< Or else the first rounding changes nothing.
  Evaluator<IntervalDomain<V>> evaluator_;
  std::array<Real, kBlock + kPadding> admitted_;
  int64_t bounded_ = 0;
};

}  // namespace opfuzz::oracle
