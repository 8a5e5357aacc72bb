#include "exact.h"

#include <cmath>

namespace opfuzz::test {

Exact::Exact(long double value) : Exact() { mpfr_set_ld(number_, value, MPFR_RNDN); }

Exact::Exact(Unary* function, const Exact& x) : Exact() { function(number_, x.number_, MPFR_RNDN); }

Exact::Exact(Binary* function, const Exact& a, const Exact& b) : Exact() {
  function(number_, a.number_, b.number_, MPFR_RNDN);
}

long double Exact::rounded_to(const Format& format) const {
  Exact result;
  mpfr_set_prec(result.number_, format.precision);
  const int direction = mpfr_set(result.number_, number_, MPFR_RNDN);
  const mpfr_exp_t usual = mpfr_get_emin();
  mpfr_set_emin(std::ilogb(format.step) + 1);
  mpfr_subnormalize(result.number_, mpfr_check_range(result.number_, direction, MPFR_RNDN),
                    MPFR_RNDN);
  mpfr_set_emin(usual);
  const long double value = mpfr_get_ld(result.number_, MPFR_RNDN);
  if (!(std::fabs(value) > format.max)) return value;
  return format.has_infinity ? std::copysign(HUGE_VALL, value) : NAN;
}

}  // namespace opfuzz::test
