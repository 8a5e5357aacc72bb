#include "generators/quantized_values.h"

#include <algorithm>
#include <cmath>

#include "generators/blocks.h"
#include "generators/value_writer.h"

namespace opfuzz {
namespace {

Part part_of(const Operator& op, size_t input) {
  return op.hints[std::min(input, op.hints.size() - 1)].part;
}

Distribution between(double low, double high) {
  return {.low = low, .high = high + 1, .whole = true};
}

/// What the tensors of one call have in common.
struct Style {
  /// Only then is a scaled total exactly halfway in every kernel.
  bool has_powers_of_two;
  /// Levels near their zero point give small totals, and so a tie in every few results.
  bool is_small;
  /// Levels at the ends of their range saturate 16-bit sums of two products.
  bool is_extreme;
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
  writer.fill(choices, between(usual - spread, usual + spread));
  return usual;
}

void fill_levels(Choices& choices, const Style& style, double zero_point, ValueWriter& writer) {
  const auto [low, high] = writer.range();
  if (style.is_small) {
    const double reach = choices.pick({1, 2, 3, 8});
    return writer.fill(choices, between(zero_point - reach, zero_point + reach));
  }
  const double any = low + std::floor((high - low + 1) * choices.fraction());
  switch (style.is_extreme ? choices.weighted({0, 40, 30, 30})
                           : choices.weighted({80, 4, 2, 2, 6, 6})) {
    case 0:
      return writer.fill(choices, writer.is_narrowed()
                                      ? between(low, high)
                                      : Distribution{.kind = Distribution::Kind::bits});
    case 1:
      return writer.fill(choices,
                         {.low = 0, .high = 2, .whole = true, .scale = high - low, .offset = low});
    case 2: return writer.fill(choices, between(high - choices.pick({0, 2}), high));
    case 3: return writer.fill(choices, between(low, low + choices.pick({0, 2})));
    case 4: return writer.fill(choices, between(any, any));
    default: return writer.fill(choices, between(any - 6, any + 6));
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
    const double significand = style.has_powers_of_two ? 1 : 1 + bulk.fraction();
    const double scale = std::ldexp(significand, usual - static_cast<int>(bulk.below(spread + 1)));
    writer.put(i, is_signed ? scale * bulk.pick({1, 1, 1, -1, -1, 0}) : scale);
  }
}

/// A tensor's zero point follows it, with only its scale between them.
int zero_point_of(const Operator& op, const Call& call, size_t levels) {
  for (size_t i = levels + 1; i < call.inputs.size() && part_of(op, i) > Part::levels; ++i) {
    if (part_of(op, i) == Part::zero_point && call.inputs[i].size() > 0) return static_cast<int>(i);
  }
  return -1;
}

}  // namespace

bool has_quantized_values(const Operator& op, const Call& call, size_t input) {
  const DType dtype = call.inputs[input].dtype;
  const Part part = part_of(op, input);
  // Levels that are floats have the usual hostile values.
  return is_block(dtype) || (part != Part::none && !(part == Part::levels && is_float(dtype)));
}

void draw_quantized_values(Choices& choices, const Target& target, const Formula& formula,
                           Call& call) {
  const Operator& op = *target.op;
  std::optional<Style> style;
  std::array<double, SignatureText::kMaxOperands> zero_points{};
  // From the last, so that a zero point is there before its levels are drawn.
  for (size_t i = call.inputs.size(); i-- > 0;) {
    Operand& input = call.inputs[i];
    if (input.size() == 0 || !has_quantized_values(op, call, i)) continue;
    if (is_block(input.dtype)) {
      draw_blocks(choices, !formula.rows.empty(), input.values);
      continue;
    }
    if (!style) {
      const bool has_powers_of_two = choices.percent(40);
      const bool is_small = choices.percent(has_powers_of_two ? 45 : 20);
      style = {has_powers_of_two, is_small, choices.percent(14)};
    }
    ValueWriter writer(input.values, target.input_limit(i).values);
    if (part_of(op, i) == Part::scale) {
      fill_scales(choices, *style, !op.requantizes, writer);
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
