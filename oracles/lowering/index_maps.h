#pragma once

// The index maps that lowering puts in place of shapes and axes.

#include <opfuzz/model/formula.h>

namespace opfuzz::oracle {

/// Drops unit axes and joins neighbours that step as one, so that runs are long.
IndexMap coalesced(const IndexMap& map);
/// Whether a coalesced map reads all of its source, in order.
bool is_identity(const IndexMap& map, int64_t source_size);

IndexMap broadcasting(const Shape& from, const Shape& to);
/// Axis i of the view is axis `order[i]` of the source.
IndexMap transposing(const Shape& shape, const Dims& order);
/// Gives `shape` back from the view that `transposing` made of it.
IndexMap untransposing(const Shape& shape, const Dims& order);

}  // namespace opfuzz::oracle
