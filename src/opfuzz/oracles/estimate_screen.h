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
    int64_t settled = 0;
    std::optional<IntervalScreen<V>> intervals;
    for (int64_t start = 0; start < actual.size(); start += kBlock) {
      const int64_t count = std::min(kBlock, actual.size() - start);
      decode_all(job_.dtype, actual.at(start), count, values_.data());
      const Block<double> expected = evaluator_.read(job_.output.node, start, count);
      int64_t accepted = compare(expected, nullptr, count);
      if (accepted < count && job_.output.scale >= 0) {
        accepted =
            compare(expected, evaluator_.read(job_.output.scale, start, count).lanes[0], count);
      }
      settled += accepted;
      if (accepted == count) continue;
      size_t open = 0;
      for (int i = 0; i < count; ++i) {
        picks_[open] = i;
        values_[open] = values_[i];
        open += is_settled_[i] == 0 ? 1 : 0;
      }
      if (!intervals) intervals.emplace(job_, arithmetic_, workspace_);
      if (!intervals->run(start, count, {picks_.data(), accepted == 0 ? 0 : open}, values_.data(),
                          suspect))
        break;
    }
    return settled + (intervals ? intervals->bounded() : 0);
  }

 private:
  /// Settles the elements that pass, and that are bounded with a wide margin.
  [[gnu::flatten, gnu::noinline]] int64_t compare(const Block<double> expected, const double* scale,
                                                  int64_t count) {
    const Format format = format_of(job_.dtype);
    const bool takes_zero = !job_.checks_zero_sign;
    V settled{};
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const auto [middle, radius] = EstimateDomain::at(expected, i);
      const V actual = load<V>(values_.data() + i);
      const V closest = greater(lesser(actual, middle + radius), middle - radius);
      const V size =
          greater(magnitude(middle), scale == nullptr ? V{} : magnitude(load<V>(scale + i)));
      const V is_narrow = flag<V>(radius <= greater(size / 32, splat<V>(format.min_normal / 4)));
      V passes = nearest(closest, format) == actual ? is_narrow : V{};
      if (!takes_zero) passes = actual == 0 ? V{} : passes;
      if (count - i < kWidth<V>)
        passes = lane_numbers<V>() < static_cast<double>(count - i) ? passes : V{};
      store(is_settled_.data() + i, passes);
      settled += passes;
    }
    return static_cast<int64_t>(first_lane(total(settled)));
  }

  const OutputJob& job_;
  const Arithmetic& arithmetic_;
  Workspace& workspace_;
  Evaluator<EstimateDomain> evaluator_;
  alignas(64) std::array<double, kBlock + kPadding> values_;
  alignas(64) std::array<double, kBlock + kPadding> is_settled_;
  std::array<int, kBlock> picks_;
};

}  // namespace opfuzz::oracle
