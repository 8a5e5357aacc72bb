#include "oracles/estimates/estimate_screen.h"

namespace opfuzz::oracle {

int64_t screen_wide(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                    const Suspect& suspect) {
  return screen_rounded<long double>(job, arithmetic, actual, suspect);
}

}  // namespace opfuzz::oracle
