#pragma once

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// The roles of a formula's nodes in computing one output. `roles` starts with none in use.
void assign_roles(const FlatFormula& formula, const FlatFormula::Output& output,
                  std::span<Role> roles);

}  // namespace opfuzz::oracle
