#include "oracles/measurement.h"

#include <opfuzz/oracles/oracle.h>

#include <algorithm>

#include "oracles/lowering/lowering.h"

namespace opfuzz {

Measurement measure(const Operator& op, const Call& call, const Numerics& numerics,
                    const Elements& actual) {
  using oracle::opfuzz_measure;
  Formula formula;
  op.build(formula, call, numerics);
  oracle::FlatFormula flat;
  oracle::lower(formula, flat);
  const oracle::OutputJob job(op, flat, 0, numerics);
  Measurement measurement;
  Oracle verdict(op, call, numerics);
  std::vector<FailingRun>& runs = measurement.failing;
  const auto note = [&](int64_t position) {
    if (runs.empty() || runs.back().last + 1 != position) runs.push_back({position, position});
    runs.back().last = position;
    return true;
  };
  measurement.bounded = OPFUZZ_ISA_FUNCTION(opfuzz_measure)(job, actual, measurement.errors, note);
  if (!job.is_exact && job.arithmetic(oracle::Purpose::verdict).needs_wide) {
    const Judgement judgement = verdict.judge(0, actual);
    std::ranges::for_each(judgement.rejected, note);
    measurement.bounded = judgement.bounded;
    return measurement;
  }
  const auto passes = [&](int64_t position) {
    return verdict.acceptance(0, position).admits(actual.value(position));
  };
  for (auto& [first, last] : runs) {
    while (first <= last && passes(first)) ++first;
    while (first < last && passes(last)) --last;
  }
  std::erase_if(runs, [](const FailingRun& run) { return run.first > run.last; });
  return measurement;
}

}  // namespace opfuzz
