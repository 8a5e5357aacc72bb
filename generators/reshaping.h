#pragma once

// Changes to a call's shapes, in the terms of its signature. They keep what they can of its values,
// layout and attributes. Each throws InvalidCase where it makes no sense.

#include <opfuzz/model/binding.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// Coordinates from `begin` up to `end`.
struct Range {
  int64_t begin;
  int64_t end;
};

/// Keeps only these coordinates of a variable, in this order, in every input that has it.
void crop(const Target& target, Call& call, Variable variable, std::initializer_list<Range> kept);

/// Removes a member of a pack whose extent is 1.
void remove_axis(const Target& target, Call& call, Variable variable);

/// Gives the inputs the shapes of another binding. Each takes a run of its old values that ends at
/// its entry in `last_positions`, or at its last value, wrapping round as needed.
void rebind(const Target& target, Call& call, const Binding& binding,
            const std::vector<int64_t>& last_positions = {});

/// After an edit: sets what the declaration derives from the rest of the call, and gives the
/// outputs the shapes that the inputs and attributes now call for.
void refit_call(const Target& target, Call& call);

/// The coordinate along a variable of an input's element, if the input has that variable.
std::optional<int64_t> coordinate_of(const Binding& binding, size_t input, int64_t position,
                                     Variable variable);

}  // namespace opfuzz
