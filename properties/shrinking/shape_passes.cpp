#include <algorithm>
#include <utility>

#include "generators/reshaping.h"
#include "properties/shrinking/passes.h"

namespace opfuzz::shrink {
namespace {

/// Calls `visit(call index, binding)`, the last call first.
template <class Visitor>
void for_each_call(const Edits& edits, const Visitor& visit) {
  for (size_t call = edits.current.calls.size(); call-- > 0;) {
    visit(call, Binding(edits.target.op->signature, edits.current.calls[call]));
  }
}

void add_binding(Edits& edits, size_t call, const Binding& binding,
                 const std::vector<int64_t>& suspects = {}) {
  edits.add(call, [&target = edits.target, binding, suspects](Call& edited) {
    rebind(target, edited, binding, suspects);
  });
}

/// Deletes `count` coordinates from `begin` on, or from the end if `begin` is negative.
CallEdit deletion(const Target& target, Variable variable, int64_t begin, int64_t count) {
  return [=, &target](Call& call) {
    const Binding binding(target.op->signature, call);
    require(variable.member < binding.extents[variable.dimension].rank(), "there is no such axis");
    const int64_t extent = binding[variable];
    const int64_t first = begin < 0 ? extent - count : begin;
    require(count < extent, "the axis would be empty");
    crop(target, call, variable, {{0, first}, {first + count, extent}});
  };
}

/// Axes that `adjust_shapes` ties together, as an einsum's label does, can only be cropped at once.
void crop_equal_axes(Edits& edits, size_t call, const Binding& binding) {
  const std::vector<Variable> variables = binding.variables();
  const auto add = [&](const std::vector<Variable>& tied) {
    const int64_t extent = binding[tied[0]];
    for (int64_t count = extent - 1; count > 0; count /= 2) {
      for (const int64_t begin : {-1, 0}) {
        edits.add(call, [=, &target = edits.target](Call& edited) {
          for (const Variable variable : tied) deletion(target, variable, begin, count)(edited);
        });
      }
    }
  };
  for (auto first = variables.begin(); first != variables.end(); ++first) {
    std::vector<Variable> equal{*first};
    std::copy_if(first + 1, variables.end(), std::back_inserter(equal),
                 [&](Variable other) { return binding[other] == binding[*first]; });
    if (equal.size() > 2) add(equal);
    for (size_t other = 1; other < equal.size(); ++other) add({*first, equal[other]});
  }
}

/// The edits that may undo the effect of cropping an axis by `count`.
std::vector<CallEdit> adjustments(const Operator& op, const Call& call, int64_t extent,
                                  int64_t count) {
  const Signature& signature = op.signature;
  std::vector<CallEdit> edits;
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    if (!holds_lengths(signature.attributes[i].kind)) continue;
    for (int entry = 0; entry < call.attributes[i].ints.rank(); ++entry) {
      const int64_t value = call.attributes[i].ints[entry];
      if (value > kMaxCaseElements || value < -kMaxCaseElements) continue;
      for (const int64_t change : {-count, count})
        edits.emplace_back([=](Call& edited) { edited.attributes[i].ints[entry] += change; });
    }
  }
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    // Against a guard at the back, an operand's alignment changes with its size.
    if (call.at(slot).placement.guard != Guard::back) continue;
    edits.emplace_back([slot](Call& edited) {
      edited.at(slot).placement = {.distance = size_of(edited.at(slot).dtype)};
    });
  }
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!holds_indices(op, i) || call.inputs[i].size() == 0) continue;
    const auto add = [&](auto moved) {
      edits.emplace_back([=](Call& edited) {
        Elements& indices = edited.inputs[i].values;
        for (int64_t at = 0; at < indices.size(); ++at)
          indices.set_bits(at, moved(static_cast<int64_t>(indices.value(at))));
      });
    };
    add([=](int64_t index) {
      return index < 0 ? std::min<int64_t>(index + count, -1) : std::max<int64_t>(index - count, 0);
    });
    // An index must stay below the new extent, and a length or an offset may reach it.
    for (const int64_t most : {extent - count - 1, extent - count})
      add([=](int64_t index) { return std::min(index, most); });
  }
  return edits;
}

/// The sizes worth trying outright below `limit`: all small ones, then those around powers of two.
std::vector<int64_t> sizes_below(int64_t limit) {
  constexpr int64_t kAllUpTo = 140;
  std::vector<int64_t> sizes;
  for (int64_t size = 1; size < std::min(limit, kAllUpTo); ++size) sizes.push_back(size);
  for (int64_t power = 256; power <= limit; power *= 2) {
    for (const int64_t size : {power - 1, power, power + 1, power + limit % 64}) {
      if (size < limit) sizes.push_back(size);
    }
  }
  return sizes;
}

}  // namespace

void drop_calls(Edits& edits) {
  const auto count = std::ssize(edits.current.calls);
  for (int64_t call = count - 1; call >= 0 && count > 2; --call) {
    edits.list.emplace_back([call](Case& c) { c.calls = {c.calls[call]}; });
  }
  for (int64_t call = 0; call < count && count > 1; ++call) {
    edits.list.emplace_back([call](Case& c) { c.calls.erase(c.calls.begin() + call); });
  }
}

void drop_inputs(Edits& edits) {
  const Signature& signature = edits.target.op->signature;
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    const auto count = std::ssize(binding.forms);
    for (int64_t i = 0; i < count; ++i) {
      const OperandText& text = signature.input(i).text;
      if (text.optional && binding.forms[i].present) {
        edits.add(call, [i](Call& edited) { edited.inputs[i] = {.present = false}; });
      }
      if (!text.variadic) continue;
      edits.add(call, [i](Call& edited) {
        edited.inputs.erase(edited.inputs.begin() + i);
        for (Operand& input : edited.inputs) input.alias = -1;
      });
    }
  });
}

void focus_on_failure(Edits& edits) {
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    const std::vector<int64_t> suspects = edits.suspects(call);
    std::vector<std::pair<Variable, int64_t>> coordinates;
    for (const Variable variable : binding.variables()) {
      std::optional<int64_t> coordinate;
      for (size_t i = 0; i < suspects.size() && !coordinate; ++i) {
        if (suspects[i] >= 0) coordinate = coordinate_of(binding, i, suspects[i], variable);
      }
      if (binding[variable] > 1)
        coordinates.emplace_back(variable, coordinate.value_or(binding[variable] - 1));
    }
    const auto crop_to = [&](const std::vector<std::pair<Variable, int64_t>>& points) {
      edits.add(call, [&target = edits.target, points](Call& edited) {
        for (const auto& [variable, at] : points) crop(target, edited, variable, {{at, at + 1}});
      });
    };
    if (coordinates.size() > 1) crop_to(coordinates);
    for (const auto& point : coordinates) crop_to({point});
  });
}

void crop_axes(Edits& edits) {
  // Each attempt on a large case is slow, and its ends usually suffice until it is small.
  const int64_t most_places = edits.current.input_elements() > 1000 ? 2 : 24;
  const Target& target = edits.target;
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    for (const Variable variable : binding.variables()) {
      const int64_t extent = binding[variable];
      if (extent <= 1) continue;
      // Powers of two keep the remainder that a vector loop is left with.
      std::vector<int64_t> counts{extent - 1, extent - 2, extent / 2};
      for (auto count = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(extent - 1)));
           count > 0; count /= 2) {
        if (std::ranges::count(counts, count) == 0) counts.push_back(count);
      }
      for (const int64_t count : counts) {
        if (count == 0) continue;
        edits.add_here_and_everywhere(call, deletion(target, variable, -1, count));
        edits.add_here_and_everywhere(call, deletion(target, variable, 0, count));
        for (int64_t begin = std::max<int64_t>(count / 2, 1);
             begin + count < extent && extent / count <= most_places; begin += count) {
          edits.add(call, deletion(target, variable, begin, count));
        }
      }
    }
    if (target.op->adjust_shapes &&
        std::ranges::all_of(binding.signature().dimensions, &Dimension::is_pack))
      crop_equal_axes(edits, call, binding);
  });
}

void crop_and_adjust(Edits& edits) {
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    for (const Variable variable : binding.variables()) {
      for (int64_t count = binding[variable] - 1; count > 0; count /= 2) {
        for (const CallEdit& adjust :
             adjustments(*edits.target.op, edits.current.calls[call], binding[variable], count)) {
          for (const int64_t begin : {-1, 0}) {
            edits.add(call,
                      [adjust, cut = deletion(edits.target, variable, begin, count)](Call& edited) {
                        cut(edited);
                        adjust(edited);
                      });
          }
        }
      }
    }
  });
}

void remove_axes(Edits& edits) {
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    for (const Variable variable : binding.variables()) {
      if (binding[variable] != 1 || !binding.signature().dimensions[variable.dimension].is_pack)
        continue;
      edits.add_here_and_everywhere(call, [&target = edits.target, variable](Call& edited) {
        remove_axis(target, edited, variable);
      });
    }
  });
}

void regroup_axes(Edits& edits) {
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    const std::vector<Variable> variables = binding.variables();
    for (const Variable from : variables) {
      if (binding[from] == 0) {
        Binding filled = binding;
        filled[from] = 1;
        add_binding(edits, call, filled);
      }
      for (const Variable to : variables) {
        if (from == to || binding[from] <= 1 || binding[to] == 0) continue;
        Binding merged = binding;
        merged[to] *= std::exchange(merged[from], 1);
        add_binding(edits, call, merged);
        if (binding.signature().dimensions[from.dimension].is_pack) {
          edits.add(call, [&target = edits.target, merged, from](Call& edited) {
            rebind(target, edited, merged);
            remove_axis(target, edited, from);
          });
        }
      }
    }
    for (size_t i = 0; i < binding.forms.size(); ++i) {
      if (binding.forms[i].transposed) {
        Binding upright = binding;
        upright.forms[i].transposed = false;
        add_binding(edits, call, upright);
      }
      const Binding::Axes axes = binding.input_axes(i);
      for (size_t full = 0; full < axes.count; ++full) {
        const Binding::Axis& axis = axes.items[full];
        if (axis.omitted || !(axis.term->broadcasts || axis.term->optional)) continue;
        Binding changed = binding;
        changed.forms[i].collapsed |= 1U << full;
        if (axis.term->broadcasts) add_binding(edits, call, changed, edits.suspects(call));
        // Some inputs come in pairs that must be alike.
        if (axis.term->broadcasts && i + 1 < binding.forms.size() &&
            binding.input_shape(i) == binding.input_shape(i + 1)) {
          changed.forms[i + 1] = changed.forms[i];
          add_binding(edits, call, changed, edits.suspects(call));
        }
        changed = binding;
        ++changed.forms[i].omitted;
        if (binding.extent(axis) == 1) add_binding(edits, call, changed);
        if (axis.term->optional && i + 1 < binding.forms.size() &&
            binding.input_shape(i) == binding.input_shape(i + 1)) {
          changed.forms[i + 1] = changed.forms[i];
          add_binding(edits, call, changed, edits.suspects(call));
        }
      }
    }
  });
}

void try_small_sizes(Edits& edits) {
  for_each_call(edits, [&](size_t call, const Binding& binding) {
    const std::vector<int64_t> suspects = edits.suspects(call);
    std::vector<Variable> variables = binding.variables();
    std::ranges::reverse(variables);
    Binding units = binding;
    int64_t total = 1;
    int long_axes = 0;
    for (const Variable variable : variables) {
      if (binding[variable] <= 1) continue;
      total = std::min(total * std::exchange(units[variable], 1), kMaxCaseElements);
      ++long_axes;
    }
    for (const int64_t size : sizes_below(total)) {
      for (const Variable variable : variables) {
        if (binding[variable] <= 1) continue;
        for (Binding resized : {units, binding}) {
          const bool is_repeat =
              resized[variable] > 1 && (long_axes == 1 || size >= binding[variable]);
          resized[variable] = size;
          if (!is_repeat) add_binding(edits, call, resized, suspects);
        }
      }
    }
  });
}

}  // namespace opfuzz::shrink
