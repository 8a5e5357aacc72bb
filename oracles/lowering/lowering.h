#pragma once

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// Turns the graph of a call, whose values and outputs are set, into steps for the evaluator.
///
///  - It picks each node's arithmetic. An integer that real arithmetic uses without a cast is
///    computed in reals, since a kernel may convert early.
///  - It works out the exact integers that intervals depend on, which then become inputs.
///  - It ends each integer output with the conversion that its store makes.
///  - It replaces shapes and axes with index maps, and drops what no output needs.
///  - It assigns the nodes their roles in each output.
///
/// `flat` keeps its memory, and points into `formula`.
void lower(const Formula& formula, FlatFormula& flat);

}  // namespace opfuzz::oracle
