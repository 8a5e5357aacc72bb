#pragma once

#include "core/isa.h"
#include "oracles/evaluation/arithmetic.h"
#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// An input that holds all the results of an exact node, as i64. The formula keeps them.
FlatNode exact_part(FlatFormula& formula, int node);

/// Fills `values` with an output's results. `results` then holds them, and zero.
OPFUZZ_ISA_EXPORT void opfuzz_evaluate_exactly(const FlatFormula& formula,
                                               const FlatFormula::Output& output,
                                               const Arithmetic& arithmetic, Elements& values,
                                               IntegerRange& results);

}  // namespace opfuzz::oracle
