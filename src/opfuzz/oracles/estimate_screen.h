#pragma once

#include <opfuzz/oracles/estimate_domain.h>
#include <opfuzz/oracles/interval_screen.h>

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
        evaluator_(job.formula, job.output, arithmetic, workspace) {}

  /// Returns the number of bounded elements.
  int64_t run_all(const Elements& actual, const Suspect& suspect) {
    const EstimateDomain& domain = evaluator_.domain();
    bool are_bounded = true;
    for (int64_t start = 0; start < actual.size(); start += kBlock) {
      const int64_t count = std::min(kBlock, actual.size() - start);
      const Estimates expected(evaluator_.read(job_.output.node, start, count),
                               domain.spread(job_.output.node));
      are_bounded = are_bounded && domain.is_faithful() && are_narrow(expected, start, count);
      decode_all(job_.dtype, actual.at(start), count, values_.data());
      const size_t open = job_.dtype == DType::f32 ? pick_open<true>(expected, count)
                                                   : pick_open<false>(expected, count);
      if (open > 0 && !judge_picks(start, open, suspect)) return 0;
    }
    return are_bounded ? actual.size() : sample_bounded(actual.size());
  }

 private:
  IntervalScreen<V>& intervals() {
    if (!intervals_) intervals_.emplace(job_, arithmetic_, workspace_);
    return *intervals_;
  }

  /// Lists the elements that the estimates do not accept.
  template <bool IsSingle>
  [[gnu::flatten, gnu::noinline]] size_t pick_open(const Estimates expected, int64_t count) {
    using Singles = float __attribute__((vector_size(kVectorBytes / 2)));
    const Format format = format_of(job_.dtype);
    const bool checks_zero_sign = job_.checks_zero_sign;
    size_t open = 0;
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const V middle = expected.middle(i);
      const V reach = expected.reach(i);
      const V actual = load<V>(values_.data() + i);
      const V closest = greater(lesser(actual, middle + reach), middle - reach);
      const V stored = IsSingle
                           ? __builtin_convertvector(__builtin_convertvector(closest, Singles), V)
                           : nearest(closest, format);
      if (!any_lane(stored != actual) && !(checks_zero_sign && any_lane(actual == 0))) continue;
      const auto has_other_sign = actual == 0 && has_sign(actual) != has_sign(middle);
      const auto differs = stored != actual && !(is_nan(middle) && is_nan(actual));
      for (unsigned lanes = lane_bits(checks_zero_sign ? differs || has_other_sign : differs);
           lanes != 0; lanes &= lanes - 1) {
        picks_[open] = static_cast<int>(i) + std::countr_zero(lanes);
        open += picks_[open] < count ? 1 : 0;
      }
    }
    return open;
  }

  bool judge_picks(int64_t start, size_t open, const Suspect& suspect) {
    const int first = picks_[0];
    for (size_t i = 0; i < open; ++i) {
      values_[i] = values_[picks_[i]];
      picks_[i] -= first;
    }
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
    constexpr int64_t kSample = 64;
    int64_t bounded = 0;
    for (int64_t start = 0; start < size; start += kStretch) {
      const int64_t stretch = std::min(kStretch, size - start);
      const int64_t count = std::min(kSample, stretch);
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
  std::array<int, kBlock + kPadding> picks_;
};

}  // namespace opfuzz::oracle
