#include "generators/quantized_values.h"

#include <algorithm>
#include <cmath>

#include "generators/blocks.h"
#include "generators/distributions.h"
#include "generators/schedule.h"
#include "generators/value_writer.h"
#include "model/row_tracing.h"

namespace opfuzz {
namespace {

Part part_of(const Operator& op, size_t input) { return op.hint_for(input).part; }

/// What the tensors of one call have in common.
struct Style {
  /// Only then is a scaled total exactly halfway in every kernel.
  bool has_powers_of_two;
  /// Levels near their zero point give small totals, and so a tie in every few results.
  bool is_small;
  /// Levels at the ends of their range saturate 16-bit sums of two products.
  bool is_extreme;
  /// Scales a last bit from a power of two give a multiplier that rounds up to one.
  bool is_near_powers;
};

double draw_zero_point(Choices& choices, const ValueLimit& range, DType dtype) {
  const double middle = lowest_of(dtype) < 0 ? 0 : (format_of(dtype).max + 1) / 2;
  const double any = range.low + std::floor((range.high - range.low + 1) * choices.fraction());
  const double near = middle + static_cast<double>(choices.between(-9, 9));
  return std::clamp(
      choices.pick({middle, middle, near, near, near, any, any, any, range.low, range.high}),
      range.low, range.high);
}

/// Returns the one that they lie around.
double fill_zero_points(Choices& choices, ValueWriter& writer) {
  const double usual = draw_zero_point(choices, writer.range(), writer.dtype());
  const double spread = writer.size() == 1 ? 0 : choices.pick({0, 1, 3, 3, 20});
  writer.fill(choices, whole_between(usual - spread, usual + spread));
  return usual;
}

void fill_levels(Choices& choices, const Style& style, double zero_point, ValueWriter& writer) {
  const auto [low, high] = writer.range();
  if (style.is_small) {
    const double reach = choices.pick({1, 2, 3, 8});
    return writer.fill(choices, whole_between(zero_point - reach, zero_point + reach));
  }
  const double any = low + std::floor((high - low + 1) * choices.fraction());
  switch (style.is_extreme ? choices.weighted({0, 40, 30, 30})
                           : choices.weighted({80, 4, 2, 2, 6, 6})) {
    case 0:
      return writer.fill(choices, writer.is_narrowed()
                                      ? whole_between(low, high)
                                      : Distribution{.kind = Distribution::Kind::bits});
    case 1:
      return writer.fill(choices,
                         {.low = 0, .high = 2, .whole = true, .scale = high - low, .offset = low});
    case 2: return writer.fill(choices, whole_between(high - choices.pick({0, 2}), high));
    case 3: return writer.fill(choices, whole_between(low, low + choices.pick({0, 2})));
    case 4: return writer.fill(choices, whole_between(any, any));
    default: return writer.fill(choices, whole_between(any - 6, any + 6));
  }
}

/// Those of one tensor are mostly alike, so that one output scale suits all its channels.
void fill_scales(Choices& choices, const Style& style, bool may_be_signed, ValueWriter& writer) {
  const bool is_narrow = format_of(writer.dtype()).max < 1e6;
  const auto usual = static_cast<int>(choices.percent(88) || is_narrow ? choices.between(-8, 0)
                                                                       : choices.between(-24, 8));
  const int spread = choices.pick({0, 1, 1, 1, 2, 5});
  const bool is_signed = may_be_signed && choices.percent(15);
  Choices bulk(choices.bits(4));
  for (int64_t i = 0; i < writer.size(); ++i) {
    double significand = style.has_powers_of_two ? 1 : 1 + bulk.fraction();
    if (style.is_near_powers) significand = bulk.pick({1 + 0x1p-23, 2 - 0x1p-22, 2 - 0x1p-23});
    const double scale = std::ldexp(significand, usual - static_cast<int>(bulk.below(spread + 1)));
    writer.put(i, is_signed ? scale * bulk.pick({1, 1, 1, -1, -1, 0}) : scale);
  }
  // A channel that training has left with next to no weights.
  if (writer.size() > 1 && !is_narrow && choices.percent(3)) {
    const int64_t channel = choices.below(writer.size());
    writer.put(channel,
               std::ldexp(1.3, std::max(usual - static_cast<int>(choices.between(10, 30)), -40)));
  }
}

/// Levels of the whole range, under scales that leave a sum no smaller than its bias.
void fill_plainly(Choices& choices, Part part, ValueWriter& writer) {
  const auto [low, high] = writer.range();
  const double middle = std::ceil((low + high) / 2);
  if (part == Part::scale) return writer.fill(choices, {.low = 0.25, .high = 1});
  writer.fill(choices, part == Part::levels ? whole_between(low, high)
                                            : whole_between(middle - 1, middle + 1));
}

/// A tensor's zero point follows it, with only its scale between them.
int zero_point_of(const Operator& op, const Call& call, size_t levels) {
  for (size_t i = levels + 1; i < call.inputs.size() && part_of(op, i) > Part::levels; ++i) {
    if (part_of(op, i) == Part::zero_point && call.inputs[i].size() > 0) return static_cast<int>(i);
  }
  return -1;
}

/// A power of two by which to move fitted multipliers. Large ones overflow the 16 or 32 bits
/// through which results are narrowed, and tiny ones the count of a shift.
double draw_excursion(Choices& choices, const ValueLimit& allowed, const ValueLimit& range) {
  const int up = std::max(std::ilogb(std::min(allowed.high, 0x1p16) / range.high), 0);
  const int down = std::max(std::ilogb(range.low / std::max(allowed.low, 0x1p-44)), 0);
  switch (choices.weighted({186, 4, 5, 2, 3})) {
    case 0: return 1;
    case 1: return std::ldexp(1, up);
    case 2: return std::ldexp(1, std::max(up - static_cast<int>(choices.below(12)), 0));
    case 3: return std::ldexp(1, -down);
    default: return std::ldexp(1, -static_cast<int>(choices.between(0, down)));
  }
}

/// `wanted`, or else a factor that brings the multipliers within the limit, a power of two if it
/// can be.
double factor_into(const ValueLimit& allowed, const ValueLimit& range, double wanted) {
  if (range.high * wanted > allowed.high)
    wanted = std::ldexp(1, std::ilogb(allowed.high / range.high));
  if (range.low * wanted < allowed.low)
    wanted = std::ldexp(1, -std::ilogb(range.low / allowed.low));
  return range.high * wanted <= allowed.high
             ? wanted
             : std::sqrt(allowed.low / range.low * allowed.high / range.high);
}

}  // namespace

bool has_quantized_values(const Operator& op, const Call& call, size_t input) {
  const DType dtype = call.inputs[input].dtype;
  const Part part = part_of(op, input);
  // Levels that are floats have the usual hostile values.
  return is_block(dtype) || (part != Part::none && !(part == Part::levels && is_float(dtype)));
}

void fit_multipliers(Choices& choices, const Target& target, Call& call) {
  const Operator& op = *target.op;
  const ValueLimit& allowed = target.limits.multiplier;
  const auto rescale = [&](size_t input, double factor) {
    Elements& scales = call.inputs[input].values;
    ValueWriter writer(scales, target.input_limit(input).values);
    for (int64_t i = 0; i < scales.size(); ++i)
      writer.put(i, std::clamp(scales.value(i) * factor, 0x1p-40L, 0x1p40L));
  };
  if (const ValueLimit drawn = multiplier_range(op, call);
      drawn.high / drawn.low > allowed.high / allowed.low / 4) {
    for (const std::vector<size_t>& factors : op.multipliers) {
      for (const size_t i : factors) {
        call.inputs[i].values.fill_bits(encode(DType::f32, 1));
        rescale(i, 1);
      }
    }
  }
  rescale(op.result_scale,
          1 / factor_into(allowed, multiplier_range(op, call),
                          draw_excursion(choices, allowed, multiplier_range(op, call))));
  // The declaration may hold the result's scale where it is.
  const double rest = factor_into(allowed, multiplier_range(op, call), 1);
  if (rest == 1) return;
  rescale(op.multipliers[0][0], rest);
  if (op.multipliers.size() > 1 && op.multipliers[1][0] != op.multipliers[0][0])
    rescale(op.multipliers[1][0], rest);
}

void keep_multipliers(const Target& target, const Call& first, Call& later) {
  if (factor_into(target.limits.multiplier, multiplier_range(*target.op, later), 1) == 1) return;
  for (size_t i = 0; i < later.inputs.size(); ++i) {
    if (part_of(*target.op, i) == Part::scale && !target.input_limit(i).constant)
      later.inputs[i].values.fill_bits(first.inputs[i].size() > 0 ? first.inputs[i].values.bits(0)
                                                                  : encode(DType::f32, 1));
  }
}

void draw_quantized_values(Choices& choices, const Target& target, const Formula& formula,
                           bool are_plain, Call& call) {
  const Operator& op = *target.op;
  std::optional<Style> style;
  std::array<double, SignatureText::kMaxOperands> zero_points{};
  // From the last, so that a zero point is there before its levels are drawn.
  for (size_t i = call.inputs.size(); i-- > 0;) {
    Operand& input = call.inputs[i];
    if (input.size() == 0 || !has_quantized_values(op, call, i)) continue;
    if (is_block(input.dtype)) {
      draw_blocks(choices,
                  are_plain ? BlockUse::measured
                            : (formula.rows.empty() ? BlockUse::decoded : BlockUse::summed),
                  input.values);
      continue;
    }
    ValueWriter writer(input.values, target.input_limit(i).values);
    if (are_plain) {
      fill_plainly(choices, part_of(op, i), writer);
      continue;
    }
    if (!style) {
      const bool has_powers_of_two = choices.percent(40);
      const bool is_long = longest_sum(formula) >= kLongRow;
      const bool is_small = choices.percent(has_powers_of_two ? 45 : 20);
      style = {has_powers_of_two, is_small, choices.percent(is_long ? 40 : 14), choices.percent(5)};
    }
    if (part_of(op, i) == Part::scale) {
      fill_scales(choices, *style, !op.requantizes(), writer);
    } else if (part_of(op, i) == Part::zero_point) {
      zero_points.at(i) = fill_zero_points(choices, writer);
    } else {
      const int point = zero_point_of(op, call, i);
      fill_levels(choices, *style,
                  point >= 0 ? zero_points.at(point)
                             : std::ceil((writer.range().low + writer.range().high) / 2),
                  writer);
    }
  }
}

}  // namespace opfuzz
