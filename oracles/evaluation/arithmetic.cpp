#include "oracles/evaluation/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace opfuzz::oracle {
namespace {

/// Lengths and indices are i64 too, but need no more room than an i32 does.
bool has_wide_integers(const Operand& input) {
  if (!input.present || input.dtype != DType::i64) return false;
  for (int64_t i = 0; i < input.values.size(); ++i) {
    const auto value = static_cast<int64_t>(input.values.bits(i));
    if (value != static_cast<int32_t>(value)) return true;
  }
  return false;
}

}  // namespace

Arithmetic::Arithmetic(const Numerics& declared, const Call& call, DType output_dtype,
                       Purpose purpose)
    : numerics(declared),
      output(output_dtype),
      exact(purpose == Purpose::reference || declared.has_fixed_tolerance()),
      is_typical(purpose == Purpose::typical),
      inflation(purpose == Purpose::verdict ? 1 + 0x1p-8 : 1) {
  const bool has_f64 =
      output == DType::f64 || std::ranges::any_of(call.inputs, [](const Operand& input) {
        return input.present && input.dtype == DType::f64;
      });
  const DType compute_dtype = numerics.compute_dtype(has_f64);
  const DType accumulate_dtype = numerics.accumulate_dtype(has_f64);
  needs_wide = has_f64 || compute_dtype == DType::f64 || accumulate_dtype == DType::f64 ||
               std::ranges::any_of(call.inputs, has_wide_integers);
  compute = rounding_to(compute_dtype);
  accumulate = rounding_to(accumulate_dtype);
  // Declared precision is a floor, so a step may run in any wider type, and flush as that does.
  for (Rounding* rounding : {&compute, &accumulate}) {
    for (const DType wider : exact ? DTypeSet{} : numerics.flush_subnormals) {
      if (!format_of(wider).contains(rounding->format)) continue;
      rounding->flush_below = std::max(rounding->flush_below, format_of(wider).min_normal);
    }
  }
  last_step_margin = has_f64 && !exact ? 0x1p-62 : 0;
  store_covers_last_step = compute.format.contains(format_of(output));
  if (!exact) matmul_operands = numerics.matmul_format();
  if (!numerics.functions.empty()) division_error = accuracy(Function::div).ulp * compute.ulp;
}

double Arithmetic::flush_below(DType dtype) const {
  const bool flushes = !exact && numerics.flush_subnormals.contains(dtype);
  return flushes ? format_of(dtype).min_normal : 0;
}

Detours Arithmetic::detours_to(DType dtype) const {
  if (exact) return {};
  const Format& f32 = format_of(DType::f32);
  const Format& format = format_of(dtype);
  return {.through_f32 = !format.contains(f32) && f32.contains(compute.format),
          .through_compute = compute.format.precision != f32.precision &&
                             compute.format.precision > format.precision &&
                             compute.format.contains(format)};
}

Rounding Arithmetic::rounding_to(DType dtype) const {
  const Format& format = format_of(dtype);
  const double ulp = 2 * format.unit_roundoff() * inflation;
  return {.format = format,
          .relative = numerics.any_rounding ? ulp : ulp / 2,
          .ulp = ulp,
          .flush_below = flush_below(dtype),
          .directed = numerics.any_rounding};
}

double Arithmetic::depth(Step step, int64_t length) const {
  // Enough for a term's own steps, and for joining a few partial sums.
  constexpr double kTypicalDepth = 4;
  const bool is_running = is_running_mean(step);
  if (is_typical && (adds_in_sequence(length) || !accumulate.directed)) {
    // Roundings to nearest are independent, so their errors add up as a random walk does.
    const bool walks = is_running || !adds_in_sequence(length);
    return kTypicalDepth + (walks ? std::sqrt(static_cast<double>(length)) : 0);
  }
  if (is_running || numerics.sum_order == SumOrder{}) return SumRule::kAnyDepth;
  const bool has_three_products = step == Step::contract && numerics.splits_products();
  return static_cast<double>(numerics.sum_order.depth(length)) * (has_three_products ? 3 : 1);
}

double Arithmetic::exp_cutoff() const {
  // e^-220 times the largest f32 is 2^-40 of the smallest, and e^-1500 does as much for f64.
  const double cutoff = needs_wide ? 1500 : 220;
  const Accuracy declared = accuracy(Function::exp);
  const bool may_round_up = compute.directed && compute.flush_below == 0;
  const bool may_err =
      (declared.abs != 0 && declared.abs_range[0] < -cutoff) || declared.domain[0] > -HUGE_VAL;
  return exact || may_round_up || may_err ? HUGE_VAL : cutoff;
}

Accuracy Arithmetic::accuracy(Function function) const {
  return declared_accuracy(name_of(function)).value_or(usual_accuracy(name_of(function)));
}

std::optional<Accuracy> Arithmetic::declared_accuracy(std::string_view name) const {
  const auto found = numerics.functions.find(name);
  if (found == numerics.functions.end()) return std::nullopt;
  return found->second;
}

}  // namespace opfuzz::oracle
