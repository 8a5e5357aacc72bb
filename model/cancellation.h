#pragma once

#include <opfuzz/model/formula.h>

namespace opfuzz {

/// Lets each real output err by `cancellation` roundings of the magnitudes that lead to it.
///
/// Winograd's products, running sums, a + t (b - a) and x - logsumexp all rearrange a formula by
/// the distributive law, so that large terms cancel. Each rounding is then relative to such a term,
/// and not to the result. The formula on absolute values, with each difference turned into a sum,
/// bounds all of those terms.
void admit_cancellation(Formula& formula);

/// The relative error of each rounding that `cancellation` counts: that of the coarser type.
double cancellation_roundoff(const Numerics& numerics, bool has_f64);

}  // namespace opfuzz
