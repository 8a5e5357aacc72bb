#pragma once

// Block types, in which a run of values shares its scales. See docs/quantization.md.

#include <opfuzz/core/elements.h>
#include <opfuzz/plugin.h>

#include <string>
#include <vector>

namespace opfuzz {

/// Adds a block type of your own. Its texts must outlive the run. Returns true, for use in an
/// initialiser: a mistake in it is an Error only once its name is used.
bool define_encoding(const opfuzz_encoding& encoding);
std::vector<std::string> defined_encodings();

const opfuzz_encoding& encoding_of(DType block_type);
/// The values of whole blocks, as f32.
Elements decoded(const Elements& blocks);

/// The shape of an operand that holds so many values. For a block type, its last axis counts
/// bytes. Throws InvalidCase unless they are whole blocks.
Shape stored_shape(DType dtype, const Shape& values);
/// The reverse.
Shape value_shape(DType dtype, const Shape& stored);

}  // namespace opfuzz
