#pragma once

#include <opfuzz/oracles/oracle.h>

#include "model/separate_sums.h"
#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/output_job.h"
#include "oracles/intervals/interval_domain.h"

namespace opfuzz::oracle {

static_assert(kLeastSums == MeasuredError::kLeastSums, "the generators must draw enough sums");

/// For an output of floats that is not exact.
template <class V>
MeasuredError measure_error(const OutputJob& job, const Elements& actual) {
  using Real = Scalar<V>;
  using Intervals = Evaluator<IntervalDomain<V>>;
  const Arithmetic exact = job.arithmetic(Purpose::reference);
  const Arithmetic typical = job.arithmetic(Purpose::typical);
  const auto is_used = [&](size_t id) { return job.output.roles[id].is_used; };
  MeasuredError measured{.sums = typical.exact ? 0 : separate_sums(job.formula.nodes, is_used)};
  Workspace workspace;
  Intervals references(job.formula, job.output, exact, workspace, kRowsForAll);
  Intervals ranges(job.formula, job.output, typical, workspace, kRowsForAll);
  const Format format = format_of(job.dtype);
  const Real flush_below = typical.flush_on_store(job.dtype);
  std::array<Real, Intervals::kBlock + kPadding> values{};
  for (int64_t start = 0; start < actual.size(); start += Intervals::kBlock) {
    const int64_t count = std::min(Intervals::kBlock, actual.size() - start);
    decode_all(job.dtype, actual.at(start), count, values.data());
    const Real* reference = references.read(job.output.node, start, count).lanes[0];
    const Real* scale =
        job.output.scale < 0 ? reference : references.read(job.output.scale, start, count).lanes[0];
    for (int64_t i = 0; i < count; ++i) {
      const Real size = std::max(std::fabs(reference[i]), std::fabs(scale[i]));
      if (size > 0)
        measured.add_ulps(
            static_cast<double>(std::fabs(values[i] - reference[i]) / ulp_at(size, format)));
    }
    if (measured.sums == 0) continue;
    const Block<Real> block = ranges.read(job.output.node, start, count);
    for (int64_t i = 0; i < count; ++i) {
      const Interval<Real> range = interval_at<Real>(block, i);
      const Real middle = (range.lo + range.hi) / 2;
      // The interval leaves the last step's rounding to the store.
      const Real limit = (range.hi - range.lo) / 2 + std::fabs(middle) * typical.compute.relative;
      // The store's own rounding would drown the rest in a narrow type.
      const Real of_store = values[i] == 0 && flush_below > 0
                                ? flush_below
                                : ulp_at(values[i], format) * typical.compute.step_share();
      const Real error = std::max<Real>(std::fabs(values[i] - middle) - of_store, 0);
      if (range.nan == 0)
        measured.add_error(static_cast<double>(error), static_cast<double>(limit));
    }
  }
  return measured;
}

}  // namespace opfuzz::oracle
