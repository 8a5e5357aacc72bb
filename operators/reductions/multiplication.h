#pragma once

#include <opfuzz/operators/define.h>

namespace opfuzz {

/// The product of each row along the last axis, in any order. That axis stays, with extent 1.
Value row_products(const Value& x);

}  // namespace opfuzz
