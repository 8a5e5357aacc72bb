#pragma once

#include <opfuzz/oracles/estimates/estimate_domain.h>
#include <opfuzz/oracles/intervals/interval_screen.h>

namespace opfuzz::oracle {

/// Accepts the elements that the cheap inner bound settles, and hands the rest to the intervals.
class EstimateScreen {
 public:
  using V = Doubles;
  static constexpr int64_t kBlock = EstimateDomain::kBlock;

  EstimateScreen(const OutputJob& job, const Arithmetic& arithmetic, Workspace& workspace)
      : job_(job),
        arithmetic_(arithmetic),
        workspace_(workspace),
        evaluator_(job.formula, job.output, arithmetic, workspace, kRowsForAll) {}

  /// Is shown each block's middles.
  using Observer = std::function<void(int64_t start, int64_t count, const double* middles)>;

  /// Whether estimating first saves time. It does not for a few elements, nor for one rounding,
  /// and some steps have no estimate.
  static bool is_worth_it(const OutputJob& job, const Arithmetic& arithmetic) {
    const Formula& formula = job.formula;
    if (job.is_exact || !is_float(job.dtype) || arithmetic.exact || arithmetic.needs_wide ||
        (job.output.shape.product() <= kLeastSample && formula.rows.empty())) {
      return false;
    }
    int effort = 0;
    for (const Node& node : formula.nodes) {
      const Step step = node.step;
      if (step == Step::cumsum || step == Step::argmax || step == Step::pow ||
          (step == Step::contract && arithmetic.matmul_operands)) {
        return false;
      }
      if (rounds(step)) effort += step <= Step::multiply ? 1 : 2;
    }
    return effort > 1;
  }

  bool gives_references() const { return evaluator_.domain().gives_references(); }

  /// Returns the number of bounded elements.
  int64_t run_all(const Elements& actual, const Suspect& suspect, const Observer& observer = {}) {
    const EstimateDomain& domain = evaluator_.domain();
    bool are_bounded = true;
    for (int64_t start = 0; start < actual.size(); start += kBlock) {
      const int64_t count = std::min(kBlock, actual.size() - start);
      const Estimates expected(evaluator_.read(job_.output.node, start, count),
                               domain.spread(job_.output.node));
      if (observer) observer(start, count, expected.middles);
      find_ends(expected, count);
      are_bounded = are_bounded && domain.is_faithful() && are_narrow(expected, start, count);
      const size_t open = visit_dtype(job_.dtype, [&]<class T>(T) -> size_t {
        if constexpr (is_float(dtype_of<T>) && sizeof(T) <= sizeof(float))
          return pick_open(reinterpret_cast<const T*>(actual.at(start)), count);
        throw opfuzz::Error("only the narrower floats are estimated");
      });
      if (open > 0 && !judge_picks(start, open, suspect)) return 0;
    }
    return are_bounded ? actual.size() : sample_bounded(actual.size());
  }

 private:
  static constexpr int64_t kLeastSample = 16;

  IntervalScreen<V>& intervals() {
    if (!intervals_) intervals_.emplace(job_, arithmetic_, workspace_);
    return *intervals_;
  }

  /// A narrower result may be rounded to f32 first, so its ends are too.
  [[gnu::flatten, gnu::noinline]] void find_ends(const Estimates expected, int64_t count) {
    using Singles = float __attribute__((vector_size(kVectorBytes / 2)));
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const Interval<V> ends = expected.interval(i);
      const auto low = __builtin_convertvector(ends.lo, Singles);
      const auto high = __builtin_convertvector(ends.hi, Singles);
      std::memcpy(&lows_[i], &low, sizeof low);
      std::memcpy(&highs_[i], &high, sizeof high);
    }
  }

  /// Lists the elements that the estimates do not accept, and packs their values.
  template <class T>
  [[gnu::flatten, gnu::noinline]] size_t pick_open(const T* __restrict actual, int64_t count) {
    using Word = std::conditional_t<sizeof(T) == 4, uint32_t,
                                    std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>;
    const auto differences = [&, zero_sign = job_.checks_zero_sign ? ~Word{0}
                                                                   : Word{0}](int64_t i) -> Word {
      const float value = actual[i];
      // A tie gives the end, and so the sign of its zero.
      const T closest = greater(lesser(value, highs_[i]), lows_[i]);
      const Word differing = std::bit_cast<Word>(closest) ^ std::bit_cast<Word>(actual[i]);
      const Word counted = value == 0 ? zero_sign | static_cast<Word>(~Word{0}) >> 1 : ~Word{0};
      return is_nan(value) && is_nan(lows_[i]) ? 0 : differing & counted;
    };
    Word any = 0;
    for (int64_t i = 0; i < count; ++i) any |= is_open_[i] = differences(i) != 0 ? 1 : 0;
    size_t open = 0;
    for (int i = 0; any != 0 && i < count; ++i) {
      const void* next = std::memchr(&is_open_[i], 1, count - i);
      if (next == nullptr) break;
      picks_[open] = i = static_cast<int>(static_cast<const uint8_t*>(next) - is_open_.data());
      values_[open++] = actual[i];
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
  bool are_narrow(const Estimates& expected, int64_t start, int64_t count) {
    const double widening = 16 * evaluator_.domain().understatement();
    if (expected.radii == nullptr) return expected.share * widening <= 1;
    const auto are_within = [&](const double* scale) {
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
    constexpr int64_t kStretch = 8192;
    int64_t bounded = 0;
    for (int64_t start = 0; start < size; start += kStretch) {
      const int64_t stretch = std::min(kStretch, size - start);
      const int64_t count = std::min(kLeastSample + stretch / 512, stretch);
      bounded += intervals().count_bounded(start + (stretch - count) / 2, count) * stretch / count;
    }
    return bounded;
  }

  const OutputJob& job_;
  const Arithmetic& arithmetic_;
  Workspace& workspace_;
  Evaluator<EstimateDomain> evaluator_;
  std::optional<IntervalScreen<V>> intervals_;
  alignas(64) std::array<double, kBlock + kPadding> values_;
  alignas(64) std::array<float, kBlock> lows_;
  alignas(64) std::array<float, kBlock> highs_;
  alignas(64) std::array<uint8_t, kBlock> is_open_;
  std::array<int, kBlock> picks_;
};

}  // namespace opfuzz::oracle
