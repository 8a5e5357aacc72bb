#include "model/gradients/derivatives.h"

#include <opfuzz/core/value_movement.h>
#include <opfuzz/core/value_reductions.h>

#include <cmath>
#include <numbers>

#include "model/gradients/transposes.h"

namespace opfuzz::gradients {
namespace {

/// A step that every form of a derivative has, and that a separate pass would store.
Value kept(const Value& x, const Storage& storage) {
  return storage.is_between_passes && storage.dtype ? stored_as(*storage.dtype, x) : x;
}

/// A derivative that takes up to three more such passes, in an order that differs between kernels.
Value after_passes(const Value& factor, const Storage& storage) {
  if (!storage.is_between_passes || !storage.dtype) return factor;
  const Format& format = format_of(*storage.dtype);
  const Value error = 3 * (abs(factor) * format.unit_roundoff() + format.step);
  return stored_as(*storage.dtype, any_of(factor, factor + any_of(-error, error)));
}

Value derivative_of(Function function, const Value& x, const Value& y, const Storage& storage) {
  using namespace std::numbers;
  // The allowance is for (1 - x) (1 + x), and for squaring a multiple of x.
  const auto squared = [&] { return kept(allow(square(x), {.roundings = 2}), storage); };
  const auto bell = [&] { return 2 * inv_sqrtpi_v<long double> * exp(-squared()); };
  const auto inverse_root = [&](const Value& z) {
    return any_of(rsqrt(kept(z, storage)), 1 / sqrt(kept(z, storage)));
  };
  switch (function) {
    case Function::sqrt: return any_of(0.5 / y, 0.5 * rsqrt(x));
    case Function::rsqrt:
      // PyTorch cubes y with pow, and JAX divides it by x.
      return -0.5 * any_of(allow(y * y, {.function = Function::pow, .calls = 1}) * y, y / x);
    case Function::exp: return y;
    case Function::expm1: return any_of(exp(x), y + 1);
    case Function::log: return 1 / x;
    case Function::log1p: return 1 / kept(1 + x, storage);
    case Function::sin: return cos(x);
    case Function::cos: return -sin(x);
    case Function::tanh: return 1 - y * y;
    case Function::erf: return bell();
    case Function::erfc: return -bell();
    case Function::tan: return any_of(1 + y * y, 1 / square(cos(x)));
    case Function::asin: return inverse_root(1 - squared());
    case Function::acos: return -inverse_root(1 - squared());
    case Function::atan: return 1 / kept(1 + squared(), storage);
    case Function::sinh: return cosh(x);
    case Function::cosh: return sinh(x);
    case Function::asinh: return inverse_root(squared() + 1);
    case Function::acosh: return inverse_root(squared() - 1);
    case Function::atanh: return 1 / kept(1 - squared(), storage);
    case Function::log2:
      return any_of(1 / x * log2e_v<long double>, 1 / kept(x * ln2_v<long double>, storage));
    case Function::log10:
      return any_of(1 / x * log10e_v<long double>, 1 / kept(x * ln10_v<long double>, storage));
    case Function::exp2: return y * ln2_v<long double>;
    case Function::atan2:
    case Function::div:
    case Function::pow: break;
  }
  throw FormulaError("a function has no derivative");
}

}  // namespace

Value derivative(const Node& node, const Value& x, const Value& y, const Storage& storage) {
  if (node.step == Step::square) return 2 * x;
  if (node.step == Step::abs)
    return unless_nan(select(x > 0, 1.0, select(x < 0, -1.0, any_of(0.0, either(x, -1.0, 1.0)))),
                      x);
  if (node.step == Step::reciprocal)
    return after_passes(-any_of(y * y, reciprocal(kept(square(x), storage))), storage);
  const Value factor = derivative_of(node.function, x, y, storage);
  return node.function == Function::exp ? factor : after_passes(factor, storage);
}

Value derivative_by_base(const Value& base, const Value& exponent, const Storage& storage) {
  const Value factor = exponent * kept(pow(base, kept(exponent - 1, storage)), storage);
  // x^0 is constant, but some kernels still multiply 0 by 1 / x.
  return select(exponent, after_passes(factor, storage), any_of(0.0, factor));
}

Value derivative_by_exponent(const Value& base, const Value& exponent, const Value& y,
                             const Storage& storage) {
  const Value factor = y * kept(log(base), storage);
  // 0^x is constant for a positive x. Beside any other base up to 0, there is no real function.
  const Value at_zero = select(select(base, 0, exponent > 0), 0.0, unspecified(y));
  return select(base > 0, after_passes(factor, storage), at_zero);
}

std::pair<Value, Value> derivatives_of_angle(const Value& y, const Value& x,
                                             const Storage& storage) {
  const Value inverse =
      after_passes(1 / kept(kept(square(x), storage) + kept(square(y), storage), storage), storage);
  return {x * inverse, -y * inverse};
}

Value either(const Value& like, const Value& first, const Value& second) {
  return any_of(Value(like.formula(), first.node_in(like.formula(), like.shape()), like.shape()),
                second);
}

Value are_tied(const Value& a, const Value& b) { return select(a < b, 0, select(b < a, 0, 1)); }

Value free_where(const Value& condition, const Value& gradient) {
  return unless_overflow(gradient, any_of(0.0, select(condition, HUGE_VAL, 0.0)));
}

Value unless_nan(const Value& gradient, const Value& x) { return free_where(is_nan(x), gradient); }

Value holds_extreme(const Node& reduction, const Value& x, const Value& extreme) {
  Formula& formula = x.formula();
  if (x.size() == 0) return zeros(formula, x.shape());
  const bool is_maximum = reduction.step == Step::row_max;
  Dims kept_axes;
  Dims row_axes;
  for (int axis = 0; axis < x.rank(); ++axis)
    (reduction.reduces(axis) ? row_axes : kept_axes).push_back(axis);
  const Value is_beaten = is_maximum ? x < extreme : extreme < x;
  // A computed value is a range, which cannot be shown to equal the extreme. Its index can.
  const Value rows = reshape(transpose(is_maximum ? x : -x, kept_axes + row_axes),
                             {reduction.size, reduction.length});
  const Value index = reshape(argmax(rows, 1), extreme.shape());
  Shape row_shape = x.shape();
  for (const int64_t axis : kept_axes) row_shape[axis] = 1;
  const Value place = tabulate(formula, DType::i32, row_shape, [](int64_t i) { return i; });
  const Value is_first = are_tied(place, index);
  const Value has_tie = sum(select(is_beaten, 0.0, 1.0), row_axes) > 1.5;
  return any_of(is_first, select(has_tie, select(is_beaten, 0, either(x, 0, 1)), is_first));
}

}  // namespace opfuzz::gradients
