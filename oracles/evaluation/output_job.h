#pragma once

#include <opfuzz/model/operator.h>

#include <functional>

#include "core/isa.h"
#include "oracles/evaluation/arithmetic.h"
#include "oracles/evaluation/flat_formula.h"

namespace opfuzz::oracle {

/// One output of one call, to be judged.
struct OutputJob {
  OutputJob(const Operator& op, const FlatFormula& for_formula, size_t index,
            const Numerics& declared);

  const FlatFormula& formula;
  const FlatFormula::Output& output;
  const Numerics& numerics;
  DType dtype;
  bool is_exact;
  bool checks_zero_sign;

  Arithmetic arithmetic(Purpose purpose) const {
    Arithmetic resolved(numerics, *formula.graph->call, dtype, purpose);
    resolved.needs_wide |= formula.has_wide_integers;
    return resolved;
  }
  /// A formula that only converts has none: it rounds once.
  Detours detours(const Arithmetic& arithmetic) const;
};

/// Is told of each element that the screen cannot accept. Returns false to end the screen.
using Suspect = std::function<bool(int64_t position)>;

/// Accepts what it can of an output, quickly, and returns the number of bounded elements.
/// It never accepts what the verdict would reject. The arithmetic is for `Purpose::screen`.
OPFUZZ_ISA_EXPORT int64_t opfuzz_screen(const OutputJob& job, const Arithmetic& arithmetic,
                                        const Elements& actual, const Suspect& suspect);

/// The same in `long double`, for a job whose arithmetic `needs_wide`.
int64_t screen_wide(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                    const Suspect& suspect);

/// The references, worked out in doubles and rounded to the output's type, which is a float.
OPFUZZ_ISA_EXPORT void opfuzz_references(const OutputJob& job, Elements& values);

/// See Oracle::closeness.
OPFUZZ_ISA_EXPORT double opfuzz_closeness(const OutputJob& job, const Elements& actual);

}  // namespace opfuzz::oracle
