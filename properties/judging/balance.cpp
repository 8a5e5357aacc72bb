#include "properties/judging/balance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/bulk.h"

namespace opfuzz {
namespace {

struct Total {
  long double sum = 0;
  long double magnitudes = 0;
  long double terms = 0;  ///< Those that are not zero.
  double smallest = HUGE_VAL;
  bool has_nan = false;

  void add(const Elements& values) {
    std::array<double, 512> block;
    for (int64_t start = 0; start < values.size(); start += std::ssize(block)) {
      const int64_t count = std::min(std::ssize(block), values.size() - start);
      decode_all(values.dtype(), values.at(start), count, block.data());
      for (const double value : std::span(block).first(count)) {
        has_nan |= std::isnan(value);
        if (value == 0 || !std::isfinite(value)) {
          magnitudes = std::isinf(value) ? HUGE_VALL : magnitudes;
          continue;
        }
        sum += value;
        magnitudes += std::fabs(value);
        ++terms;
        smallest = std::min(smallest, std::fabs(value));
      }
    }
  }
  bool is_finite() const { return !has_nan && std::isfinite(magnitudes); }
};

/// A clamp, a NaN, a row of -inf or an empty one each leave a result that no input moves.
bool has_every_path(const Operator& op, const Call& call) {
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = op.signature.attributes[i];
    if (is_bound(spec.kind) && !spec.is_open(call.attributes[i], call.outputs[0].dtype))
      return false;
  }
  Total saved;
  saved.add(call.inputs[call.inputs.size() - 2].values);
  return saved.is_finite() && std::ranges::all_of(call.inputs, &Operand::needs_gradient);
}

}  // namespace

Balance check_balance(const Operator& op, const Numerics& numerics, const Call& call,
                      std::span<const Elements> gradients) {
  if (op.forward == nullptr || !op.forward->follows_shift || numerics.has_fixed_tolerance() ||
      !has_every_path(op, call))
    return {};
  const Operand& incoming = call.inputs.back();
  Total given;
  Total returned;
  given.add(incoming.values);
  for (const Elements& gradient : gradients) returned.add(gradient);
  if (!given.is_finite() || !returned.is_finite()) return {};

  // A share is a count, a quotient and a store, in the coarsest type at worst. Overlapping windows
  // or a broadcast then add up to all of the incoming terms in one element.
  const bool has_f64 = incoming.dtype == DType::f64;
  double roundoff = 0;
  double least = 0;
  for (const DType dtype :
       {incoming.dtype, gradients[0].dtype(), numerics.compute_dtype(has_f64)}) {
    roundoff = std::max(roundoff, format_of(dtype).unit_roundoff());
    least = std::max(least, format_of(dtype).min_normal);
  }
  const double summing = format_of(numerics.accumulate_dtype(has_f64)).unit_roundoff();
  const auto elements = static_cast<long double>(call.largest_operand());
  const long double limit = (numerics.any_rounding ? 2 : 1) *
                                (4 * roundoff + (given.terms + elements) * summing) *
                                given.magnitudes +
                            2 * elements * least;
  if (std::fabs(returned.sum - given.sum) <= limit)
    return {.is_tight = 4 * limit <= given.smallest};
  return {
      Failure{.kind = FailureKind::unbalanced,
              .message = fmt::format(
                  "unbalanced: its gradients add up to {:.6g}, and the incoming ones to {:.6g}. "
                  "Tied elements must share one gradient between them",
                  static_cast<double>(returned.sum), static_cast<double>(given.sum))}};
}

}  // namespace opfuzz
