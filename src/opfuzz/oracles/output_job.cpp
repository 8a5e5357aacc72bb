#include <opfuzz/oracles/output_job.h>

namespace opfuzz::oracle {

OutputJob::OutputJob(const Operator& op, const FlatFormula& for_formula, size_t index,
                     const Numerics& declared)
    : formula(for_formula),
      output(formula.outputs[index]),
      numerics(declared),
      dtype(formula.graph->call->outputs[index].dtype),
      is_exact(output.is_exact),
      // Rounding down makes x - x a negative zero.
      checks_zero_sign(is_float(dtype) && !numerics.zero_sign_unspecified &&
                       !numerics.has_fixed_tolerance() &&
                       (is_exact || (op.checks_zero_sign && !numerics.any_rounding))) {}

bool OutputJob::rounds_through_f32(const Arithmetic& arithmetic) const {
  return arithmetic.may_round_through_f32(dtype) && formula.computes();
}

}  // namespace opfuzz::oracle
