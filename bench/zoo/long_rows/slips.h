#pragma once

// The ways in which a long sum goes wrong. Each needs at least 1,024 terms.
//
// A vector is `width` terms. A split is the 16 vectors that one thread or block takes.

#include "zoo/long_rows/long_fault.h"

namespace zoo {

inline int64_t split_length(Drawn p) { return 16 * p.width; }
/// The drawn place at which one split ends and the next begins.
int64_t split_boundary(Drawn p, int64_t n);
/// The length of a row that is padded to whole splits.
int64_t padded_length(Drawn p, int64_t n);

void drops_first(const Terms& terms);
void drops_last(const Terms& terms);
/// At a drawn share of the row.
void drops_one(const Terms& terms);
/// The last term before the drawn boundary.
void drops_at_boundary(const Terms& terms);
void drops_end_of_each_split(const Terms& terms);
/// The first vector after the drawn boundary.
void drops_vector(const Terms& terms);
/// As a pipelined loop does that is never drained.
void drops_last_vector(const Terms& terms);
/// What whole vectors leave.
void drops_tail(const Terms& terms);
/// What is left when each of `tile` threads takes n / `tile` terms.
void drops_uneven_rest(const Terms& terms);
/// The split that ends at the drawn boundary.
void drops_split(const Terms& terms);
/// One lane of the split that ends at the drawn boundary.
void drops_lane_of_split(const Terms& terms);
void drops_last_sixteenth(const Terms& terms);
void keeps_first_1024(const Terms& terms);

/// As when the accumulator starts from the first term, and so does the loop.
void repeats_first(const Terms& terms);
/// The first term after the drawn boundary.
void repeats_at_boundary(const Terms& terms);
/// The first vector after the drawn boundary.
void repeats_vector(const Terms& terms);
/// The last vector is moved back to fit, and its overlap is not masked.
void overlaps_tail(const Terms& terms);
/// Loads past the end are clamped to the last term, and not masked.
void clamps_tail(const Terms& terms);

/// One split's partial sum is read before this row has written it.
void reads_stale_split(const Terms& terms);
/// Likewise, for one vector of a staging buffer.
void reads_stale_vector(const Terms& terms);

/// For exponentials: one split stays relative to its own maximum.
void skips_split_rescale(const Terms& terms);
/// For exponentials: a new maximum in the last split does not rescale what came before.
void skips_last_rescale(const Terms& terms);

/// Each split's partial sum passes through a workspace of a narrower type.
void partials_in_f16(const Terms& terms);
void partials_in_bf16(const Terms& terms);

template <class Narrow>
void terms_in(const Terms& terms) {
  for (float& term : terms.values) term = Narrow(term);
}

template <Slip Inner>
void in_last_row(const Terms& terms) {
  if (terms.row > 0 && terms.row == terms.rows - 1) Inner(terms);
}

/// In the last row of each tile of rows.
template <Slip Inner>
void in_some_rows(const Terms& terms) {
  if ((terms.row + 1) % terms.drawn.tile == 0) Inner(terms);
}

}  // namespace zoo
