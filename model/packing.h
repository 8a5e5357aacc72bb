#pragma once

// Operands of packed types as kernels get them: as u8, with a last axis that counts bytes.

#include <opfuzz/model/case.h>

namespace opfuzz {

bool has_packed_types(const Call& call);

/// The call with each such operand as its bytes.
Call packed(const Call& call);

/// Turns the bytes that a kernel wrote into the elements of this output.
void unpack(const Operand& output, Elements& values);

}  // namespace opfuzz
