#pragma once

#include <opfuzz/oracles/flat_formula.h>

namespace opfuzz::oracle {

/// What is sure of the sign of a node's zeros, given what is sure of its operands'.
ZeroSign zero_sign_of(const FlatFormula& formula, const FlatNode& node);

}  // namespace opfuzz::oracle
