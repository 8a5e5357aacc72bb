#include "oracles/error_measurement.h"
#include "oracles/estimates/estimate_screen.h"
#include "oracles/measurement.h"

namespace opfuzz::oracle {

MeasuredError measure_error_wide(const OutputJob& job, const Elements& actual) {
  return measure_error<long double>(job, actual);
}

int64_t screen_wide(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                    const Suspect& suspect) {
  return screen_rounded<long double>(job, arithmetic, actual, suspect);
}

}  // namespace opfuzz::oracle
