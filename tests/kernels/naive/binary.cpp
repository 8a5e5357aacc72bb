#include <cmath>

#include "any_type.h"

namespace naive {
namespace {

/// Integers are computed as `Integer`. Unsigned arithmetic wraps, as integer operators must.
template <class Integer, class Function>
void combine(Tensors in, Tensors out, const Function& function) {
  const AnyTensor& y = out[0];
  const AnyTensor a = in[0].broadcast_to(y.shape());
  const AnyTensor b = in[1].broadcast_to(y.shape());
  with_number<Integer>(a.dtype, [&]<class Number>(Number) {
    for (const Index& i : indices(y.shape()))
      y.set(i, function(a.get<Number>(i), b.get<Number>(i)));
  });
}

template <class Number>
Number power(Number base, Number exponent) {
  if constexpr (std::is_integral_v<Number>) {
    return exponent == 0 ? 1 : base * power(base, exponent - 1);
  } else {
    return std::pow(base, exponent);
  }
}

#define BINARY_KERNEL(op, Integer, expression)                            \
  NAIVE_KERNEL(op, .in_place = true)(Tensors in, Tensors out) {           \
    combine<Integer>(in, out, [](auto a, auto b) { return expression; }); \
  }

BINARY_KERNEL(add, uint64_t, a + b);
BINARY_KERNEL(sub, uint64_t, a - b);
BINARY_KERNEL(mul, uint64_t, (a * b));
BINARY_KERNEL(div, int64_t, a / b);
BINARY_KERNEL(pow, uint64_t, power(a, b));
BINARY_KERNEL(maximum, int64_t, a > b || std::isnan(a) ? a : b);
BINARY_KERNEL(minimum, int64_t, a < b || std::isnan(a) ? a : b);

BINARY_KERNEL(atan2, int64_t, std::atan2(a, b));
BINARY_KERNEL(prelu, int64_t, a < 0 ? a * b : a);
BINARY_KERNEL(equal, int64_t, (a == b));
BINARY_KERNEL(not_equal, int64_t, (a != b));
BINARY_KERNEL(less, int64_t, (a < b));
BINARY_KERNEL(less_equal, int64_t, (a <= b));
BINARY_KERNEL(greater, int64_t, (a > b));
BINARY_KERNEL(greater_equal, int64_t, (a >= b));
BINARY_KERNEL(logical_and, int64_t, (a && b));
BINARY_KERNEL(logical_or, int64_t, (a || b));
BINARY_KERNEL(logical_xor, int64_t, (a != b));

NAIVE_KERNEL(mod, .in_place = true)(Tensors in, Tensors out, const auto& attrs) {
  combine<int64_t>(in, out, [&]<class Number>(Number a, Number b) {
    Number rest = 0;
    if constexpr (std::is_integral_v<Number>) {
      rest = a % b;
    } else {
      rest = std::fmod(a, b);
    }
    return attrs.fmod || rest == 0 || (rest < 0) == (b < 0) ? rest : rest + b;
  });
};

}  // namespace
}  // namespace naive
