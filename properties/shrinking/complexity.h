#pragma once

#include <opfuzz/model/operator.h>

namespace opfuzz {

/// The total order of the shrinker: fewer calls, fewer elements, lower rank, a plainer layout,
/// simpler attributes, simpler values.
bool is_simpler(const Operator& op, const Case& a, const Case& b);

/// 0 for zero and 1 for one. It grows with the significant bits and with the exponent's size.
int64_t value_cost(long double value);

}  // namespace opfuzz
