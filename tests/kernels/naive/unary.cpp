#include <cmath>
#include <numbers>

#include "any_type.h"

namespace naive {
namespace {

template <class Number, class Function>
void map_as(Tensors in, Tensors out, const Function& function) {
  for (const Index& i : indices(out[0].shape()))
    out[0].set(i, static_cast<Number>(function(in[0].get<Number>(i))));
}

template <class Function>
void map_reals(Tensors in, Tensors out, const Function& function) {
  with_real(in[0].dtype, [&](auto zero) { map_as<decltype(zero)>(in, out, function); });
}

template <class Function>
void map_numbers(Tensors in, Tensors out, const Function& function) {
  with_number<int64_t>(in[0].dtype, [&](auto zero) { map_as<decltype(zero)>(in, out, function); });
}

template <class Number>
Number negated(Number x) {
  if constexpr (std::is_integral_v<Number>) return static_cast<Number>(-static_cast<uint64_t>(x));
  return -x;
}

template <class Number>
Number clipped(Number x, Number low, Number high) {
  const Number raised = x < low ? low : x;
  return raised > high ? high : raised;
}

#define UNARY_KERNEL(op) NAIVE_KERNEL(op, .in_place = true)
#define REAL_KERNEL(op, expression)                        \
  UNARY_KERNEL(op)(Tensors in, Tensors out) {              \
    map_reals(in, out, [](auto x) { return expression; }); \
  }

REAL_KERNEL(floor, std::floor(x));
REAL_KERNEL(ceil, std::ceil(x));
REAL_KERNEL(round, std::nearbyint(x));
REAL_KERNEL(sqrt, std::sqrt(x));
REAL_KERNEL(rsqrt, 1 / std::sqrt(x));
REAL_KERNEL(reciprocal, 1 / x);
REAL_KERNEL(exp, std::exp(x));
REAL_KERNEL(expm1, std::expm1(x));
REAL_KERNEL(log, std::log(x));
REAL_KERNEL(log1p, std::log1p(x));
REAL_KERNEL(sin, std::sin(x));
REAL_KERNEL(cos, std::cos(x));
REAL_KERNEL(tanh, std::tanh(x));
REAL_KERNEL(erf, std::erf(x));
REAL_KERNEL(tan, std::tan(x));
REAL_KERNEL(asin, std::asin(x));
REAL_KERNEL(acos, std::acos(x));
REAL_KERNEL(atan, std::atan(x));
REAL_KERNEL(sinh, std::sinh(x));
REAL_KERNEL(cosh, std::cosh(x));
REAL_KERNEL(asinh, std::asinh(x));
REAL_KERNEL(acosh, std::acosh(x));
REAL_KERNEL(atanh, std::atanh(x));
REAL_KERNEL(log2, std::log2(x));
REAL_KERNEL(log10, std::log10(x));
REAL_KERNEL(exp2, std::exp2(x));
REAL_KERNEL(erfc, std::erfc(x));
REAL_KERNEL(trunc, std::trunc(x));
REAL_KERNEL(softsign, x / (1 + std::fabs(x)));
REAL_KERNEL(log_sigmoid, (x < 0 ? x : 0) - std::log1p(std::exp(-std::fabs(x))));
REAL_KERNEL(mish, x* std::tanh(std::log1p(std::exp(x))));
REAL_KERNEL(isnan, std::isnan(x));
REAL_KERNEL(sigmoid, x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)));
REAL_KERNEL(silu, x / (1 + std::exp(-x)));
REAL_KERNEL(softplus, x > 40 ? x : std::log1p(std::exp(x)));
REAL_KERNEL(hardswish, x* clipped<decltype(x)>(x + 3, 0, 6) / 6);

UNARY_KERNEL(abs)(Tensors in, Tensors out) {
  map_numbers(in, out, [](auto x) { return std::signbit(x) ? negated(x) : x; });
};

UNARY_KERNEL(neg)(Tensors in, Tensors out) {
  map_numbers(in, out, [](auto x) { return negated(x); });
};

UNARY_KERNEL(relu)(Tensors in, Tensors out) {
  map_numbers(in, out, [](auto x) { return x < 0 ? 0 : x; });
};

UNARY_KERNEL(clip)(Tensors in, Tensors out, const auto& attrs) {
  map_numbers(in, out, [&]<class Number>(Number x) {
    return clipped(x, static_cast<Number>(attrs.min), static_cast<Number>(attrs.max));
  });
};

UNARY_KERNEL(leaky_relu)(Tensors in, Tensors out, const auto& attrs) {
  map_reals(in, out, [&]<class R>(R x) { return x >= 0 ? x : static_cast<R>(attrs.alpha) * x; });
};

UNARY_KERNEL(elu)(Tensors in, Tensors out, const auto& attrs) {
  map_reals(in, out,
            [&]<class R>(R x) { return x > 0 ? x : static_cast<R>(attrs.alpha) * std::expm1(x); });
};

UNARY_KERNEL(sign)(Tensors in, Tensors out) {
  map_numbers(in, out, []<class Number>(Number x) { return x > 0 ? 1 : (x < 0 ? Number{-1} : x); });
};

UNARY_KERNEL(logical_not)(Tensors in, Tensors out) {
  map_as<bool>(in, out, [](bool x) { return !x; });
};

UNARY_KERNEL(isinf)(Tensors in, Tensors out, const auto& attrs) {
  map_as<double>(in, out, [&](double x) {
    return std::isinf(x) && (x < 0 ? attrs.detect_negative : attrs.detect_positive);
  });
};

UNARY_KERNEL(selu)(Tensors in, Tensors out, const auto& attrs) {
  map_reals(in, out, [&]<class R>(R x) {
    const auto gamma = static_cast<R>(attrs.gamma);
    return x > 0 ? gamma * x : gamma * static_cast<R>(attrs.alpha) * std::expm1(x);
  });
};

UNARY_KERNEL(hardsigmoid)(Tensors in, Tensors out, const auto& attrs) {
  map_reals(in, out, [&]<class R>(R x) {
    return clipped<R>(static_cast<R>(attrs.alpha) * x + static_cast<R>(attrs.beta), 0, 1);
  });
};

UNARY_KERNEL(gelu)(Tensors in, Tensors out, const auto& attrs) {
  map_reals(in, out, [uses_tanh = attrs.approximate == "tanh"]<class R>(R x) {
    const R root = std::sqrt(2 / std::numbers::pi_v<R>);
    const R odd_part = uses_tanh ? std::tanh(root * (x + static_cast<R>(0.044715) * x * x * x))
                                 : std::erf(x * std::sqrt(R{0.5}));
    return x / 2 * (1 + odd_part);
  });
};

}  // namespace
}  // namespace naive
