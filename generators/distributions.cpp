#include "generators/distributions.h"

#include <algorithm>
#include <cmath>

#include "model/sum_rule.h"

namespace opfuzz {
namespace {

using Kind = Distribution::Kind;
using Weights = std::array<int, kValueClasses>;

// In the order of ValueClass. Whole rows are chosen apart.
constexpr Weights kForMovement{10, 0, 5, 0, 35, 0, 0, 0, 50, 0, 0};
constexpr Weights kForElements{38, 5, 9, 0, 2, 1, 2, 20, 13, 7, 3};
constexpr Weights kForExtremes{25, 15, 20, 0, 15, 3, 3, 5, 8, 3, 3};
constexpr Weights kForPlainSums{22, 12, 6, 38, 2, 2, 4, 7, 2, 3, 2};
constexpr Weights kForLooseSums{3, 8, 0, 85, 0, 1, 1, 1, 0, 1, 0};
constexpr Weights kForOtherSums{46, 10, 10, 0, 3, 2, 14, 9, 2, 3, 1};
constexpr Weights kForScores{50, 11, 11, 0, 3, 2, 10, 8, 1, 3, 1};
constexpr Weights kForIntegers{25, 5, 25, 0, 8, 2, 0, 10, 22, 0, 3};

double power_of_two(int64_t exponent) { return std::ldexp(1.0, static_cast<int>(exponent)); }

/// Small whole numbers, sparse enough that every order of summing is exact and the result's type
/// holds the total. One missing term then shows, however long the sum.
Distribution exact_terms(Choices& choices, const ValueUse& use, DType dtype) {
  const auto length = static_cast<double>(std::max<int64_t>(use.length, 1));
  const double absolute_room = power_of_two(use.accumulate.precision - 1) / length;
  const double total_room =
      power_of_two(std::min(use.result.precision, use.compute.precision)) / 4 / std::sqrt(length);
  double room = std::min({absolute_room, total_room, 64.0});
  const double density = std::min({absolute_room, total_room * total_room, 1.0});
  if (use.multiplies) room = std::sqrt(room);
  const int64_t largest = choices.log_between(
      1, static_cast<int64_t>(std::clamp(room, 1.0, power_of_two(format_of(dtype).precision))));
  return {.low = 1,
          .high = static_cast<double>(largest + 1),
          .whole = true,
          .scale = power_of_two(choices.pick({0, 0, 0, -3, 1})),
          .negated = 0.5,
          .zeroed = choices.percent(20) ? 1 - density / 4
                                        : 1 - (use.multiplies ? std::sqrt(density) : density)};
}

Distribution large_mean(Choices& choices, const ValueUse& use, DType dtype) {
  // The mean's own error must stay well under the spread, or nothing could be concluded.
  const double room =
      0x1p-6 / (use.sum_error + SumRule::kRoundingsOfMean * use.compute.unit_roundoff());
  double most = use.adds && !use.can_be_exact && !use.exponentiates ? room : 0x1p16;
  if (use.has_scores()) most = std::min(std::sqrt(room) / 4, 64.0);
  if (use.stays_tame) most = std::min(most, 8.0);
  const double ratio =
      std::clamp(std::min(most, power_of_two(format_of(dtype).precision - 1)), 2.0, 0x1p40);
  const auto top = static_cast<int64_t>(ratio);
  const auto mean =
      static_cast<double>(choices.log_between(choices.percent(50) ? (top + 7) / 8 : 1, top));
  return {.low = -1, .high = 1, .offset = mean * choices.sign()};
}

Distribution magnitudes(Choices& choices, double low, double high, const ValueUse& use) {
  const double negated =
      use.sum_error > 0x1p-8 ? choices.pick({0.0, 1.0}) : choices.pick({0.5, 0.5, 0.5, 0.0, 1.0});
  return {.kind = Kind::log_uniform, .low = low, .high = high, .negated = negated};
}

Distribution draw_band(Choices& choices, const ValueUse& use, const Format& format) {
  int64_t lowest = std::ilogb(format.min_normal);
  int64_t highest = std::ilogb(format.max) - 1;
  if (use.adds) {
    // Squares and products of the terms should mostly stay in range too.
    const double max =
        std::min(use.compute.max, use.accumulate.max / static_cast<double>(use.length + 1));
    lowest = std::max<int64_t>(lowest, std::ilogb(use.compute.min_normal) / 2);
    highest = std::clamp<int64_t>(std::ilogb(max) / 2 - 1, lowest, highest);
  }
  if (use.stays_tame) {
    lowest = std::max<int64_t>(lowest, -6);
    highest = std::min<int64_t>(highest, 2);
  } else if (choices.percent(60)) {
    lowest = std::max<int64_t>(lowest, -12);
    highest = std::min<int64_t>(highest, use.has_scores() ? 3 : 12);
  }
  const int64_t start = choices.between(lowest, highest);
  const int64_t width = choices.pick({1, 1, 4, 12});
  return magnitudes(choices, power_of_two(start),
                    power_of_two(std::min(start + width, highest + 1)), use);
}

Distribution draw_unhinted(Choices& choices, ValueClass value_class, const ValueUse& use,
                           const ValueWriter& writer) {
  const DType dtype = writer.dtype();
  const Format& format = format_of(dtype);
  const bool is_narrow = use.adds && use.compute.max < kNarrowRange;
  const bool stays_small = is_narrow || use.has_scores();
  double radius = 100;
  if (is_float(dtype))
    radius = stays_small ? choices.pick({1, 1, 2}) : choices.pick({1, 1, 4, 4, 16, 128});
  if (use.stays_tame && is_float(dtype)) radius = std::min(radius, 8.0);
  switch (value_class) {
    case ValueClass::moderate: return {.low = -radius, .high = radius};
    case ValueClass::one_sign: return {.low = radius / 8, .high = radius, .scale = choices.sign()};
    case ValueClass::small_integers: {
      const double largest = stays_small ? 2 : choices.pick({1, 3, 8});
      return {.low = -largest,
              .high = largest + 1,
              .whole = true,
              .scale = is_float(dtype) ? choices.pick({1.0, 1.0, 0.5}) : 1};
    }
    case ValueClass::exact_sums: return exact_terms(choices, use, dtype);
    case ValueClass::distinct: {
      const auto count = static_cast<double>(std::bit_ceil(static_cast<uint64_t>(writer.size())));
      if (count > power_of_two(format.precision) && (use.only_moves || !is_float(dtype)))
        return {.kind = Kind::bits};
      if (use.only_moves || !is_float(dtype)) return {.kind = Kind::distinct, .low = 1, .high = 1};
      return {.kind = Kind::distinct, .low = -count / 2, .high = 2 * radius / count};
    }
    case ValueClass::constant: return {.high = 0, .offset = radius * (2 * choices.fraction() - 1)};
    case ValueClass::large_mean: return large_mean(choices, use, dtype);
    case ValueClass::band: return draw_band(choices, use, format);
    case ValueClass::whole_range:
      if (use.only_moves || (!is_float(dtype) && choices.percent(60))) return {.kind = Kind::bits};
      return magnitudes(choices, format.step, format.max, use);
    case ValueClass::tiny: {
      // Values whose products are subnormal matter as much as those that are so themselves.
      const double top = choices.percent(25) ? std::sqrt(format.min_normal) : format.min_normal;
      return magnitudes(choices, std::max(format.step, top * format.unit_roundoff()), top * 8, use);
    }
    case ValueClass::huge: break;
    // These have values of their own wherever there is a sum.
    case ValueClass::exact_rows:
    case ValueClass::few_terms: return {.low = -radius, .high = radius};
  }
  const double top = choices.percent(30) ? 4 * std::sqrt(format.max) : format.max;
  return magnitudes(choices, top / 16, top, use);
}

/// The error of a function's calls beyond what it usually has, in ULP.
double extra_ulps(const Numerics& numerics, Function function) {
  const auto declared = numerics.functions.find(name_of(function));
  if (declared == numerics.functions.end()) return 0;
  return std::max(declared->second.ulp - usual_accuracy(name_of(function)).ulp, 0.0);
}

/// Whether the profile bounds little at the ends of the range.
bool loses_extremes(const Target& target, const Format& compute) {
  const auto has_absolute_error = [](const auto& function) { return function.second.abs > 0; };
  return target.numerics.any_rounding || format_of(target.dtype).max > 2 * compute.max ||
         (compute.max < kNarrowRange && !target.numerics.flush_subnormals.empty()) ||
         std::ranges::any_of(target.numerics.functions, has_absolute_error);
}

}  // namespace

ValueUse::ValueUse(DType dtype)
    : compute(format_of(dtype)), accumulate(format_of(dtype)), result(format_of(dtype)) {}

ValueUse::ValueUse(const Target& target, const Formula& formula) : ValueUse(target.result_dtype) {
  // A product on quantized weights bounds nothing at either end of the range.
  const bool has_quantized_weights =
      target.op->quantizes_activations && !is_float(target.weight_dtype);
  // Nor does a backward pass, whose products of many factors overflow.
  const bool is_backward = target.op->forward != nullptr &&
                           formula.find({Step::unless_overflow, Step::unspecified}) != nullptr;
  const int64_t many_elements = has_quantized_weights ? 32 : (is_backward ? 128 : 2048);
  const bool has_f64 = target.has(DType::f64);
  compute = format_of(target.numerics.compute_dtype(has_f64));
  accumulate = format_of(target.numerics.accumulate_dtype(has_f64));
  only_moves = formula.is_movement(formula.outputs[0].node, target.output_dtype(0));
  can_be_exact = formula.find({Step::mean, Step::function}) == nullptr;
  for (const Node& node : formula.nodes) {
    exponentiates |= node.step == Step::function && node.function == Function::exp;
    if (!is_reduction(node.step)) continue;
    reduces = true;
    multiplies |= node.step == Step::contract;
    if (is_extreme(node.step)) continue;
    adds = true;
    length = std::max(length, node.length);
  }
  stays_tame = (has_scores() || has_quantized_weights || is_backward ||
                (formula.computes() && loses_extremes(target, compute))) &&
               (is_backward ? formula.call->largest_operand()
                            : formula.outputs[0].shape.product()) > many_elements;
  stays_smooth = is_backward && stays_tame;
  const auto depth = static_cast<double>(
      target.numerics.running_means ? length
                                    : std::min(length, target.numerics.sum_order.depth(length)));
  sum_error = SumRule(multiplies ? Step::contract : Step::sum, accumulate.unit_roundoff(),
                      compute.unit_roundoff())
                  .first_order(depth);
  if (const auto operands = target.numerics.matmul_format();
      operands && multiplies && !target.numerics.splits_products()) {
    sum_error += 4 * operands->unit_roundoff();
  }
  for (const Node& node : formula.nodes) {
    if (node.step != Step::allow) continue;
    constexpr int64_t kRoundingsPerCall = 8;
    const Allowance& allowance = node.allowance;
    const double each = compute.unit_roundoff() * (node.operands[1] < 0 ? 1 : depth);
    step_error +=
        each * static_cast<double>(allowance.roundings + kRoundingsPerCall * allowance.calls);
    if (allowance.calls > 0)
      sum_error += 2 * each * static_cast<double>(allowance.calls) *
                   extra_ulps(target.numerics, allowance.function);
  }
  // A mean may scale its terms first, and lose each that then flushes.
  if (target.numerics.running_means && !target.numerics.flush_subnormals.empty())
    sum_error += 4 * static_cast<double>(length) * compute.min_normal;
}

ValueClass draw_value_class(Choices& choices, const ValueUse& use, DType dtype) {
  const auto weights = [&]() -> const Weights& {
    if (use.only_moves) return kForMovement;
    if (!is_float(dtype)) return kForIntegers;
    if (!use.adds) return use.reduces ? kForExtremes : kForElements;
    if (use.has_scores()) return kForScores;
    if (!use.can_be_exact) return kForOtherSums;
    // Terms of both signs cancel to about 1 / sqrt(n) of their magnitudes.
    const bool is_loose = use.sum_error * std::sqrt(static_cast<double>(use.length)) > 0x1p-6;
    return is_loose ? kForLooseSums : kForPlainSums;
  };
  Weights chances = weights();
  for (const ValueClass wild : {ValueClass::whole_range, ValueClass::tiny, ValueClass::huge}) {
    if (use.stays_tame) chances[static_cast<size_t>(wild)] = 0;
  }
  // A row's own patterns still have some.
  if (use.stays_smooth && use.reduces) {
    chances[static_cast<size_t>(ValueClass::constant)] = 0;
    if (!use.can_be_exact || !use.multiplies)
      chances[static_cast<size_t>(ValueClass::small_integers)] /= 4;
  }
  return static_cast<ValueClass>(choices.weighted(chances));
}

Distribution draw_distribution(Choices& choices, ValueClass value_class, const ValueUse& use,
                               const ValueWriter& writer, const ValueHint& hint) {
  const ValueLimit& range = writer.range();
  const bool is_whole = !is_float(writer.dtype());
  const bool is_tight =
      writer.is_narrowed() && (range.low > 0 || range.high < 0 || range.high - range.low < 1e6);
  if (writer.dtype() == DType::boolean) {
    return {.low = 1, .high = 1, .zeroed = choices.pick({0.5, 0.5, 0.5, 0.1, 0.9, 0.0, 1.0})};
  }
  // Kernels add bytes up in 16 bits for a while, and one sign near the end fills those soonest.
  if (is_whole && size_of(writer.dtype()) == 1 && use.length > 128 && choices.percent(40)) {
    const double reach = choices.pick({0, 0, 31});
    if (range.low < 0 && choices.percent(50)) return whole_between(range.low, range.low + reach);
    return whole_between(range.high - reach, range.high);
  }
  if (is_tight && choices.percent(50))
    return {.low = range.low, .high = range.high, .whole = is_whole};
  const bool follows_hint = choices.percent(85) || use.stays_smooth;
  if (follows_hint && std::isfinite(hint.high - hint.low) && value_class != ValueClass::tiny) {
    return {.low = hint.low,
            .high = hint.high,
            .whole = is_whole || value_class == ValueClass::small_integers};
  }
  Distribution rule = draw_unhinted(choices, value_class, use, writer);
  // A norm divides a row of one by the root of epsilon alone, and so magnifies its mean's error.
  const bool is_narrow_norm =
      use.compute.max < kNarrowRange && use.adds && !use.can_be_exact && !use.exponentiates;
  if (use.stays_tame && is_narrow_norm && use.length == 1 && !is_whole) {
    rule.scale /= 16;
    rule.offset /= 16;
  }
  if (range.low >= 0 || (follows_hint && hint.low >= 0)) {
    if (rule.kind == Kind::log_uniform || rule.whole) rule.negated = 0;
    rule.low = std::max(rule.low, 0.0);
    rule.scale = std::fabs(rule.scale);
    rule.offset = std::fabs(rule.offset);
  }
  return rule;
}

}  // namespace opfuzz
