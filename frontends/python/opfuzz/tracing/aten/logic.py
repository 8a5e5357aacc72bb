"""Comparisons, logic, and choices between values."""

import functools
import math
from collections.abc import Callable

import torch

from opfuzz._core import formulas as f
from opfuzz._core.formulas import Value
from opfuzz.tracing.aten.rules import as_symbol, common_dtype, read, result, rule, scaled_as
from opfuzz.tracing.symbols import Operand, Symbol, Untraceable, require

Binary = Callable[[Value, Value], Value]


def negated(x: Value) -> Value:
    return f.select(x, 0, 1)


def at_most(a: Value, b: Value) -> Value:
    return f.select(b < a, 0, f.select(f.is_nan(a), 0, negated(f.is_nan(b))))


def equal(a: Value, b: Value) -> Value:
    return f.select(a < b, 0, at_most(a, b))


def _compare(test: Binary, a: Operand, b: Operand) -> Symbol:
    dtype = common_dtype(a, b)
    return Symbol(test(as_symbol(a, dtype).value, as_symbol(b, dtype).value), torch.bool)


def _logical(combine: Binary, a: Operand, b: Operand) -> Symbol:
    return Symbol(combine(*(as_symbol(x, torch.bool).raw for x in (a, b))), torch.bool)


def _bitwise(combine: Binary, a: Operand, b: Operand) -> Symbol:
    if common_dtype(a, b) != torch.bool:
        raise Untraceable("it has a formula only for bools")
    return _logical(combine, a, b)


_COMPARISONS: dict[str, Binary] = {
    "lt": lambda a, b: a < b,
    "gt": lambda a, b: b < a,
    "le": at_most,
    "ge": lambda a, b: at_most(b, a),
    "eq": equal,
    "ne": lambda a, b: negated(equal(a, b)),
}
_CONNECTIVES: dict[str, Binary] = {
    "and": f.minimum,
    "or": f.maximum,
    "xor": lambda a, b: f.select(a, negated(b), b),
}

for _name, _test in _COMPARISONS.items():
    rule(_name)(functools.partial(_compare, _test))
for _name, _combine in _CONNECTIVES.items():
    rule(f"logical_{_name}")(functools.partial(_logical, _combine))
    rule(f"bitwise_{_name}")(functools.partial(_bitwise, _combine))


@rule("logical_not")
def logical_not(x: Symbol) -> Symbol:
    return Symbol(negated(x.value), torch.bool)


@rule("bitwise_not")
def bitwise_not(x: Symbol) -> Symbol:
    require(not x.dtype.is_floating_point, "a float has no bitwise complement")
    return logical_not(x) if x.dtype == torch.bool else result(-1 - x.raw, x.dtype)


@rule("isnan")
def isnan(x: Symbol) -> Symbol:
    return Symbol(f.is_nan(x.value), torch.bool)


@rule("isinf")
def isinf(x: Symbol) -> Symbol:
    return Symbol(equal(f.abs(x.value), as_symbol(math.inf, torch.float32).raw), torch.bool)


@rule("isfinite")
def isfinite(x: Symbol) -> Symbol:
    return Symbol(f.abs(x.value) < math.inf, torch.bool)


@rule("where")
def where(condition: Symbol, a: Operand, b: Operand) -> Symbol:
    require(condition.dtype == torch.bool, "a condition must be a bool tensor")
    dtype = common_dtype(a, b)
    first, second = as_symbol(a, dtype).raw, as_symbol(b, dtype).raw
    chosen = f.select(condition.raw, first, second)
    if first.has_scale or second.has_scale:
        chosen = f.with_scale(
            chosen, f.select(condition.raw, f.scale_of(first), f.scale_of(second))
        )
    return Symbol(chosen, dtype)


@rule("masked_fill")
def masked_fill(x: Symbol, mask: Symbol, value: Operand) -> Symbol:
    return where(mask, as_symbol(value, x.dtype), x)


@rule("nan_to_num")
def nan_to_num(
    x: Symbol, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> Symbol:
    if not x.dtype.is_floating_point:
        return x
    most, value = torch.finfo(x.dtype).max, x.value
    high = f.select(value < math.inf, value, most if posinf is None else float(posinf))
    ends = f.select(value > -math.inf, high, -most if neginf is None else float(neginf))
    return Symbol(f.select(f.is_nan(value), float(nan or 0), ends), x.dtype)


# Rounding keeps order, so these need not store their operands before they store the result.


def _extreme(pick: Binary, a: Symbol, b: Operand) -> Symbol:
    dtype = common_dtype(a, b)
    first = a.to(dtype).raw
    return Symbol(scaled_as(pick(first, as_symbol(b, dtype).raw), first), dtype)


@rule("maximum", "clamp_min")
def maximum(a: Symbol, b: Operand) -> Symbol:
    return _extreme(f.maximum, a, b)


@rule("minimum", "clamp_max")
def minimum(a: Symbol, b: Operand) -> Symbol:
    return _extreme(f.minimum, a, b)


@rule("clamp")
def clamp(x: Symbol, min: Operand | None = None, max: Operand | None = None) -> Symbol:
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


@rule("threshold")
def threshold(x: Symbol, limit: float, value: float) -> Symbol:
    is_cut = at_most(x.value, as_symbol(limit, x.dtype).value)
    return Symbol(f.select(is_cut, read(value, x.dtype), x.raw), x.dtype)
