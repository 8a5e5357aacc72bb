#include "generators/binding.h"

#include <opfuzz/generators/shape.h>

#include <algorithm>

namespace opfuzz {
namespace {

/// The number of axes before a `position` attribute, if the kernel limits that attribute.
std::optional<int64_t> declared_position(Choices& choices, const Target& target, int rank) {
  const int attribute = target.op->signature.find_attribute(AttributeKind::position);
  if (attribute < 0) return std::nullopt;
  const std::vector<int64_t>& allowed = target.limits.attributes[attribute].entries.one_of;
  if (allowed.empty()) return std::nullopt;
  const int64_t axis = choices.pick_from(allowed);
  return axis < 0 ? axis + rank : axis;
}

void draw_pack_ranks(Choices& choices, const Target& target, std::optional<int> fixed_rank,
                     Binding& binding) {
  const Signature& signature = binding.signature();
  const Limits& limits = target.limits;
  for (size_t i = 0; i < binding.extents.size(); ++i) {
    const Dimension& dimension = signature.dimensions[i];
    if (dimension.is_pack) binding.extents[i] = Dims::filled(dimension.min_rank, 1);
  }
  Dims packs;
  for (const Term& term : signature.inputs[0].terms) {
    if (signature.is_pack(term)) packs.push_back(term.dimensions[0]);
  }
  const auto least = static_cast<int>(binding.input_axes(0).count);
  int rank = least;
  if (!packs.empty()) {
    rank = fixed_rank ? *fixed_rank
                      : draw_rank(choices, std::max(least, limits.min_rank), limits.max_rank);
    int64_t spare = std::max(0, rank - least);
    for (const int64_t pack : packs) {
      int64_t taken = spare;
      if (pack != packs[-1] && choices.percent(70)) taken = choices.between(0, spare);
      if (pack != packs[-1]) taken = declared_position(choices, target, rank).value_or(taken);
      taken = std::clamp<int64_t>(taken, 0, spare);
      binding.extents[pack] = binding.extents[pack] + Dims::filled(static_cast<int>(taken), 1);
      spare -= taken;
    }
  }
  for (size_t i = 0; i < binding.extents.size(); ++i) {
    if (!signature.dimensions[i].is_pack || std::ranges::count(packs, i) > 0) continue;
    const int most = std::clamp(limits.max_rank - rank + 1, 0, 3);
    binding.extents[i] = Dims::filled(draw_rank(choices, binding.extents[i].rank(), most), 1);
  }
}

void draw_broadcast(Choices& choices, const Target& target, size_t input, bool broadcasts,
                    Binding& binding) {
  const Binding::Axes axes = binding.input_axes(input);
  Binding::Form& form = binding.forms[input];
  int droppable = 0;
  int optional = 0;
  for (size_t full = 0; full < axes.count; ++full) {
    const Term& term = *axes.items[full].term;
    droppable += term.broadcasts ? 1 : 0;
    optional += term.optional ? 1 : 0;
    if (term.broadcasts && broadcasts && choices.percent(30)) form.collapsed |= 1U << full;
  }
  if (broadcasts && choices.percent(35))
    form.omitted = static_cast<int>(choices.between(0, droppable));
  if (optional > 0 && (target.limits.broadcast || droppable == 0) &&
      choices.percent(axes.count == 1 ? 50 : 8)) {
    form.omitted = droppable + optional;
  }
  if (const std::optional<int> rank = target.input_limit(input).rank) {
    form.omitted = std::clamp(static_cast<int>(axes.count) - *rank, 0, droppable + optional);
    return;
  }
  if (target.limits.accumulates == static_cast<int>(input)) form = {};
  const int least = target.is_main_input(input) ? target.limits.min_rank : 0;
  form.omitted = std::clamp(static_cast<int>(axes.count) - least, 0, form.omitted);
}

/// Tracks how large each operand is, as if nothing were broadcast, while its extents are drawn.
class SizeLedger {
 public:
  explicit SizeLedger(const Binding& binding) : binding_(binding) {}

  /// The largest extent that keeps every operand within the goal, or with `is_floor` the smallest
  /// that takes one operand to it. The variable's extent must be 1.
  int64_t room(Variable variable, const SizeGoal& goal) const {
    int64_t room = goal.elements;
    const auto fit = [&](const OperandSpec& spec, int64_t ceiling) {
      int64_t size = 1;
      int power = 0;
      for (const Term& term : spec.terms) {
        size *= term.multiplier;
        for (const int dimension : term.dimensions) {
          size *= reach(dimension, variable);
          power += dimension == variable.dimension ? 1 : 0;
        }
      }
      if (power == 0) return;
      const int64_t share = goal.is_floor ? (ceiling + size - 1) / size : ceiling / size;
      room = std::min(room, power == 1 ? share : square_root(share, goal.is_floor));
    };
    for (const OperandSpec& spec : binding_.signature().inputs) fit(spec, goal.elements);
    for (const OperandSpec& spec : binding_.signature().outputs) fit(spec, goal.elements);
    int64_t products = goal.products;
    for (size_t i = 0; i < binding_.extents.size(); ++i)
      products /= reach(static_cast<int>(i), variable);
    return std::max<int64_t>(1, std::min(room, products));
  }

 private:
  static int64_t square_root(int64_t value, bool round_up) {
    int64_t root = 1;
    while ((root + 1) * (root + 1) <= value) ++root;
    return round_up && root * root < value ? root + 1 : root;
  }

  int64_t reach(int dimension, Variable drawn) const {
    const bool is_own = binding_.signature().dimensions[dimension].is_own;
    int64_t result = 1;
    for (const int64_t extent : binding_.extents[dimension]) {
      result = is_own ? std::max(result, extent) : result * std::max<int64_t>(extent, 1);
    }
    return is_own && dimension == drawn.dimension ? 1 : result;
  }

  const Binding& binding_;
};

/// About the `parts`th root, so that the axes of a large tensor share its size.
int64_t fair_share(int64_t room, size_t parts) {
  return int64_t{1} << (std::bit_width(static_cast<uint64_t>(room)) + parts - 1) / parts;
}

/// Often just past a whole number of tiles, where the last tile is the least like the others.
int64_t draw_tiles(Choices& choices, int64_t most) {
  const int64_t extent = choices.between(most / 8, most);
  return choices.percent(30) ? extent / 16 * 16 + 1 : extent;
}

/// Gives the first variables the extents of the goal's spread, and keeps the others tiny, so that
/// the case is cheap and its other features can vary freely.
void draw_focused(Choices& choices, const Target& target, const SizeGoal& goal,
                  const std::vector<Variable>& variables, Binding& binding) {
  const SizeLedger ledger(binding);
  const size_t focused = goal.spread == AxisStyle::block ? choices.pick({2, 3, 3}) : 1;
  const int64_t most = goal.spread == AxisStyle::block ? choices.pick({12, 24, 48, 64})
                                                       : choices.pick({40, 72, 136, 264});
  const bool all_pass_a_block = goal.spread == AxisStyle::panel && choices.percent(12);
  for (size_t i = 0; i < variables.size(); ++i) {
    int64_t wanted = 0;
    if (goal.spread == AxisStyle::long_axis) {
      wanted = i == 0 ? choices.log_between(128, choices.percent(50) ? 4095 : 2047)
                      : choices.pick({1, 1, 1, 2});
    } else if (all_pass_a_block && i < 3) {
      wanted = choices.between(65, i == 0 ? 200 : 80);
    } else if (goal.spread == AxisStyle::panel && i < 3) {
      wanted = i == 0 ? choices.log_between(65, 640) : draw_tiles(choices, i == 1 ? 72 : 20);
    } else if (i < focused) {
      wanted = choices.between(goal.spread == AxisStyle::block ? most / 4 : 2, most);
    } else {
      wanted = i == 1 ? choices.pick({1, 2, 2, 3}) : choices.pick({1, 1, 1, 2});
    }
    binding[variables[i]] = 1;
    const int64_t extent = std::min(wanted, ledger.room(variables[i], goal));
    binding[variables[i]] = allowed_extent(target, binding, variables[i], extent);
  }
}

/// Whether the long variables are those that a sum runs over shows only in the formula.
void draw_long_rows(Choices& choices, const Target& target, const SizeGoal& goal,
                    const std::vector<Variable>& variables, Binding& binding) {
  std::vector<int64_t> wanted{goal.row_length};
  if (variables.size() > 1 && choices.percent(20)) {
    const int64_t outer = choices.log_between(2, fair_share(goal.row_length, 2));
    wanted = {(goal.row_length + outer - 1) / outer, outer};
  }
  for (int64_t rows = goal.rows; wanted.size() < variables.size();) {
    const bool takes_all =
        goal.is_floor && (wanted.size() + 1 == variables.size() || choices.percent(50));
    wanted.push_back(takes_all ? rows : choices.log_between(1, rows));
    rows = goal.is_floor ? (rows + wanted.back() - 1) / wanted.back() : rows / wanted.back();
  }
  for (size_t i = 0; i < variables.size(); ++i)
    binding[variables[i]] = allowed_extent(target, binding, variables[i], wanted[i]);
}

/// Takes an operand to the goal. The first variables share the size: one long axis, a few that
/// each pass a cache block, or all of them.
void draw_large(Choices& choices, const Target& target, const SizeGoal& goal,
                const std::vector<Variable>& variables, Binding& binding) {
  const SizeLedger ledger(binding);
  const size_t wanted_sharers = choices.pick<size_t>({1, 1, 1, 1, 2, 3, 3, SIZE_MAX});
  const size_t sharers = std::min(variables.size(), wanted_sharers);
  // Only beside unit axes does one axis pass the threshold itself.
  const bool has_only_units = choices.percent(60);
  for (size_t remaining = variables.size(); remaining > 0; --remaining) {
    const Variable variable = variables[remaining - 1];
    binding[variable] = 1;
    const int64_t room = ledger.room(variable, goal);
    int64_t extent = room;
    if (remaining > sharers) {
      extent = has_only_units ? 1 : choices.pick({1, 1, 2, 3});
    } else if (remaining > 1) {
      const int64_t share = fair_share(room, remaining);
      extent = wanted_sharers == 3 ? choices.log_between(33, 300)
                                   : choices.between(share / 4 + 1, share);
    }
    binding[variable] = allowed_extent(target, binding, variable, std::min(extent, room));
  }
}

/// Whole tiles, odd counts of them too, and then nothing, one more, one less or any remainder.
int64_t draw_in_tiles(Choices& choices, int64_t tile) {
  const int64_t whole = tile * choices.pick({1, 1, 2, 2, 3, 3, 4, 5, 7, 9});
  const int64_t rest = choices.below(tile);
  return whole + choices.pick<int64_t>({0, 0, 1, -1, rest, rest});
}

void draw_in_style(Choices& choices, const Target& target, const SizeGoal& goal,
                   std::vector<Variable> variables, Binding& binding) {
  if (variables.empty()) return;
  const int64_t least = goal.no_unit_axes ? 2 : 1;
  for (const Variable variable : variables)
    binding[variable] = allowed_extent(target, binding, variable, least);
  // The first to be drawn has the most room. Vector loops run over the innermost axis.
  std::ranges::reverse(variables);
  if (choices.percent(goal.is_floor ? 80 : 65)) choices.shuffle(variables);
  if (goal.spread == AxisStyle::long_rows)
    return draw_long_rows(choices, target, goal, variables, binding);
  if (goal.spread != AxisStyle::free)
    return draw_focused(choices, target, goal, variables, binding);
  if (goal.is_floor) return draw_large(choices, target, goal, variables, binding);
  const bool all_equal = choices.percent(8);
  const SizeLedger ledger(binding);
  int64_t previous = 0;
  for (size_t i = 0; i < variables.size(); ++i) {
    binding[variables[i]] = 1;
    const size_t remaining = variables.size() - i;
    const int64_t room = ledger.room(variables[i], goal);
    const int64_t share = std::min(room, fair_share(room, remaining));
    int64_t extent = 0;
    if (choices.is_raw() && choices.percent(50)) {
      extent = static_cast<int64_t>(choices.bits(2)) % (room + 1);
    } else if (previous > 0 && previous <= room && (all_equal || choices.percent(6))) {
      extent = previous;
    } else {
      extent = draw_extent(choices, all_equal || choices.percent(45) ? share : room);
    }
    previous = binding[variables[i]] =
        allowed_extent(target, binding, variables[i], std::max(extent, least));
  }
  for (int chance = 5; !goal.no_unit_axes && choices.percent(chance); chance = 20) {
    const Variable emptied = choices.pick_from(variables);
    binding[emptied] = allowed_extent(target, binding, emptied, 0);
  }
}

}  // namespace

Binding draw_forms(Choices& choices, const Target& target, std::optional<int> rank) {
  const Signature& signature = target.op->signature;
  size_t count = signature.patterned;
  if (signature.inputs[count - 1].text.variadic)
    count += choices.weighted({10, 45, 25, 10, 4, 2, 2, 2});
  Binding binding(signature, count);
  draw_pack_ranks(choices, target, rank ? rank : target.input_limit(0).rank, binding);
  const bool broadcasts = target.limits.broadcast && choices.percent(55);
  for (size_t i = 0; i < count; ++i) {
    if (signature.input(i).text.optional) {
      binding.forms[i].present = target.input_limit(i).present.value_or(choices.percent(60));
    }
    draw_broadcast(choices, target, i, broadcasts, binding);
  }
  for (size_t i = 0; i < signature.attributes.size(); ++i) {
    const int input = signature.attributes[i].transposes;
    if (input < 0) continue;
    const int64_t wanted = choices.below(2);
    binding.forms[input].transposed =
        target.limits.attributes[i].entries.admits(wanted) == (wanted == 1);
  }
  return binding;
}

int64_t allowed_extent(const Target& target, const Binding& binding, Variable variable,
                       int64_t wanted) {
  const Dimension& dimension = binding.signature().dimensions[variable.dimension];
  const int64_t least = std::max<int64_t>(dimension.min, target.limits.empty ? 0 : 1);
  const ExtentLimit& declared = target.limits.dimensions[variable.dimension];
  int64_t extent = declared.nearest(std::clamp(wanted, least, dimension.max));
  if (!target.limits.last.admits(extent)) {
    const Binding::Axes axes = binding.input_axes(0);
    const Binding::Axis* last = axes.count == 0 ? nullptr : axes.end() - 1;
    if (last != nullptr && last->term->dimensions.size() == 1 && last->term->multiplier == 1 &&
        binding.variable(*last, last->term->dimensions[0]) == variable) {
      extent = target.limits.last.nearest(extent);
    }
  }
  return std::max(extent, least);
}

void draw_extents(Choices& choices, const Target& target, const SizeGoal& goal,
                  const std::vector<Variable>& variables, Binding& binding) {
  draw_in_style(choices, target, goal, variables, binding);
  if (goal.is_floor || goal.row_length > 0) return;
  for (const auto& [dimension, tile] : target.limits.tiles) {
    const Variable innermost{dimension, binding.extents[dimension].rank() - 1};
    if (std::ranges::count(variables, innermost) > 0 && choices.percent(30))
      binding[innermost] = allowed_extent(target, binding, innermost, draw_in_tiles(choices, tile));
  }
}

}  // namespace opfuzz
