#pragma once

#include "oracles/estimates/estimate_domain.h"
#include "oracles/estimates/estimate_store.h"
#include "oracles/intervals/interval_screen.h"

namespace opfuzz::oracle {

/// Accepts the elements that the cheap inner bound settles, and hands the rest to the intervals.
template <class V>
class EstimateScreen {
 public:
  using Real = Scalar<V>;
  static constexpr int64_t kBlock = EstimateDomain<V>::kBlock;

  EstimateScreen(const OutputJob& job, const Arithmetic& arithmetic, Workspace& workspace)
      : job_(job),
        arithmetic_(arithmetic),
        workspace_(workspace),
        estimated_(is_float(job.dtype) || !kIsVector<V> ? arithmetic
                                                        : job.arithmetic(Purpose::reference)),
        evaluator_(job.formula, job.output, estimated_, workspace, kRowsForAll) {}

  /// Is shown each block's middles.
  using Observer = std::function<void(int64_t start, int64_t count, const Real* middles)>;

  /// Whether estimating first saves time. It does not for a few elements, nor for one rounding
  /// of vectors, and some steps have no estimate.
  static bool is_worth_it(const OutputJob& job, const Arithmetic& arithmetic) {
    const FlatFormula& formula = job.formula;
    if (job.is_exact || arithmetic.exact ||
        (kIsVector<V> &&
         (arithmetic.needs_wide || (!is_float(job.dtype) && job.output.size <= 4 * kMostSample))) ||
        (job.output.size <= kLeastSample && formula.graph->rows.empty())) {
      return false;
    }
    int effort = 0;
    for (const FlatNode& node : formula.nodes) {
      const Step step = node.step;
      // An estimate of an integer has ends that are not whole, and so cannot be computed with.
      const Typing typing = traits_of(step).typing;
      const bool computes_integers = node.is_integer() &&
                                     traits_of(step).access != Access::source &&
                                     (typing == Typing::promotes || typing == Typing::integer);
      if (node.is_exact) continue;
      if (computes_integers || step == Step::cumsum || step == Step::argmax || step == Step::pow ||
          (step == Step::contract && arithmetic.matmul_operands)) {
        return false;
      }
      const bool is_cheap = step == Step::add || step == Step::subtract || step == Step::multiply;
      if (rounds(step)) effort += is_cheap ? 1 : 2;
    }
    return effort > 1 || !kIsVector<V>;
  }

  bool gives_references() const { return evaluator_.domain().gives_references(); }

  /// Returns the number of bounded elements.
  int64_t run_all(const Elements& actual, const Suspect& suspect, const Observer& observer = {}) {
    const EstimateDomain<V>& domain = evaluator_.domain();
    bool are_bounded = true;
    for (int64_t start = 0; start < actual.size(); start += kBlock) {
      const int64_t count = std::min(kBlock, actual.size() - start);
      const Estimates<V> expected(evaluator_.read(job_.output.node, start, count),
                                  domain.spread(job_.output.node));
      if (observer) observer(start, count, expected.middles);
      const size_t open = pick_open(expected, actual.at(start), count);
      are_bounded = are_bounded && domain.is_faithful() && are_narrow(expected, start, count);
      if (open > 0 && !judge_picks(start, open, suspect)) return 0;
    }
    return are_bounded ? actual.size() : sample_bounded(actual.size());
  }

 private:
  static constexpr int64_t kLeastSample = 16;
  static constexpr int64_t kMostSample = std::min<int64_t>(64, kBlock);

  IntervalScreen<V>& intervals() {
    if (!intervals_) intervals_.emplace(job_, arithmetic_, workspace_);
    return *intervals_;
  }

  /// Lists the elements that the estimates do not accept, and packs their values.
  size_t pick_open(const Estimates<V>& expected, const std::byte* actual, int64_t count) {
    if (!mark_open(expected, job_, actual, count, is_open_.data())) return 0;
    decode_all(job_.dtype, actual, count, values_.data());
    size_t open = 0;
    for (int i = 0; i < count; ++i) {
      const void* next = std::memchr(&is_open_[i], 1, count - i);
      if (next == nullptr) break;
      picks_[open] = i = static_cast<int>(static_cast<const uint8_t*>(next) - is_open_.data());
      values_[open++] = values_[i];
    }
    return open;
  }

  bool judge_picks(int64_t start, size_t open, const Suspect& suspect) {
    const int first = picks_[0];
    for (size_t i = 0; i < open; ++i) picks_[i] -= first;
    return intervals().run(start + first, picks_[open - 1] + 1, {picks_.data(), open},
                           values_.data(), suspect);
  }

  /// Whether the block's elements are all bounded, with a margin.
  bool are_narrow(const Estimates<V>& expected, int64_t start, int64_t count) {
    const double widening = 16 * evaluator_.domain().understatement();
    if (expected.radii == nullptr) return expected.share * widening <= 1;
    const auto are_within = [&](const Real* scale) {
      V excess{};
      for (int64_t i = 0; i < count; i += kWidth<V>) {
        const V size = greater(magnitude(expected.middle(i)), magnitude(load<V>(scale + i)));
        excess = greater(first_lanes(expected.reach(i) * widening - size, count - i, V{}), excess);
      }
      return !any_lane(excess > 0);
    };
    return are_within(expected.middles) ||
           (job_.output.scale >= 0 &&
            are_within(evaluator_.read(job_.output.scale, start, count).lanes[0]));
  }

  /// Only the intervals show what extreme values leave bounded, and a sample of them is enough.
  int64_t sample_bounded(int64_t size) {
    constexpr int64_t kMostStretches = 4;
    const int64_t spacing = std::max<int64_t>(8192, size / kMostStretches + 1);
    int64_t bounded = 0;
    for (int64_t start = 0; start < size; start += spacing) {
      const int64_t stretch = std::min(spacing, size - start);
      const int64_t count = std::min({kLeastSample + stretch / 512, stretch, kMostSample});
      bounded += intervals().count_bounded(start + (stretch - count) / 2, count) * stretch / count;
    }
    return bounded;
  }

  const OutputJob& job_;
  const Arithmetic& arithmetic_;
  Workspace& workspace_;
  /// An integer result nearly always has one right value, so its estimate is just the reference:
  /// what a kernel that computed in doubles would give.
  const Arithmetic estimated_;
  Evaluator<EstimateDomain<V>> evaluator_;
  std::optional<IntervalScreen<V>> intervals_;
  alignas(64) std::array<Real, kBlock + kPadding> values_;
  alignas(64) std::array<uint8_t, kBlock> is_open_;
  std::array<int, kBlock> picks_;
};

/// Screens an output that is not exact, and returns the number of bounded elements.
template <class V>
int64_t screen_rounded(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                       const Suspect& suspect) {
  Workspace workspace;
  if (EstimateScreen<V>::is_worth_it(job, arithmetic))
    return EstimateScreen<V>(job, arithmetic, workspace).run_all(actual, suspect);
  IntervalScreen<V> screen(job, arithmetic, workspace, kRowsForAll);
  screen.run_all(actual, suspect);
  return screen.bounded();
}

}  // namespace opfuzz::oracle
