#pragma once

#include "oracles/estimates/estimate_domain.h"
#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/output_job.h"

namespace opfuzz::oracle {

/// Shows `observe(start, count, references)` each block of an output that is not exact.
template <class Domain>
void observe_blocks(const OutputJob& job, const auto& observe) {
  const Arithmetic exact = job.arithmetic(Purpose::reference);
  Workspace workspace;
  Evaluator<Domain> evaluator(job.formula, job.output, exact, workspace, kRowsForAll);
  std::array<double, Domain::kBlock + kPadding> references;
  for (int64_t start = 0; start < job.output.size; start += Domain::kBlock) {
    const int64_t count = std::min(Domain::kBlock, job.output.size - start);
    const Block<double> block = evaluator.read(job.output.node, start, count);
    if constexpr (std::is_same_v<Domain, EstimateDomain<Doubles>>) {
      observe(start, count, block.lanes[0]);
    } else {
      for (int64_t i = 0; i < count; i += kWidth<Doubles>) {
        const Interval<Doubles> point = interval_at<Doubles>(block, i);
        store(references.data() + i, point.nan != 0 ? kNan<Doubles> : point.lo);
      }
      observe(start, count, references.data());
    }
  }
}

/// The same, by the quickest domain that has a rule for every step.
void for_each_reference(const OutputJob& job, const auto& observe) {
  if (job.formula.graph->find({Step::cumsum, Step::argmax}) == nullptr)
    return observe_blocks<EstimateDomain<Doubles>>(job, observe);
  observe_blocks<IntervalDomain<Doubles>>(job, observe);
}

}  // namespace opfuzz::oracle
