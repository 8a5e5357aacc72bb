#pragma once

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// All the results of an exact node, as i64. The formula keeps them.
const Elements& exact_part(FlatFormula& formula, int node);

}  // namespace opfuzz::oracle
