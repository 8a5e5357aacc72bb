#include "oracles/evaluation/output_job.h"

namespace opfuzz::oracle {

OutputJob::OutputJob(const Operator& op, const FlatFormula& for_formula, size_t index,
                     const Numerics& declared)
    : formula(for_formula),
      output(formula.outputs[index]),
      numerics(declared),
      dtype(formula.graph->call->outputs[index].dtype),
      is_exact(output.is_exact),
      // Rounding down makes x - x a negative zero.
      // Decoders of blocks differ in the signs of their zeros.
      checks_zero_sign(has_negative_zero(dtype) && formula.graph->decoded_inputs.empty() &&
                       !numerics.zero_sign_unspecified && !numerics.has_fixed_tolerance() &&
                       (is_exact || (op.checks_zero_sign && !numerics.any_rounding))) {}

Detours OutputJob::detours(const Arithmetic& arithmetic) const {
  const Detours possible = arithmetic.detours_to(dtype);
  return (possible.through_f32 || possible.through_compute) && formula.graph->computes()
             ? possible
             : Detours{};
}

}  // namespace opfuzz::oracle
