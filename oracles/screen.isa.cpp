// The entry points of the vectorised oracle. They share one file so that the evaluators are
// compiled once for each instruction set.

#include "oracles/error_measurement.h"
#include "oracles/estimates/estimate_screen.h"
#include "oracles/integers/exact_parts.h"
#include "oracles/integers/integer_domain.h"
#include "oracles/integers/vector_integer_domain.h"
#include "oracles/measurement.h"
#include "oracles/references.h"

namespace opfuzz::oracle {
namespace {

void screen_exact(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                  const Suspect& suspect) {
  Workspace workspace;
  Evaluator<VectorIntegerDomain> evaluator(job.formula, job.output, arithmetic, workspace,
                                           kRowsForAll);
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

/// Rounding this to a narrower type gives what rounding the number itself would.
double rounded_to_odd_f32(double number) {
  const auto nearest = static_cast<float>(number);
  const uint32_t is_inexact = std::islessgreater(static_cast<double>(nearest), number) ? 1 : 0;
  const uint32_t is_above = std::fabs(nearest) > std::fabs(number) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - is_above) | is_inexact);
}

void add_errors(const Elements& actual, int64_t start, int64_t count, const double* references,
                ErrorStatistics& errors) {
  using V = Doubles;
  const Format format = format_of(actual.dtype());
  const bool has_fixed_step = !is_float(actual.dtype());
  alignas(64) std::array<double, EstimateDomain<Doubles>::kBlock + kPadding> sizes;
  decode_all(actual.dtype(), actual.at(start), count, sizes.data());
  std::fill_n(sizes.begin() + count, kPadding, kNan<V>);
  V measured{};
  V sum{};
  V worst = splat<V>(-1);
  for (int64_t i = 0; i < count; i += kWidth<V>) {
    const V reference = load<V>(references + i);
    // The reciprocal of a power of two is its exponent, negated.
    const V per_ulp = has_fixed_step
                          ? splat<V>(1)
                          : std::bit_cast<V>(2 * bits_of(1.0) - bits_of(ulp_at(reference, format)));
    const V error = (load<V>(sizes.data() + i) - reference) * with_sign(per_ulp, reference);
    const auto counts = magnitude(error) < kInfinity<V>;
    const V size = counts ? magnitude(error) : splat<V>(-1);
    store(sizes.data() + i, size);
    measured += flag<V>(counts);
    sum += counts ? error : V{};
    worst = greater(size, worst);
  }
  errors.measured += static_cast<int64_t>(first_lane(total(measured)));
  errors.signed_sum += first_lane(total(sum));
  if (first_lane(greatest(worst)) <= errors.worst) return;
  errors.worst = first_lane(greatest(worst));
  errors.worst_position = start + (std::ranges::find(sizes, errors.worst) - sizes.begin());
}

}  // namespace

int64_t opfuzz_screen(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                      const Suspect& suspect) {
  if (!job.is_exact) return screen_rounded<Doubles>(job, arithmetic, actual, suspect);
  screen_exact(job, arithmetic, actual, suspect);
  return actual.size();
}

void opfuzz_evaluate_exactly(const FlatFormula& formula, const FlatFormula::Output& output,
                             const Arithmetic& arithmetic, Elements& values,
                             IntegerRange& results) {
  Workspace workspace;
  Evaluator<VectorIntegerDomain> evaluator(formula, output, arithmetic, workspace, kRowsForAll);
  IntegerRange range{0, 0};
  for (int64_t start = 0; start < values.size(); start += IntegerDomain::kBlock) {
    const int64_t count = std::min(IntegerDomain::kBlock, values.size() - start);
    const int64_t* __restrict from = evaluator.read(output.node, start, count).lanes[0];
    auto* __restrict to = reinterpret_cast<int64_t*>(values.at(start));
    for (int64_t i = 0; i < count; ++i) {
      to[i] = from[i];
      range = {std::min(range.lo, from[i]), std::max(range.hi, from[i])};
    }
  }
  results = range;
}

void opfuzz_references(const OutputJob& job, Elements& values) {
  if (!job.is_exact) {
    return for_each_reference(job, [&](int64_t start, int64_t count, const double* references) {
      std::array<double, EstimateDomain<Doubles>::kBlock + kPadding> odd;
      const bool rounds_twice = job.dtype != DType::f32;
      if (rounds_twice)
        std::transform(references, references + count, odd.begin(), rounded_to_odd_f32);
      encode_all(job.dtype, rounds_twice ? odd.data() : references, count, values.at(start));
    });
  }
  Elements bits(DType::i64, values.size());
  IntegerRange range{};
  opfuzz_evaluate_exactly(job.formula, job.output, job.arithmetic(Purpose::reference), bits, range);
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, bits.bits(i));
}

void opfuzz_measure_error(const OutputJob& job, const Elements& actual, MeasuredError& measured) {
  measured = measure_error<Doubles>(job, actual);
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

int64_t opfuzz_measure(const OutputJob& job, const Elements& actual, ErrorStatistics& errors,
                       const Suspect& suspect) {
  const auto add = [&](int64_t start, int64_t count, const double* references) {
    add_errors(actual, start, count, references, errors);
  };
  const Arithmetic arithmetic = job.arithmetic(Purpose::screen);
  Workspace workspace;
  if (EstimateScreen<Doubles>::is_worth_it(job, arithmetic)) {
    EstimateScreen<Doubles> screen(job, arithmetic, workspace);
    if (screen.gives_references()) return screen.run_all(actual, suspect, add);
  }
  if (!job.is_exact) for_each_reference(job, add);
  return job.is_exact || !arithmetic.needs_wide ? opfuzz_screen(job, arithmetic, actual, suspect)
                                                : 0;
}

}  // namespace opfuzz::oracle
