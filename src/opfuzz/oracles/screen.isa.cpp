// The entry points of the vectorised oracle. They share one file so that the evaluators are
// compiled once for each instruction set.

#include <opfuzz/oracles/estimate_screen.h>
#include <opfuzz/oracles/integer_domain.h>
#include <opfuzz/oracles/measurement.h>

namespace opfuzz::oracle {
namespace {

void screen_exact(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                  const Suspect& suspect, Workspace& workspace) {
  Evaluator<IntegerDomain> evaluator(job.formula, job.output, arithmetic, workspace);
  visit_word(job.dtype, [&](auto word) {
    using Word = decltype(word);
    for (int64_t start = 0; start < actual.size(); start += IntegerDomain::kBlock) {
      const int64_t count = std::min(IntegerDomain::kBlock, actual.size() - start);
      const int64_t* expected = evaluator.read(job.output.node, start, count).lanes[0];
      const auto* given = reinterpret_cast<const Word*>(actual.at(start));
      Word difference = 0;
      for (int64_t i = 0; i < count; ++i) difference |= given[i] ^ static_cast<Word>(expected[i]);
      for (int64_t i = 0; difference != 0 && i < count; ++i) {
        if (given[i] != static_cast<Word>(expected[i]) && !suspect(start + i)) return;
      }
    }
  });
}

}  // namespace

int64_t opfuzz_screen(const OutputJob& job, const Elements& actual, const Suspect& suspect) {
  const Arithmetic arithmetic = job.arithmetic(Purpose::screen);
  Workspace workspace;
  if (job.is_exact) {
    screen_exact(job, arithmetic, actual, suspect, workspace);
    return actual.size();
  }
  if (EstimateScreen::is_worth_it(job) && is_float(job.dtype) && !arithmetic.exact &&
      EstimateDomain::pays_for(job.formula, arithmetic)) {
    return EstimateScreen(job, arithmetic, workspace).run_all(actual, suspect);
  }
  IntervalScreen<Doubles> screen(job, arithmetic, workspace, kRowsForAll);
  screen.run_all(actual, suspect);
  return screen.bounded();
}

double opfuzz_closeness(const OutputJob& job, const Elements& actual) {
  using V = Doubles;
  constexpr int64_t kMost = IntervalDomain<V>::kBlock / 2;
  const Arithmetic arithmetic = job.arithmetic(Purpose::screen);
  const int64_t count = std::min(kMost, actual.size());
  const int64_t start = actual.size() - count;
  Workspace workspace;
  Evaluator<IntervalDomain<V>> evaluator(job.formula, job.output, arithmetic, workspace);
  const Block<double> expected = evaluator.read(job.output.node, start, count);
  std::array<double, kMost + kPadding> values;
  decode_all(job.dtype, actual.at(start), count, values.data());
  V worst{};
  for (int64_t i = 0; i < count; i += kWidth<V>) {
    const Interval<V> x = interval_at<V>(expected, i);
    const V value = load<V>(values.data() + i);
    const V reach = (x.hi - x.lo) / 2;
    const V error = magnitude(value - (x.lo + reach)) - ulp_at(value, format_of(job.dtype)) / 2;
    // An interval that reaches zero may be lopsided, and a flushed value is then at its very end.
    const auto counts = x.nan == 0 && reach > 0 && 4 * reach < magnitude(x.lo + reach);
    worst = greater(first_lanes(counts ? error / reach : V{}, count - i, V{}), worst);
  }
  return std::min(first_lane(greatest(worst)), 1.0);
}

void opfuzz_measure_errors(const OutputJob& job, const Elements& actual, ErrorStatistics& errors) {
  using V = Doubles;
  constexpr int64_t kBlock = EstimateDomain::kBlock;
  const Arithmetic exact = job.arithmetic(Purpose::reference);
  const Format format = format_of(job.dtype);
  const bool has_fixed_step = !is_float(job.dtype);
  Workspace workspace;
  Evaluator<EstimateDomain> evaluator(job.formula, job.output, exact, workspace);
  std::array<double, kBlock + kPadding> sizes;
  for (int64_t start = 0; start < actual.size(); start += kBlock) {
    const int64_t count = std::min(kBlock, actual.size() - start);
    const double* references = evaluator.read(job.output.node, start, count).lanes[0];
    decode_all(job.dtype, actual.at(start), count, sizes.data());
    V measured{};
    V sum{};
    V worst = splat<V>(-1);
    for (int64_t i = 0; i < count; i += kWidth<V>) {
      const V reference = load<V>(references + i);
      const V ulp = has_fixed_step ? splat<V>(1) : ulp_at(reference, format);
      const V error = (load<V>(sizes.data() + i) - reference) / with_sign(ulp, reference);
      const auto counts =
          lane_numbers<V>() < static_cast<double>(count - i) && magnitude(error) < kInfinity<V>;
      const V size = counts ? magnitude(error) : splat<V>(-1);
      store(sizes.data() + i, size);
      measured += flag<V>(counts);
      sum += counts ? error : V{};
      worst = greater(size, worst);
    }
    errors.measured += static_cast<int64_t>(first_lane(total(measured)));
    errors.signed_sum += first_lane(total(sum));
    if (first_lane(greatest(worst)) <= errors.worst) continue;
    errors.worst = first_lane(greatest(worst));
    errors.worst_position = start + (std::ranges::find(sizes, errors.worst) - sizes.begin());
  }
}

}  // namespace opfuzz::oracle
