#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/model/binding.h>

#include <algorithm>

namespace opfuzz {
namespace {

constexpr int64_t kUnknown = -1;

}  // namespace

Binding::Binding(const Signature& signature, size_t input_count)
    : extents(signature.dimensions.size()), forms(input_count), signature_(&signature) {
  const auto repetitions = static_cast<int>(input_count + 1 - signature.patterned);
  for (size_t i = 0; i < extents.size(); ++i) {
    const Dimension& dimension = signature.dimensions[i];
    if (!dimension.is_pack) extents[i] = Dims::filled(dimension.is_own ? repetitions : 1, 1);
  }
}

Binding::Binding(const Signature& signature, const Call& call)
    : Binding(signature, signature.own_inputs(call.inputs.size())) {
  for (size_t i = 0; i < forms.size(); ++i) forms[i].present = call.inputs[i].present;
  for (size_t i = 0; i < signature.attributes.size(); ++i) {
    const int input = signature.attributes[i].transposes;
    if (input >= 0) forms[input].transposed = call.attributes[i].ints[0] != 0;
  }
  bind_ranks(call);
  bind_extents(call);
  for (size_t i = 0; i < forms.size(); ++i) {
    if (!forms[i].present ||
        stored_shape(call.inputs[i].dtype, input_shape(i)) == call.inputs[i].shape)
      continue;
    throw InvalidCase(fmt::format("input '{}' has shape {}, which does not fit '{}'",
                                  signature.input_name(i, call.inputs.size()),
                                  to_string(call.inputs[i].shape), signature.text));
  }
  for (size_t i = 0; i < extents.size(); ++i) {
    const Dimension& dimension = signature.dimensions[i];
    if (extents[i].rank() < dimension.min_rank ||
        std::ranges::any_of(extents[i], [&](int64_t extent) { return extent < dimension.min; })) {
      throw InvalidCase(fmt::format("dimension '{}' is too small", dimension.name));
    }
  }
}

void Binding::bind_ranks(const Call& call) {
  const Signature& signature = *signature_;
  int anchored = -1;
  if (const int position = signature.find_attribute(AttributeKind::position); position >= 0) {
    anchored = signature.inputs[0].terms[0].dimensions[0];
    const int axis = normalize_axis(call.attributes[position].ints[0], call.inputs[0].shape.rank());
    extents[anchored] = Dims::filled(axis, 1);
  }
  // An input's last pack takes the axes that its other terms leave.
  for (size_t i = 0; i < forms.size(); ++i) {
    if (!forms[i].present) continue;
    int missing = call.inputs[i].shape.rank() - static_cast<int>(input_axes(i).count);
    int pack = -1;
    for (const Term& term : signature.input(i).terms) {
      if (signature.is_pack(term) && term.dimensions[0] != anchored) pack = term.dimensions[0];
    }
    for (; pack >= 0 && missing > 0; --missing) extents[pack].push_back(1);
  }
  for (size_t i = 0; i < forms.size(); ++i) {
    const int full_rank = static_cast<int>(input_axes(i).count);
    forms[i].omitted = std::max(0, full_rank - call.inputs[i].shape.rank());
  }
}

void Binding::bind_extents(const Call& call) {
  const Signature& signature = *signature_;
  for (Dims& members : extents) members = Dims::filled(members.rank(), kUnknown);
  for (size_t i = 0; i < signature.attributes.size(); ++i) {
    if (signature.attributes[i].kind != AttributeKind::dimension) continue;
    extents[signature.find_dimension(signature.attributes[i].name)] = call.attributes[i].ints;
  }
  // Solves an axis that has one unknown factor left.
  const auto solve = [&](const Axis& axis, int64_t extent) {
    int64_t known = axis.term->multiplier;
    int unknowns = 0;
    Variable unknown;
    for (const int dimension : axis.term->dimensions) {
      const Variable factor = variable(axis, dimension);
      if ((*this)[factor] == kUnknown) {
        unknown = factor;
        ++unknowns;
      } else if (__builtin_mul_overflow(known, (*this)[factor], &known)) {
        return false;
      }
    }
    if (unknowns != 1 || known == 0) return false;
    (*this)[unknown] = extent / known;
    return true;
  };
  for (bool progress = true; progress;) {
    progress = false;
    for (size_t i = 0; i < forms.size(); ++i) {
      const Shape shape = value_shape(call.inputs[i].dtype, call.inputs[i].shape);
      const Axes axes = input_axes(i);
      for (int full = 0, actual = 0; full < static_cast<int>(axes.count); ++full) {
        const Axis& axis = axes.items[full];
        if (axis.omitted || actual == shape.rank()) continue;
        const int64_t extent = shape[actual++];
        if (axis.term->broadcasts && extent == 1) {
          forms[i].collapsed |= 1U << full;
        } else {
          progress |= solve(axis, extent);
        }
      }
    }
  }
  for (Dims& members : extents) std::ranges::replace(members, kUnknown, 1);
  // An axis whose dimension is 1 anyway is not a broadcast.
  for (size_t i = 0; i < forms.size(); ++i) {
    const Axes axes = input_axes(i);
    for (size_t full = 0; full < axes.count; ++full) {
      Axis uncollapsed = axes.items[full];
      uncollapsed.collapsed = false;
      if (extent(uncollapsed) == 1) forms[i].collapsed &= ~(1U << full);
    }
  }
}

std::vector<Variable> Binding::variables() const {
  std::vector<Variable> all;
  for (int dimension = 0; dimension < static_cast<int>(extents.size()); ++dimension) {
    for (int member = 0; member < extents[dimension].rank(); ++member) {
      all.push_back({dimension, member});
    }
  }
  return all;
}

Variable Binding::variable(const Axis& axis, int dimension) const {
  const Dimension& named = signature_->dimensions[dimension];
  return {dimension, named.is_pack || named.is_own ? axis.member : 0};
}

bool Binding::uses(size_t input, Variable wanted) const {
  return std::ranges::any_of(input_axes(input), [&](const Axis& axis) {
    return !axis.omitted && !axis.collapsed &&
           std::ranges::any_of(axis.term->dimensions,
                               [&](int dimension) { return variable(axis, dimension) == wanted; });
  });
}

Binding::Axes Binding::expand(const OperandSpec& spec, const Form& form, int repetition) const {
  Axes axes;
  if (!form.present) return axes;
  int to_omit = form.omitted;
  for (const Term& term : spec.terms) {
    const bool is_pack = signature_->is_pack(term);
    const int members = is_pack ? extents[term.dimensions[0]].rank() : 1;
    for (int member = 0; member < members; ++member) {
      require(axes.count < axes.items.size(), "too many axes");
      const bool omitted = to_omit > 0 && (term.broadcasts || term.optional);
      const bool collapsed = ((form.collapsed >> axes.count) & 1U) != 0;
      to_omit -= omitted ? 1 : 0;
      axes.items[axes.count++] = {&term, is_pack ? member : repetition, omitted, collapsed};
    }
  }
  if (form.transposed) std::reverse(axes.items.begin(), axes.items.begin() + axes.count);
  return axes;
}

Binding::Axes Binding::input_axes(size_t input) const {
  if (input >= forms.size()) return {};
  const size_t spec = signature_->input_index(input);
  return expand(signature_->inputs[spec], forms[input], static_cast<int>(input - spec));
}

int64_t Binding::extent(const Axis& axis) const {
  if (axis.omitted || axis.collapsed) return 1;
  int64_t extent = axis.term->multiplier;
  for (const int dimension : axis.term->dimensions) {
    require(!__builtin_mul_overflow(extent, (*this)[variable(axis, dimension)], &extent),
            "an extent overflows");
  }
  return extent;
}

Shape Binding::shape_of(const Axes& axes) const {
  Shape shape;
  for (const Axis& axis : axes) {
    if (!axis.omitted) shape.push_back(extent(axis));
  }
  return shape;
}

Shape Binding::input_shape(size_t input) const { return shape_of(input_axes(input)); }

Shape Binding::output_shape(size_t output) const {
  return shape_of(expand(signature_->output(output), {}, 0));
}

void Binding::remove(Variable removed) {
  for (size_t i = 0; i < forms.size(); ++i) {
    const Axes axes = input_axes(i);
    for (size_t full = 0; full < axes.count; ++full) {
      const Axis& axis = axes.items[full];
      if (!signature_->is_pack(*axis.term) || variable(axis, axis.term->dimensions[0]) != removed) {
        continue;
      }
      const unsigned below = (1U << full) - 1;
      forms[i].collapsed = (forms[i].collapsed & below) | ((forms[i].collapsed >> 1) & ~below);
      forms[i].omitted -= axis.omitted ? 1 : 0;
    }
  }
  extents[removed.dimension] = extents[removed.dimension].without(removed.member);
}

}  // namespace opfuzz
