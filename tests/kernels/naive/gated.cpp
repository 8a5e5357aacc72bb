#include <numbers>

#include "naive_rows.h"

using namespace naive_rows;

OPFUZZ_DECLARE(naive, swiglu, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, swiglu, f64, f32, f16, bf16)(auto gate, auto up, auto y) {
  for (const Index& i : y.indices()) y[i] = demo::swiglu<WideOf<decltype(y)>>(gate[i], up[i]);
};

OPFUZZ_DECLARE(naive, geglu, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, geglu, f64, f32, f16, bf16)(auto gate, auto up, auto y, auto attrs) {
  using Real = WideOf<decltype(y)>;
  const bool uses_tanh = attrs.approximate == "tanh";
  const Real slope = std::sqrt(2 / std::numbers::pi);
  for (const Index& i : y.indices()) {
    const Real x = gate[i];
    const Real curve = uses_tanh ? std::tanh(slope * (x + Real(0.044715) * x * x * x))
                                 : std::erf(x / std::numbers::sqrt2_v<Real>);
    y[i] = x / 2 * (1 + curve) * up[i];
  }
};
