#include <opfuzz/core/value_reductions.h>
#include <opfuzz/model/attribute.h>
#include <opfuzz/operators/building_blocks.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {

Value intermediate(const Value& x) {
  if (!x.numerics().stored_intermediates) return x;
  const DType dtype =
      is_float(x.result_dtype()) ? x.result_dtype() : x.formula().call->inputs[0].dtype;
  return is_float(dtype) ? with_scale(stored_as(dtype, x), scale_of(x)) : x;
}

Value may_be_stored(DType dtype, const Value& x) {
  const Formula& formula = x.formula();
  const bool has_f64 = formula.result_dtype == DType::f64 ||
                       std::ranges::count(formula.call->inputs, DType::f64, &Operand::dtype) > 0;
  // Every step may round to the compute type already.
  if (!is_float(dtype) || format_of(dtype).contains(format_of(x.numerics().compute_dtype(has_f64))))
    return x;
  return {x.formula(), stored_as(dtype, x).node(), x.shape(), x.scale_node()};
}

Value contract_then_add(const Value& a, const Value& b, const Value& addend) {
  const Value fused = contract(a, b, addend);
  if (!addend.present() || !a.numerics().stored_intermediates) return fused;
  return with_scale(any_of(fused, intermediate(contract(a, b)) + addend), scale_of(fused));
}

Value clamped(const Value& y, double min, double max) {
  const DType to = y.result_dtype();
  require(min <= max, "the clamp is upside down, or NaN");
  for (const double bound : {min, max})
    require(std::isinf(bound) || rounded_to(to, bound) == bound,
            "the result's type does not hold a bound of the clamp");
  require(min < HUGE_VAL && max > -HUGE_VAL, "the clamp leaves no finite result");
  if (min <= open_bound(AttributeKind::lower_bound, to).real &&
      max >= open_bound(AttributeKind::upper_bound, to).real)
    return y;
  return is_float(to) ? with_scale(clamp(y, min, max), scale_of(y)) : clamp(cast(to, y), min, max);
}

Value within(const Value& x, const Value& slack) {
  const Value error =
      slack.is_constant() ? Value(x.formula(), slack.node_in(x.formula(), {}), {}) : slack;
  return any_of(x, x + any_of(-error, error));
}

}  // namespace opfuzz
