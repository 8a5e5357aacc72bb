#pragma once

#include <opfuzz/oracles/oracle.h>

#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// Up to `most` elements of each input that one element of a node depends on. Elements that feed
/// it directly come before those that it shares with the rest of a row.
std::vector<Source> trace_sources(const FlatFormula& formula, int node, int64_t position,
                                  size_t most);

}  // namespace opfuzz::oracle
