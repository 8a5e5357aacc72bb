#pragma once

// The functions under test, and the arguments that they get.

#include <opfuzz/model/case.h>

#include "exact.h"

namespace opfuzz::test {

struct TestedFunction {
  std::string name;
  std::string op;
  Exact (*exact)(long double x, long double exponent);
  /// How far from the truth the `ieee` profile lets a result be, in ULP of the compute type.
  double ulp = 4;
  /// The ULP are those of this share of |x|, where that is larger than the result.
  double share_of_x = 0;
  std::string attributes;

  friend void PrintTo(const TestedFunction& function, std::ostream* out) { *out << function.name; }
};

const std::vector<TestedFunction>& tested_functions();

/// Every value of a 16-bit type. For a wider one: seeded edge-heavy values, and the neighbours of
/// the places where a function overflows, underflows, crosses zero or changes its method.
Call sample_call(const TestedFunction& function, DType dtype);

}  // namespace opfuzz::test
