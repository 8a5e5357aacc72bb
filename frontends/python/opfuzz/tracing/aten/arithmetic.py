"""Arithmetic and elementary functions, element by element."""

import functools
import math
from collections.abc import Callable

import torch

from opfuzz._core import formulas as f
from opfuzz._core.formulas import Value
from opfuzz.tracing.aten.rules import (
    as_symbol,
    common_dtype,
    expect_positive,
    read,
    real_dtype,
    result,
    rule,
    scaled_as,
    stored,
)
from opfuzz.tracing.symbols import Operand, Symbol, Untraceable, full, number_for


def plus(a: Value, b: Value) -> Value:
    return f.with_scale(a + b, _larger_scale(a, b))


def minus(a: Value, b: Value) -> Value:
    return f.with_scale(a - b, _larger_scale(a, b))


def times(a: Value, b: Value) -> Value:
    if not (a.has_scale or b.has_scale):
        return a * b
    return f.with_scale(a * b, f.scale_of(a) * f.scale_of(b))


def _larger_scale(a: Value, b: Value) -> Value:
    return f.maximum(f.scale_of(a), f.scale_of(b))


def _term(x: Operand, alpha: float, dtype: torch.dtype) -> Value:
    value = as_symbol(x, dtype).value
    return value if alpha == 1 else stored(times(value, as_symbol(alpha, dtype).value), dtype)


def _factor(x: Operand, dtype: torch.dtype) -> Value:
    """PyTorch does not round a number that multiplies or divides to the tensors' type."""
    symbol = as_symbol(x, dtype)
    return symbol.value if isinstance(x, Symbol) else symbol.raw


@rule("add")
def add(a: Operand, b: Operand, alpha: float = 1) -> Symbol:
    dtype = common_dtype(a, b)
    return result(plus(_term(a, 1, dtype), _term(b, alpha, dtype)), dtype)


@rule("sub")
def sub(a: Operand, b: Operand, alpha: float = 1) -> Symbol:
    dtype = common_dtype(a, b)
    return result(minus(_term(a, 1, dtype), _term(b, alpha, dtype)), dtype)


@rule("rsub")
def rsub(a: Operand, b: Operand, alpha: float = 1) -> Symbol:
    return sub(b, a, alpha)


def _is_power_of_two(number: float) -> bool:
    fraction, exponent = math.frexp(number)
    return abs(fraction) == 0.5 and abs(exponent) < 15  # Every type holds its reciprocal.


@rule("mul")
def mul(a: Operand, b: Operand) -> Symbol:
    dtype = common_dtype(a, b)
    if a is b and isinstance(a, Symbol):
        return result(f.square(a.value), dtype)  # Two factors might differ in sign.
    if dtype.is_floating_point and not isinstance(b, Symbol) and _is_power_of_two(b):
        return div(a, 1 / b)  # Which is exact, and so loses nothing in a store either.
    return result(times(_factor(a, dtype), _factor(b, dtype)), dtype)


def _integer_quotient(a: Operand, b: Operand, rounding_mode: str) -> Symbol:
    dtype = common_dtype(a, b)
    if dtype.is_floating_point or isinstance(b, Symbol) or b <= 0:
        raise Untraceable("a rounded quotient needs integers, and a positive number as its divisor")
    dividend = read(a, dtype)
    quotient = f.quotient(dividend, b)
    if rounding_mode == "floor":
        quotient = quotient - (dividend < quotient * b)
    return result(quotient, dtype)


@rule("div")
def div(a: Operand, b: Operand, rounding_mode: str | None = None) -> Symbol:
    if rounding_mode is not None:
        return _integer_quotient(a, b, rounding_mode)
    dtype = real_dtype(a, b)
    dividend, divisor = _factor(a, dtype), _factor(b, dtype)
    quotient = f.lone_quotient(dividend, divisor)
    if dividend.has_scale:
        quotient = f.with_scale(quotient, f.scale_of(dividend) / divisor)
    return Symbol(quotient, dtype)


@rule("floor_divide")
def floor_divide(a: Operand, b: Operand) -> Symbol:
    return _integer_quotient(a, b, "floor")


@rule("remainder")
def remainder(a: Operand, b: Operand) -> Symbol:
    return sub(a, mul(floor_divide(a, b), b))


@rule("addcmul")
def addcmul(x: Symbol, a: Symbol, b: Symbol, value: float = 1) -> Symbol:
    dtype = common_dtype(x, a, b)
    term = f.product(read(a, dtype), read(b, dtype), number_for(dtype, value))
    return result(plus(read(x, dtype), term), dtype)


@rule("addcdiv")
def addcdiv(x: Symbol, a: Symbol, b: Symbol, value: float = 1) -> Symbol:
    dtype = real_dtype(x, a, b)
    term = f.product(read(a, dtype), f.reciprocal(read(b, dtype)), float(value))
    return Symbol(plus(read(x, dtype), term), dtype)


@rule("lerp")
def lerp(start: Symbol, end: Symbol, weight: Operand) -> Symbol:
    share, span = _factor(weight, start.dtype), end.value - start.value
    from_start = plus(start.value, share * span)
    either = f.any_of(from_start, end.value - span * (1.0 - share))
    return Symbol(scaled_as(either, from_start), start.dtype)


def _root(x: Value) -> Value:
    """The vector library that PyTorch calls may miss the nearest value by one."""
    return f.allow(f.sqrt(x), 1)


def _inverse_root(x: Value, dtype: torch.dtype) -> Value:
    """Outside its vector loop, PyTorch stores the root of a narrow type before it divides."""
    if dtype.itemsize >= 4:
        return f.rsqrt(x)
    return f.any_of(f.rsqrt(x), 1.0 / stored(f.sqrt(x), dtype))


@rule("rsqrt")
def rsqrt(x: Symbol) -> Symbol:
    return power(x.to(real_dtype(x)), -0.5)


def with_erf_error(y: Value, x: Symbol, factor: Value) -> Symbol:
    """`y` holds erf times `factor`. Below f64, PyTorch's vector code takes erf from 1, which
    leaves an absolute error even near zero."""
    if x.dtype == torch.float64:
        return Symbol(y, x.dtype)
    most = 6e-7
    error = f.any_of(f.any_of(full((), 0, x.dtype).raw, most), -most)
    return Symbol(scaled_as(y + factor * error, y), x.dtype)


@rule("erf")
def erf(x: Symbol) -> Symbol:
    x = x.to(real_dtype(x))
    return with_erf_error(f.erf(x.value), x, Value(1.0))


_POWERS: dict[float, Callable[[Value, torch.dtype], Value]] = {
    1: lambda x, _: x,
    2: lambda x, _: f.square(x),
    3: lambda x, dtype: stored(f.square(x), dtype) * x,
    0.5: lambda x, _: _root(x),
    -0.5: _inverse_root,
    -1: lambda x, _: f.reciprocal(x),
    -2: lambda x, dtype: f.reciprocal(stored(f.square(x), dtype)),
}


@rule("pow")
def power(base: Operand, exponent: Operand) -> Symbol:
    dtype = common_dtype(base, exponent)
    if isinstance(exponent, Symbol) or exponent % 1:
        expect_positive(base)
    if not isinstance(exponent, Symbol) and exponent in _POWERS:
        return result(_POWERS[exponent](read(base, dtype), dtype), dtype)
    if not dtype.is_floating_point:
        raise Untraceable("a power of integers has a formula only for the exponents 1, 2 and 3")
    return Symbol(f.pow(as_symbol(base, dtype).value, read(exponent, dtype)), dtype)


@rule("xlogy")
def xlogy(x: Operand, y: Operand) -> Symbol:
    expect_positive(y)
    dtype = real_dtype(x, y)
    a, b = as_symbol(x, dtype).value, as_symbol(y, dtype).value
    term = f.select(a, a * stored(f.log(b), dtype), 0.0)
    return Symbol(f.select(f.is_nan(b), math.nan, term), dtype)


@rule("neg")
def neg(x: Symbol) -> Symbol:
    return result(scaled_as(-x.raw, x.raw), x.dtype)


@rule("abs")
def absolute(x: Symbol) -> Symbol:
    return result(scaled_as(f.abs(x.raw), x.raw), x.dtype)


@rule("sign", "sgn")
def sign(x: Symbol) -> Symbol:
    one, zero = full((), 1, x.dtype).raw, number_for(x.dtype, 0)
    return Symbol(f.select(x.value > 0, one, f.select(x.value < 0, -one, zero)), x.dtype)


def _to_whole(step: Callable[[Value], Value], x: Symbol) -> Symbol:
    return Symbol(step(x.value), x.dtype) if x.dtype.is_floating_point else x


def _function(step: Callable[[Value], Value], is_of_positives: bool, x: Symbol) -> Symbol:
    if is_of_positives:
        expect_positive(x)
    dtype = real_dtype(x)
    return Symbol(step(read(x, dtype)), dtype)


_OF_ANY_NUMBER: dict[str, Callable[[Value], Value]] = {
    "reciprocal": f.reciprocal,
    "exp": f.exp,
    "exp2": lambda x: f.any_of(f.pow(2.0, x), f.exp(x * math.log(2))),
    "expm1": f.expm1,
    "log1p": f.log1p,
    "sin": f.sin,
    "cos": f.cos,
    "tanh": f.tanh,
    "tan": f.tan,
    "asin": f.asin,
    "acos": f.acos,
    "atan": f.atan,
    "sinh": f.sinh,
    "cosh": f.cosh,
    "asinh": f.asinh,
    "acosh": f.acosh,
    "atanh": f.atanh,
    "erfc": f.erfc,
}
_OF_POSITIVES: dict[str, Callable[[Value], Value]] = {
    "sqrt": _root,
    "log": f.log,
    "log2": lambda x: f.log(x) / math.log(2),
    "log10": lambda x: f.log(x) / math.log(10),
}

for _name, _step in (_OF_ANY_NUMBER | _OF_POSITIVES).items():
    rule(_name)(functools.partial(_function, _step, _name in _OF_POSITIVES))
for _name in ("floor", "ceil", "trunc", "round"):
    rule(_name)(functools.partial(_to_whole, getattr(f, _name)))
