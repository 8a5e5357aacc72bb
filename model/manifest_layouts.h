#pragma once

#include <opfuzz/model/target.h>

#include "core/document.h"

namespace opfuzz {

/// The keys `layouts`, `order` and `alignment`, of a kernel or of one operand.
LayoutLimit read_layout(const Table& table);

}  // namespace opfuzz
