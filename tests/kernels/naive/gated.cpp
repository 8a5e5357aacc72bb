#include <numbers>

#include "naive_rows.h"

using namespace naive_rows;

OPFUZZ_DECLARE(naive, swiglu, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, swiglu, f64, f32, f16, bf16)(auto gate, auto up, auto y) {
  for (const Index& i : y.indices()) y[i] = demo::swiglu<WideOf<decltype(y)>>(gate[i], up[i]);
};

OPFUZZ_DECLARE(naive, geglu, kAnyStridesOrInPlace);
OPFUZZ_TEST(naive, geglu, f64, f32, f16, bf16)(auto gate, auto up, auto y, auto attrs) {
  using Work = WideOf<decltype(y)>;
  const bool uses_tanh = attrs.approximate == "tanh";
  const Work slope = std::sqrt(2 / std::numbers::pi);
  for (const Index& i : y.indices()) {
    const Work x = gate[i];
    const Work curve = uses_tanh ? std::tanh(slope * (x + Work(0.044715) * x * x * x))
                                 : std::erf(x / std::numbers::sqrt2_v<Work>);
    y[i] = x / 2 * (1 + curve) * up[i];
  }
};
