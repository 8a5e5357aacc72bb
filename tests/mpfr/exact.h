#pragma once

// MPFR's numbers, and its rounding to opfuzz's types.

#include <mpfr.h>
#include <opfuzz/core/dtype.h>

namespace opfuzz::test {

/// A number with far more bits than any type, and an exponent that does not run out.
class Exact {
 public:
  using Unary = int(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  using Binary = int(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

  Exact(long double value);
  Exact(Unary* function, const Exact& x);
  Exact(Binary* function, const Exact& a, const Exact& b);
  Exact(const Exact&) = delete;
  Exact& operator=(const Exact&) = delete;
  ~Exact() { mpfr_clear(number_); }

  /// To nearest even, with subnormals. Overflow gives infinity, or NaN in a format without one.
  long double rounded_to(const Format& format) const;

  friend Exact operator+(const Exact& a, const Exact& b) { return {mpfr_add, a, b}; }
  friend Exact operator*(const Exact& a, const Exact& b) { return {mpfr_mul, a, b}; }
  friend Exact operator/(const Exact& a, const Exact& b) { return {mpfr_div, a, b}; }
  friend Exact operator-(const Exact& x) { return {mpfr_neg, x}; }

 private:
  Exact() { mpfr_init2(number_, 120); }

  mpfr_t number_;
};

}  // namespace opfuzz::test
