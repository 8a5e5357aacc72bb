#pragma once

// The parts of a call that follow from its other parts.

#include <opfuzz/model/binding.h>
#include <opfuzz/model/target.h>

namespace opfuzz {

/// Gives each input that is declared `same_as` another that one's values.
void copy_shared_values(const Target& target, Call& call);

/// Sets a call's inputs' types and shapes, and the attributes that are extents, from a binding.
void apply_binding(const Target& target, const Binding& binding, Call& call);

/// After a change to the inputs: makes elements that share memory agree, and works the saved
/// outputs of a forward pass out again.
void settle_values(const Target& target, Call& call);

}  // namespace opfuzz
