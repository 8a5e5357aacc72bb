#include <opfuzz/oracles/output_job.h>

namespace opfuzz::oracle {

OutputJob::OutputJob(const Operator& op, const Formula& for_formula, size_t index,
                     const Numerics& declared)
    : formula(for_formula),
      output(formula.outputs[index]),
      numerics(declared),
      dtype(formula.call->outputs[index].dtype),
      is_exact(formula.is_integer() || formula.is_movement(output.node, dtype)),
      // Rounding down makes x - x a negative zero.
      checks_zero_sign(is_float(dtype) && !numerics.zero_sign_unspecified &&
                       !numerics.has_fixed_tolerance() &&
                       (is_exact || (op.checks_zero_sign && !numerics.any_rounding))) {}

bool OutputJob::rounds_through_f32(const Arithmetic& arithmetic) const {
  const Format& f32 = format_of(DType::f32);
  return !arithmetic.exact && !format_of(dtype).contains(f32) &&
         f32.contains(arithmetic.compute.format) && formula.computes();
}

}  // namespace opfuzz::oracle
