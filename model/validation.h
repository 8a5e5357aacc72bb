#pragma once

#include <opfuzz/model/operator.h>

namespace opfuzz {

/// Throws InvalidCase, with the cause, unless the call's attributes and input shapes fit the
/// operator's signature.
void validate_inputs(const Operator& op, const Call& call);

/// Throws InvalidCase, with the cause, unless the case is whole, consistent, within the size
/// limits and defined by its operator. A case that passes is safe to run and to judge.
void validate(const Case& c);

}  // namespace opfuzz
