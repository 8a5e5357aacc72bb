#pragma once

#include "oracles/estimates/estimate_domain.h"
#include "oracles/evaluation/evaluator.h"
#include "oracles/evaluation/output_job.h"

namespace opfuzz::oracle {

/// Shows `observe(start, count, references)` each block of an output that is not exact.
template <class V>
void for_each_reference(const OutputJob& job, const auto& observe) {
  const Arithmetic exact = job.arithmetic(Purpose::reference);
  Workspace workspace;
  Evaluator<EstimateDomain<V>> evaluator(job.formula, job.output, exact, workspace, kRowsForAll);
  for (int64_t start = 0; start < job.output.size; start += EstimateDomain<V>::kBlock) {
    const int64_t count = std::min(EstimateDomain<V>::kBlock, job.output.size - start);
    observe(start, count, evaluator.read(job.output.node, start, count).lanes[0]);
  }
}

}  // namespace opfuzz::oracle
