#include "generators/case.h"

#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/generators/attributes.h>
#include <opfuzz/generators/shape.h>

#include <algorithm>

#include "generators/quantized_values.h"
#include "model/row_tracing.h"

namespace opfuzz {
namespace {

constexpr int kAttempts = 2000;
/// Which variable a sum runs over is found by trial.
constexpr int kAttemptsAtLength = 60;
constexpr int64_t kWorkPerCall = 400;
constexpr int64_t kAffordableElements = int64_t{1} << 18;
constexpr int64_t kHugeElements = int64_t{1} << 22;
constexpr int64_t kMostTaps = int64_t{1} << 26;

/// Whether the call's shapes give this very binding back.
bool shows_in_shapes(const Binding& binding, const Call& call) {
  for (size_t i = 0; i < binding.forms.size(); ++i) {
    const Binding::Form& form = binding.forms[i];
    if (form.omitted > 0 || form.collapsed != 0 || call.inputs[i].size() == 0) return false;
  }
  return true;
}

bool reshapes_a_constant(const Target& target, const Binding& before, const Binding& after) {
  for (size_t i = 0; i < after.forms.size(); ++i) {
    if (target.input_limit(i).constant && after.input_shape(i) != before.input_shape(i))
      return true;
  }
  return false;
}

int64_t work_of(const Formula& formula, const Target& target) {
  constexpr int64_t kProductsPerElement = 16;
  constexpr int64_t kCopiesPerElement = 4;
  constexpr int64_t kScalarSlowdown = 16;
  const int64_t largest = formula.call->largest_operand();
  int64_t work = largest;
  for (const Node& node : formula.nodes) {
    if (node.step == Step::contract) work += node.size * (1 + node.length / kProductsPerElement);
    // The windows of a convolution hold each input element many times over.
    if (node.step == Step::view && node.size > largest)
      work += (node.size - largest) / kCopiesPerElement;
    if (is_reduction(node.step)) work += node.size;
  }
  const bool is_scalar =
      formula.is_checked || (target.has(DType::f64) &&
                             !formula.is_movement(formula.outputs[0].node, target.result_dtype));
  return kWorkPerCall + (is_scalar ? work * kScalarSlowdown : work);
}

/// The permutation that a case enumerates. They take seven in eight of the first cases.
std::optional<Dims> enumerated_permutation(const Target& target, int64_t index) {
  const int attribute = target.op->signature.find_attribute(AttributeKind::permutation);
  if (attribute < 0 || index % 8 == 7 || !target.limits.attributes[attribute].one_of.empty()) {
    return std::nullopt;
  }
  int64_t n = index - index / 8;
  for (int64_t rank = 1, count = 1; rank <= target.limits.max_rank; count *= ++rank) {
    if (rank < target.limits.min_rank) continue;
    if (n < count) return nth_permutation(static_cast<int>(rank), n);
    n -= count;
  }
  return std::nullopt;
}

/// Whether the declaration, or a number in the signature, keeps some extent above 1.
bool has_forced_extents(const Target& target) {
  const auto is_limited = [](const ExtentLimit& limit) { return !limit.admits(1); };
  const auto has_number = [](const OperandSpec& input) {
    return std::ranges::any_of(input.terms, [](const Term& term) {
      return term.dimensions.empty() && term.multiplier > 1;
    });
  };
  return is_limited(target.limits.last) ||
         std::ranges::any_of(target.limits.dimensions, is_limited) ||
         std::ranges::any_of(target.op->signature.inputs, has_number);
}

}  // namespace

CaseGenerator::CaseGenerator(Target target, ElementRange elements)
    : target_(std::move(target)),
      elements_(elements),
      stream_(stable_hash(target_.op->name + target_.type_label())),
      case_{.op = target_.op->name} {}

const Case& CaseGenerator::generate(uint64_t seed, int64_t index) {
  Choices choices(Choices::mix(Choices::mix(seed ^ stream_) + static_cast<uint64_t>(index)));
  return generate(choices, slot_at(index, has_sums()), enumerated_permutation(target_, index));
}

const Case& CaseGenerator::generate(Choices& choices) {
  return generate(choices, draw_slot(choices, has_sums()), std::nullopt);
}

bool CaseGenerator::has_sums() {
  if (has_sums_) return *has_sums_;
  has_sums_ = false;
  // Wide integers are summed exactly at any length, but narrow ones in partial sums that can
  // overflow.
  if (elements_ != ElementRange{} || (!is_float(target_.dtype) && size_of(target_.dtype) > 1))
    return false;
  // An attribute may decide whether there is a sum.
  constexpr int kProbes = 8;
  Choices choices(stream_);
  for (int probe = 0; probe < kProbes && !*has_sums_; ++probe) {
    generate(choices, {}, std::nullopt, true);
    // A decomposition's sum only stands for its cost.
    has_sums_ = !formula_.is_checked && std::ranges::any_of(formula_.nodes, is_sum, &Node::step);
  }
  return *has_sums_;
}

bool CaseGenerator::has_rows_of(Choices& choices, const SizeGoal& goal) const {
  // Where a formula has sums of two lengths, as attention does, the last matters most.
  const auto last =
      std::ranges::find_if(formula_.nodes.rbegin(), formula_.nodes.rend(), is_sum, &Node::step);
  if (last == formula_.nodes.rend()) return false;
  // The sums of a backward pass each have an output of their own.
  const bool takes_any = target_.op->forward != nullptr || (!goal.is_floor && choices.percent(20));
  const int64_t length = takes_any ? longest_sum(formula_) : last->length;
  return 2 * length > goal.row_length && length >= std::min(goal.row_length, kLongRow);
}

int64_t CaseGenerator::mean_work() {
  // The few large cases hold most of the work, so more rounds of them are sampled.
  const int64_t small_rounds = elements_.min > 1 ? 1 : 8;
  const int64_t rounds = elements_.min > 1 ? 1 : 80;
  Choices choices(stream_);
  int64_t total = 0;
  for (int64_t index = 0; index < rounds * kCasesPerRound; ++index) {
    // Long rows come on top of the budget, so that they take no cases from the other styles.
    const Slot slot = slot_at(index, false);
    if (!slot.is_large() && index >= small_rounds * kCasesPerRound) continue;

    generate(choices, slot, std::nullopt, true);
    total += slot.is_large() ? work_ : work_ * (rounds / small_rounds);
  }
  return total / (rounds * kCasesPerRound);
}

const Case& CaseGenerator::generate(Choices& choices, Slot slot, std::optional<Dims> permutation,
                                    bool only_shapes) {
  // Each call keeps its own operands, so several huge ones would multiply the memory.
  const size_t calls =
      permutation || elements_.min > kHugeElements ? 1 : draw_call_count(choices, slot);
  case_.calls.resize(calls);
  case_.judges_accuracy = false;
  case_.runs = !slot.is_large() && choices.percent(4) ? 3 : 1;
  work_ = 0;
  drawn_values_ = {};
  std::vector<Binding> bindings;
  for (size_t i = 0; i < calls; ++i) {
    Call& call = case_.calls[i];
    // A cache of plans goes wrong when a call comes back to an earlier one.
    const bool is_return = i >= 2 && choices.percent(35);
    const size_t model = is_return ? choices.below(static_cast<int64_t>(i) - 1) : i - 1;
    const Binding* previous = i > 0 ? &bindings[model] : nullptr;
    // A workspace goes wrong when a large call follows a small one.
    Slot wanted = slot.is_large() && i + 1 < calls ? Slot{} : slot;
    std::optional<Binding> binding;
    for (int attempt = 0; !binding && attempt < kAttempts; ++attempt) {
      // What the declaration rules out is given up: first the size, then the permutation.
      const bool has_long_rows = wanted.spread == AxisStyle::long_rows;
      if (has_long_rows && attempt % kAttemptsAtLength == kAttemptsAtLength - 1)
        wanted.threshold /= 4;
      if (has_long_rows ? 4 * wanted.threshold <= kLongRow
                        : attempt == (wanted.is_large() ? kAttempts / 100 : kAttempts / 500))
        wanted = {};
      if (wanted.spread == AxisStyle::long_rows)
        wanted.threshold = std::max(wanted.threshold, kLongRow);
      if (attempt == kAttempts / 20) permutation.reset();
      Plan plan{goal_in_range(choices, wanted), permutation, is_return};
      if (permutation && elements_ == ElementRange{}) plan.goal = {1500, false, 1500, true};
      if (previous) call.attributes = case_.calls[model].attributes;
      binding = draw_structure(choices, plan, previous, call);
    }
    if (!binding && previous) {
      case_.calls.resize(i);
      break;
    }
    if (!binding) {
      throw NoCase(fmt::format("no {} case meets the limits of kernel '{}'{}", target_.op->name,
                               target_.kernel,
                               elements_ == ElementRange{} ? "" : " with that many elements"));
    }
    bindings.push_back(std::move(*binding));
    work_ += work_of(formula_, target_) * case_.runs;
    if (only_shapes) continue;
    draw_memory(choices, target_, call);
    fill(choices, case_, call, std::nullopt);
  }
  return case_;
}

SizeGoal CaseGenerator::goal_in_range(Choices& choices, const Slot& slot) const {
  if (elements_.min > 1) {
    return {
        choices.log_between(elements_.min,
                            std::max(elements_.min, std::min(elements_.max, 16 * elements_.min))),
        true, INT64_MAX};
  }
  const SizeGoal goal = draw_goal(choices, slot);
  if (goal.elements <= elements_.max) return goal;
  return {std::max<int64_t>(elements_.max, 1), false, INT64_MAX};
}

Binding CaseGenerator::draw_binding(Choices& choices, const Plan& plan,
                                    const Binding* previous) const {
  if (plan.is_return) return *previous;
  const bool has_constants = std::ranges::any_of(target_.limits.inputs, &InputLimit::constant);
  if (previous == nullptr ||
      (!has_constants && choices.percent(plan.goal.row_length > 0 ? 50 : 20))) {
    Binding binding =
        draw_forms(choices, target_,
                   plan.permutation ? std::optional(plan.permutation->rank()) : std::nullopt);
    draw_extents(choices, target_, plan.goal, binding.variables(), binding);
    return binding;
  }
  // Stale state shows when a little changes between calls: one extent, or only an attribute.
  Binding binding = *previous;
  std::vector<Variable> variables = binding.variables();
  for (size_t i = 0; i < binding.forms.size(); ++i) {
    if (!target_.input_limit(i).constant) continue;
    std::erase_if(variables, [&](Variable variable) { return binding.uses(i, variable); });
  }
  choices.shuffle(variables);
  const size_t changed = plan.goal.is_floor || plan.goal.row_length > 0
                             ? SIZE_MAX
                             : choices.pick<size_t>({0, 1, 1, 1, SIZE_MAX, SIZE_MAX});
  variables.resize(std::min(variables.size(), changed));
  if (variables.size() >= 2 && !plan.goal.is_floor && plan.goal.row_length == 0 &&
      choices.percent(25)) {
    const int64_t first = binding[variables[0]];
    binding[variables[0]] = allowed_extent(target_, binding, variables[0], binding[variables[1]]);
    binding[variables[1]] = allowed_extent(target_, binding, variables[1], first);
  } else {
    draw_extents(choices, target_, plan.goal, variables, binding);
  }
  return binding;
}

void CaseGenerator::adjust(Choices& choices, Binding& binding) const {
  if (target_.op->adjust_shapes) target_.op->adjust_shapes(choices, binding);
  target_.derive_dimensions(binding);
}

std::optional<Binding> CaseGenerator::draw_structure(Choices& choices, const Plan& plan,
                                                     const Binding* previous, Call& call) {
  // Attributes can grow an output far past the inputs. A later call keeps extents that were drawn
  // for another goal, and so needs more room.
  const int64_t least_room = previous != nullptr && !plan.goal.is_floor ? 1 << 20 : 4096;
  const int64_t most = std::min(elements_.max, std::max(8 * plan.goal.elements, least_room));
  Binding binding = draw_binding(choices, plan, previous);
  try {
    if (!plan.is_return) adjust(choices, binding);
    if (previous != nullptr && reshapes_a_constant(target_, *previous, binding))
      return std::nullopt;
    apply_binding(target_, binding, call);
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (i >= binding.forms.size()) call.inputs[i].dtype = target_.input_dtype(i);
      call.inputs[i].values.reset(call.inputs[i].dtype, 0);
    }
    const bool keeps_attributes =
        previous != nullptr && (plan.is_return || choices.percent(60)) && complete(binding, call);
    if (!keeps_attributes) {
      // What draws an attribute may look at any input's shape.
      for (size_t i = binding.forms.size(); i < call.inputs.size(); ++i) call.inputs[i].shape = {};
      draw_attributes(choices, plan, binding, call);
      if (!complete(binding, call)) return std::nullopt;
    }
  } catch (const InvalidCase&) {
    return std::nullopt;  // A row splits a block, or `equals` gives no extent.
  }
  const int64_t largest = call.largest_operand();
  if (largest < elements_.min || largest > elements_.max) return std::nullopt;
  if (largest > most && !has_forced_extents(target_)) return std::nullopt;
  // A window that is mostly padding can have a million times the taps that its image has pixels.
  const int64_t steps = std::ranges::max_element(formula_.nodes, {}, &Node::size)->size;
  if (steps > std::max(kMostTaps, 256 * largest)) return std::nullopt;
  if (plan.goal.row_length > 0) {
    // Overlapping windows, or what the declaration forces on the other axes, may call for shorter
    // rows.
    const bool is_affordable = steps <= std::max(4 * plan.goal.elements, kAffordableElements);
    return is_affordable && has_rows_of(choices, plan.goal) ? std::optional(binding) : std::nullopt;
  }
  if (elements_.min <= 1 && is_too_long_to_bound(target_, formula_) &&
      !choices.percent(largest > 1024 ? 1 : 10)) {
    return std::nullopt;
  }
  return binding;
}

bool CaseGenerator::complete(const Binding& binding, Call& call) {
  const Operator& op = *target_.op;
  try {
    op.signature.validate_attributes(call);
    op.build(formula_, call, target_.output_dtype(0), target_.numerics);
    call.inputs.resize(formula_.own_inputs + formula_.later_inputs.size());
    for (size_t i = formula_.own_inputs; i < call.inputs.size(); ++i)
      call.inputs[i] = {.dtype = target_.input_dtype(i),
                        .shape = formula_.later_inputs[i - formula_.own_inputs]};
    call.outputs.resize(formula_.outputs.size());
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      call.outputs[i].dtype = target_.output_dtype(i);
      call.outputs[i].shape = formula_.outputs[i].shape;
    }
    return target_.refuses_structure(call, shows_in_shapes(binding, call) ? &binding : nullptr) ==
           nullptr;
  } catch (const InvalidCase&) {
    return false;
  }
}

void CaseGenerator::fill(Choices& choices, Case& c, Call& call, std::optional<ValueClass> only) {
  const DrawnValues drawn = draw_input_values(choices, target_, formula_, call, only);
  drawn_values_ = {drawn_values_.classes | drawn.classes,
                   drawn_values_.has_edges || drawn.has_edges,
                   drawn_values_.has_row_patterns || drawn.has_row_patterns,
                   std::max(drawn_values_.row_length, drawn.row_length)};
  for (size_t i = 0; i < call.inputs.size() && &call != c.calls.data(); ++i) {
    if (target_.input_limit(i).constant) call.inputs[i] = c.calls[0].inputs[i];
  }
  copy_shared_values(target_, call);
  if (target_.op->requantizes() && &call != c.calls.data())
    keep_multipliers(target_, c.calls[0], call);
  settle_values(target_, call);
}

void CaseGenerator::redraw_values(Choices& choices, Case& c, std::optional<ValueClass> only) {
  c.judges_accuracy = false;
  drawn_values_ = {};
  for (Call& call : c.calls) {
    target_.op->build(formula_, call, target_.numerics);
    fill(choices, c, call, only);
  }
}

}  // namespace opfuzz
