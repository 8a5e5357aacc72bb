#pragma once

// Error statistics over whole outputs, at the speed that a sweep needs.

#include <opfuzz/oracles/oracle.h>

#include "oracles/evaluation/output_job.h"

namespace opfuzz {

/// Errors in ULP of the output's type, where the result and the reference are both finite.
struct ErrorStatistics {
  int64_t measured = 0;
  double signed_sum = 0;  ///< Positive errors lie further from zero than the reference.
  double worst = -1;
  int64_t worst_position = 0;
};

/// A run of neighbouring elements that all fail.
struct FailingRun {
  int64_t first;
  int64_t last;
};

struct Measurement {
  ErrorStatistics errors;
  int64_t bounded = 0;
  std::vector<FailingRun> failing;
};

/// For a call with one output. The verdict is asked about both ends of each failing run, and the
/// screen alone about the elements between them.
Measurement measure(const Operator& op, const Call& call, const Numerics& numerics,
                    const Elements& actual);

namespace oracle {

/// See Oracle::measure. The second is for a job whose arithmetic `needs_wide`.
OPFUZZ_ISA_EXPORT void opfuzz_measure_error(const OutputJob& job, const Elements& actual,
                                            MeasuredError& measured);
MeasuredError measure_error_wide(const OutputJob& job, const Elements& actual);

/// Measures the errors, and screens the output as opfuzz_screen does unless it needs the verdict.
OPFUZZ_ISA_EXPORT int64_t opfuzz_measure(const OutputJob& job, const Elements& actual,
                                         ErrorStatistics& errors, const Suspect& suspect);

}  // namespace oracle
}  // namespace opfuzz
