#include "properties/shrinking/fresh_calls.h"

#include <algorithm>

#include "generators/reshaping.h"

namespace opfuzz::shrink {
namespace {

/// Whether shapes are tied to attributes or to indices, which is where edits get stuck most.
bool is_entangled(const Operator& op) {
  for (size_t i = 0; i < op.signature.inputs.size(); ++i) {
    if (holds_indices(op, i)) return true;
  }
  return std::ranges::any_of(op.signature.attributes, holds_lengths, &AttributeSpec::kind);
}

void repeat_values(const Elements& from, Elements& to) {
  for (int64_t i = 0; i < to.size() && from.size() > 0; ++i)
    to.set_bits(i, from.bits(i % from.size()));
}

}  // namespace

FreshCalls::FreshCalls(const Target& target, const Case& current, uint64_t seed)
    : target_(target), current_(current), choices_(seed) {
  constexpr int64_t kLargestOperand = 48;
  int64_t largest = 0;
  for (const Call& call : current.calls) {
    for (const Operand& input : call.inputs) largest = std::max(largest, input.size());
  }
  if (largest <= 1 || largest > 16 * kLargestOperand) return;
  draws_left_ = is_entangled(*target.op) ? 1000 : 200;
  // An output may have to be larger than the inputs.
  for (const int64_t most : {largest / 2, largest - 1, largest, 3 * largest})
    generators_.emplace_back(target, ElementRange{.max = std::min(most, kLargestOperand)});
}

void FreshCalls::imitate(Call& call, const Call& model) {
  const Signature& signature = target_.op->signature;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const AttributeSpec& spec = signature.attributes[i];
    if (!spec.usual.empty() || is_bound(spec.kind) ||
        (spec.kind == AttributeKind::flag && spec.transposes < 0))
      call.attributes[i] = model.attributes[i];
  }
  for (size_t i = 0; i < std::min(call.inputs.size(), model.inputs.size()); ++i) {
    if (!model.inputs[i].present) call.inputs[i] = model.inputs[i];
  }
  refit_call(target_, call);
  call.poison = model.poison;
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    const bool is_input = slot < call.inputs.size();
    const size_t other =
        is_input ? std::min(slot, model.inputs.size() - 1)
                 : std::min(slot - call.inputs.size() + model.inputs.size(), model.slots() - 1);
    const Operand& like = model.at(other);
    Operand& operand = call.at(slot);
    if (!operand.present) continue;
    const Arrangement arrangement = target_.arrangement(call, slot);
    if (like.strides == arrangement.plain_strides(like.shape))
      operand.strides = arrangement.plain_strides(operand.shape);
    operand.placement = like.placement;
    operand.alias = like.alias;
  }
}

void FreshCalls::choose_values(CaseGenerator& generator) {
  // The rest keep their hostile values, which count only if the old ones were as hostile.
  if (choices_.percent(20)) return;
  generator.redraw_values(choices_, drawn_,
                          choices_.pick({ValueClass::distinct, ValueClass::moderate}));
  if (choices_.percent(60)) return;
  const std::vector<Operand>& old = current_.calls.back().inputs;
  std::vector<Operand>& inputs = drawn_.calls.back().inputs;
  for (size_t i = 0; i < std::min(inputs.size(), old.size()); ++i) {
    if (is_float(inputs[i].dtype)) repeat_values(old[i].values, inputs[i].values);
  }
}

std::optional<Edit> FreshCalls::next() {
  while (draws_left_-- > 0 && !generators_.empty()) {
    const auto generator = generators_.begin() + choices_.below(std::ssize(generators_));
    try {
      drawn_ = generator->generate(choices_);
    } catch (const Error&) {
      generators_.erase(generator);  // The kernel takes nothing this small.
      continue;
    }
    const size_t count = std::min(drawn_.calls.size(), current_.calls.size());
    const auto first = static_cast<size_t>(
        choices_.between(0, static_cast<int64_t>(current_.calls.size() - count)));
    drawn_.calls.resize(count);
    int64_t replaced = 0;
    for (size_t i = 0; i < count; ++i) replaced += current_.calls[first + i].input_elements();
    // Rank 0 has bugs of its own, and edits reach it where this one allows.
    if (drawn_.input_elements() >= replaced || drawn_.calls[0].inputs[0].shape.empty()) continue;
    return [this, generator, first](Case& c) {
      for (size_t i = 0; i < drawn_.calls.size(); ++i) imitate(drawn_.calls[i], c.calls[first + i]);
      choose_values(*generator);
      std::ranges::move(drawn_.calls, c.calls.begin() + static_cast<int64_t>(first));
    };
  }
  return std::nullopt;
}

}  // namespace opfuzz::shrink
