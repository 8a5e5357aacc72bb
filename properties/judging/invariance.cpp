#include "properties/judging/invariance.h"

#include <fmt/format.h>
#include <opfuzz/oracles/oracle.h>

#include <algorithm>
#include <cmath>

#include "generators/call_parts.h"
#include "generators/reshaping.h"
#include "model/row_tracing.h"
#include "model/validation.h"

namespace opfuzz {
namespace {

/// Another way to make a call, or a part of it.
struct Variant {
  Variant(Call other, std::string way, int64_t kept = -1)
      : call(std::move(other)), how(std::move(way)), row(kept) {}

  Call call;
  std::string how;
  int64_t row;  ///< For a part, the one coordinate that it keeps of an axis. Otherwise -1.
};

/// The axes of the first input that number separate problems: a batch, or the rows of a product.
std::vector<Variable> batch_variables(const Target& target, const Call& call,
                                      const Binding& binding) {
  Formula formula;
  target.op->build(formula, call, target.numerics);
  const unsigned reduced = reduced_axes(formula);
  const int last = call.inputs[0].shape.rank() - 1;
  const bool has_rows =
      last >= 0 && ((reduced >> last) & 1U) != 0 && formula.find({Step::contract}) != nullptr;
  std::vector<Variable> variables;
  int position = -1;
  for (const Binding::Axis& axis : binding.input_axes(0)) {
    if (axis.omitted || ++position == last) continue;
    const bool is_batch = position == 0 || binding.signature().is_pack(*axis.term) ||
                          (has_rows && position == last - 1);
    if (!is_batch || ((reduced >> position) & 1U) != 0 || axis.term->dimensions.size() != 1)
      continue;
    const Variable variable = binding.variable(axis, axis.term->dimensions[0]);
    if (binding[variable] > 1) variables.push_back(variable);
  }
  return variables;
}

void add_single_rows(const Target& target, const Call& call, std::vector<Variant>& variants) {
  const Binding binding(target.op->signature, call);
  for (const Variable variable : batch_variables(target, call, binding)) {
    // The first row is in a whole tile, and the last in a remainder.
    for (const int64_t row : {int64_t{0}, binding[variable] - 1}) {
      Variant alone{call,
                    fmt::format("when row {} of `{}` is run alone", row,
                                binding.signature().dimensions[variable.dimension].name),
                    row};
      try {
        crop(target, alone.call, variable, {{row, row + 1}});
        refit_call(target, alone.call);
        settle_values(target, alone.call);
        validate({target.op->name, {alone.call}});
      } catch (const InvalidCase&) {
        continue;  // An attribute refers to the other rows.
      }
      variants.push_back(std::move(alone));
    }
  }
}

std::vector<Variant> variants_of(const Target& target, const Call& call) {
  const Invariances& declared = target.numerics.invariant;
  std::vector<Variant> variants;
  if (declared.runs) variants.emplace_back(call, "when the call is made again");
  if (declared.layout) {
    Call dense = call;
    for (size_t slot = 0; slot < dense.slots(); ++slot) {
      Operand& operand = dense.at(slot);
      if (!operand.present) continue;
      operand.strides = target.arrangement(call, slot).plain_strides(operand.shape);
      operand.placement = {};
      operand.alias = -1;
    }
    dense.outputs[0].alias = target.limits.accumulates;
    if (dense != call)
      variants.emplace_back(std::move(dense), "when every operand is dense and starts a page");
  }
  if (declared.batch) add_single_rows(target, call, variants);
  return variants;
}

/// The one axis along which `part` is a single row of `whole`.
std::optional<int> cropped_axis(const Shape& whole, const Shape& part) {
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (whole[axis] > 1 && whole.with(axis, 1) == part) return axis;
  }
  return std::nullopt;
}

/// Whether two elements are the same problem. A causal mask, for one, moves when rows are dropped.
bool have_one_answer(Oracle& first, int64_t in_first, Oracle& second, int64_t in_second,
                     size_t output) {
  if (first.is_checked()) return true;
  const Acceptance a = first.acceptance(output, in_first);
  const Acceptance b = second.acceptance(output, in_second);
  return a.reference == b.reference && a.low == b.low && a.high == b.high;
}

std::optional<Failure> compare(const Target& target, const Call& call, const Variant& variant,
                               size_t output, const Elements& ours, const Elements& theirs) {
  const Shape& shape = call.outputs[output].shape;
  const Shape& part = variant.call.outputs[output].shape;
  const std::optional<int> axis = variant.row < 0 ? std::nullopt : cropped_axis(shape, part);
  if (variant.row >= 0 ? !axis || variant.row >= shape[*axis] : ours == theirs) return std::nullopt;
  const Strides strides = dense_strides(shape);
  const int64_t first = axis ? variant.row * strides[*axis] : 0;
  const Elements same = ours.gathered(first, part, strides);
  for (int64_t i = 0; i < same.size(); ++i) {
    if (same.bits(i) == theirs.bits(i) ||
        (std::isnan(same.value(i)) && std::isnan(theirs.value(i))))
      continue;
    const int64_t position = first + offset_of(unravel(i, part), strides);
    if (axis) {
      Oracle whole(*target.op, call, target.numerics);
      Oracle alone(*target.op, variant.call, target.numerics);
      if (!have_one_answer(whole, position, alone, i, output)) return std::nullopt;
    }
    const auto shown = [&](uint64_t bits) {
      return fmt::format("{} ({})", element_text(ours.dtype(), bits),
                         bits_text(ours.dtype(), bits));
    };
    return Failure{.kind = FailureKind::not_invariant,
                   .output = output,
                   .position = position,
                   .message = fmt::format("not invariant: {}{} is {}, but {} {}",
                                          target.op->signature.output_name(output),
                                          to_string(unravel(position, shape)), shown(same.bits(i)),
                                          shown(theirs.bits(i)), variant.how)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Failure> find_variation(Executor& executor, const Target& target, const Case& c,
                                      const std::vector<Elements>& outputs) {
  const Call& call = c.calls.back();
  Execution other;
  for (const Variant& variant : variants_of(target, call)) {
    const Case single{c.op, {variant.call}};
    if (!target.takes(single)) continue;
    executor.execute(target, single, {}, other);
    std::optional<Failure> failure = other.failure;
    // An error may be the right answer, as for a singular matrix.
    if (other.refusal || (failure && failure->kind == FailureKind::error && target.op->inspect))
      continue;
    if (failure) failure->message += ", " + variant.how;
    for (size_t output = 0; output < outputs.size() && !failure; ++output)
      failure = compare(target, call, variant, output, outputs[output], other.outputs[0][output]);
    if (!failure) continue;
    failure->call = c.calls.size() - 1;
    return failure;
  }
  return std::nullopt;
}

}  // namespace opfuzz
