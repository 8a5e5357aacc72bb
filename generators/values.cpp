#include <algorithm>

#include "generators/distributions.h"
#include "generators/edges.h"
#include "generators/quantized_values.h"
#include "generators/row_values.h"
#include "generators/rows.h"

namespace opfuzz {
namespace {

/// Writes `draw(position)` at a few places, of which the last elements are the likeliest.
/// In a reduction one special value decides a whole row, so there they stay rare.
template <class Draw>
void sprinkle(Choices& choices, ValueWriter& writer, bool sparingly, const Draw& draw) {
  const int64_t size = writer.size();
  const int64_t most = sparingly ? 2 : std::min(size, 16 + size / 256);
  for (int64_t count = choices.log_between(1, most); count > 0; --count) {
    const int64_t position = choices.percent(15)
                                 ? size - 1 - choices.below(std::min<int64_t>(size, 8))
                                 : choices.below(size);
    writer.put(position, draw(position));
  }
}

bool sprinkle_edges(Choices& choices, ValueWriter& writer, const ValueUse& use) {
  if (!choices.percent(use.reduces ? 10 : 45)) return false;
  sprinkle(choices, writer, use.reduces,
           [&](int64_t) { return draw_edge(choices, writer.dtype()); });
  return true;
}

/// A loop's first and last elements often take other code, which must handle specials too. A NaN
/// gets a payload, which bit tricks can carry into the exponent or the sign.
bool put_special_at_end(Choices& choices, ValueWriter& writer, const ValueUse& use,
                        const Operator& op) {
  if (!choices.percent(use.reduces ? 2 : 15)) return false;
  const int64_t position = choices.percent(75) ? writer.size() - 1 : 0;
  writer.put(position, draw_special(choices, writer.dtype()));
  writer.add_nan_payload(position, choices.percent(50) ? UINT64_MAX : choices.bits());
  if (op.takes_signalling_nans && choices.percent(40)) writer.make_signalling(position);
  return true;
}

void enforce_limits(const Target& target, Call& call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!target.op->signature.is_saved(call, i))
      ValueWriter(call.inputs[i].values, target.input_limit(i).values).enforce_limit();
  }
}

void adjust_values(Choices& choices, const Target& target, const Formula& formula, Call& call,
                   bool are_plain = false) {
  draw_quantized_values(choices, target, formula, are_plain, call);
  if (!target.op->adjust_values) return;
  target.op->adjust_values(choices, call);
  enforce_limits(target, call);
  if (target.op->requantizes()) fit_multipliers(choices, target, call);
}

void sprinkle_roundings(Choices& choices, ValueWriter& writer, const Formula& formula,
                        const Operand& first, bool is_first, bool is_first_quantized) {
  const DType dtype = writer.dtype();
  if (dtype != formula.result_dtype && !is_block(formula.result_dtype) && choices.percent(50)) {
    sprinkle(choices, writer, false,
             [&](int64_t) { return draw_midpoint(choices, dtype, formula.result_dtype); });
  }
  if (!is_first && !is_first_quantized && first.size() == writer.size() && choices.percent(30)) {
    sprinkle(choices, writer, false, [&](int64_t position) {
      return draw_partner(choices, dtype, first.values.value(position));
    });
  }
}

}  // namespace

Elements draw_values(Choices& choices, DType dtype, int64_t count) {
  Elements values(dtype, count);
  if (count == 0) return values;
  ValueWriter writer(values, std::nullopt);
  const ValueUse use(dtype);
  const ValueClass value_class = draw_value_class(choices, use, dtype);
  writer.fill(choices, draw_distribution(choices, value_class, use, writer, {}));
  sprinkle_edges(choices, writer, use);
  return values;
}

DrawnValues draw_input_values(Choices& choices, const Target& target, const Formula& formula,
                              Call& call, std::optional<ValueClass> only) {
  const Operator& op = *target.op;
  const ValueUse use(target, formula);
  const Operand& first = call.inputs[0];
  // The sum of a formula with a check only stands for its cost.
  DrawnValues drawn{.row_length = formula.is_checked ? 0 : use.length};
  if (!only && drawn.row_length > 0 && is_float(first.dtype)) only = draw_row_class(choices, use);
  if (only >= ValueClass::exact_rows && use.length > 0) {
    draw_row_values(choices, target, formula, use, *only, call);
    drawn.classes = 1U << static_cast<unsigned>(*only);
    adjust_values(choices, target, formula, call);
    return drawn;
  }
  const ValueClass shared_class = only ? *only : draw_value_class(choices, use, first.dtype);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    Operand& input = call.inputs[i];
    input.values.reset(input.dtype, input.size());
    if (input.size() == 0 || has_quantized_values(op, call, i) || op.signature.is_saved(call, i))
      continue;
    ValueWriter writer(input.values, target.input_limit(i).values);
    // A sum is exact only if every input plays along.
    const bool follows = i == 0 || only ||
                         (is_float(input.dtype) == is_float(first.dtype) &&
                          (shared_class == ValueClass::exact_sums || choices.percent(55)));
    const ValueClass value_class =
        follows ? shared_class : draw_value_class(choices, use, input.dtype);
    const ValueHint& hint = op.hint_for(i);
    writer.fill(choices, draw_distribution(choices, value_class, use, writer, hint));
    drawn.classes |= 1U << static_cast<unsigned>(value_class);
    if (only) continue;
    drawn.has_edges |= sprinkle_edges(choices, writer, use);
    drawn.has_edges |= put_special_at_end(choices, writer, use, op);
    if (!use.reduces && !use.only_moves)
      sprinkle_roundings(choices, writer, formula, first, i == 0,
                         has_quantized_values(op, call, 0));
    const auto rows = std::ranges::find(formula.rows, input.shape, &Formula::Rows::shape);
    if (rows == formula.rows.end()) continue;
    const bool is_few_rows =
        use.stays_smooth && 16 * input.shape.permuted(rows->axes).product() > input.size();
    if (choices.percent(use.multiplies || is_few_rows ? 12 : 35)) {
      draw_row_patterns(choices, writer, input.shape, rows->axes);
      drawn.has_row_patterns = true;
    }
  }
  adjust_values(choices, target, formula, call);
  return drawn;
}

void draw_plain_values(Choices& choices, const Target& target, const Formula& formula, Call& call,
                       ValueClass plain) {
  const Operator& op = *target.op;
  // Products of one sign would make scores so large that only one of them counted.
  const bool has_one_sign = plain == ValueClass::one_sign && !formula.is_checked &&
                            !ValueUse(target, formula).exponentiates;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    Operand& input = call.inputs[i];
    input.values.reset(input.dtype, input.size());
    if (input.size() == 0) continue;
    ValueWriter writer(input.values, target.input_limit(i).values);
    const ValueHint& hint = op.hint_for(i);
    const double radius = is_float(input.dtype) ? 2 : 100;
    const double low =
        std::max({has_one_sign ? radius / 8 : -radius, hint.low, writer.range().low});
    const double high =
        std::min({std::max(radius, low + radius / 2), hint.high, writer.range().high});
    writer.fill(choices, input.dtype == DType::boolean
                             ? Distribution{.low = 1, .high = 1, .zeroed = 0.25}
                             : Distribution{.low = std::min(low, high - radius / 2), .high = high});
  }
  if (!op.adjust_plain_values) return adjust_values(choices, target, formula, call, true);
  op.adjust_plain_values(call);
  enforce_limits(target, call);
}

bool is_too_long_to_bound(const Target& target, const Formula& formula) {
  // A running mean rounds at every term, even at zeros.
  const bool counts_every_term =
      target.numerics.running_means && formula.find({Step::mean}) != nullptr;
  return counts_every_term && ValueUse(target, formula).is_loose();
}

}  // namespace opfuzz
