"""Reductions along axes."""

import functools
import math
from collections.abc import Callable, Sequence

import torch

from opfuzz._core import formulas as f
from opfuzz._core.formulas import Value
from opfuzz.tracing.aten.logic import maximum, minimum
from opfuzz.tracing.aten.movement import cat
from opfuzz.tracing.aten.rules import axes_of, catalogue, common_dtype, real_dtype, result, rule
from opfuzz.tracing.symbols import Symbol, current, require

Axes = int | Sequence[int] | None
Reduce = Callable[[Value, Sequence[int]], Value]


def _reduced(y: Value, axes: Sequence[int], keepdim: bool, dtype: torch.dtype) -> Symbol:
    return result(y if keepdim else f.squeeze(y, axes), dtype)


def _as_terms(x: Symbol, dtype: torch.dtype | None) -> Symbol:
    return x.to(dtype or (x.dtype if x.dtype.is_floating_point else torch.int64))


@rule("sum")
def total(
    x: Symbol, dim: Axes = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Symbol:
    x, axes = _as_terms(x, dtype), axes_of(x, dim)
    return _reduced(f.sum(x.value, axes), axes, keepdim, x.dtype)


@rule("mean")
def mean(
    x: Symbol, dim: Axes = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Symbol:
    x, axes = x.to(dtype), axes_of(x, dim)
    require(x.dtype.is_floating_point, "a mean needs floats")
    return _reduced(f.mean(x.value, axes), axes, keepdim, x.dtype)


@rule("cumsum")
def cumsum(x: Symbol, dim: int, dtype: torch.dtype | None = None) -> Symbol:
    x, axes = _as_terms(x, dtype), axes_of(x, dim)
    return result(f.cumsum(x.value, axes[0]), x.dtype) if axes else x


@rule("logsumexp")
def logsumexp(x: Symbol, dim: Axes, keepdim: bool = False) -> Symbol:
    x, axes = x.to(real_dtype(x)), axes_of(x, dim)
    return catalogue("logsumexp", x, unfused=True, axes=axes, keepdims=keepdim)


@rule("logaddexp")
def logaddexp(a: Symbol, b: Symbol) -> Symbol:
    shape, dtype = (a.raw + b.raw).shape, common_dtype(a, b)
    pairs = cat([x.to(dtype).expanded(*shape).reshaped(*shape, 1) for x in (a, b)], -1)
    return catalogue("logsumexp", pairs, axes=[-1], keepdims=False)


def _extreme(reduce: Reduce, x: Symbol, dim: Axes = None, keepdim: bool = False) -> Symbol:
    axes = axes_of(x, dim)
    require(all(x.shape[axis] for axis in axes), "no elements have no extreme")
    return _reduced(reduce(x.raw, axes), axes, keepdim, x.dtype)


def _position(reduce: Reduce, x: Symbol, dim: int | None = None, keepdim: bool = False) -> Symbol:
    if dim is None or not x.shape:
        kept = [1] * x.rank if keepdim else []
        return _position(reduce, x.reshaped(x.size), 0).reshaped(*kept)
    # Negating the lowest integer would wrap.
    reverse = -x.value if x.dtype.is_floating_point else -1 - x.value
    position = f.argmax(x.value if reduce is f.max else reverse, dim)
    return _reduced(position, [dim], keepdim, torch.int64)


def _max_or_min(
    reduce: Reduce, x: Symbol, dim: int | Symbol | None = None, keepdim: bool = False
) -> Symbol | tuple[Symbol, Symbol]:
    if isinstance(dim, Symbol):
        return (maximum if reduce is f.max else minimum)(x, dim)
    if dim is None:
        return _extreme(reduce, x)
    return _extreme(reduce, x, dim, keepdim), _position(reduce, x, dim, keepdim)


for _name, _reduce in (("max", f.max), ("min", f.min)):
    rule(_name)(functools.partial(_max_or_min, _reduce))
    rule(f"a{_name}")(functools.partial(_extreme, _reduce))
    rule(f"arg{_name}")(functools.partial(_position, _reduce))


@rule("any")
def any_true(x: Symbol, dim: Axes = None, keepdim: bool = False) -> Symbol:
    return total(x.to(torch.bool), dim, keepdim).to(torch.bool)


@rule("all")
def all_true(x: Symbol, dim: Axes = None, keepdim: bool = False) -> Symbol:
    falses = total(Symbol(f.select(x.value, 0, 1), torch.int64), dim, keepdim)
    return Symbol(falses.raw < 1, torch.bool)


def _moments(
    takes_root: bool,
    x: Symbol,
    dim: Axes | bool = None,
    unbiased: bool = True,
    keepdim: bool = False,
    correction: float | None = None,
) -> tuple[Symbol, Symbol]:
    """The variance or its root, and the mean."""
    current.notes.has_running_means = True
    axes = axes_of(x, None if isinstance(dim, bool) else dim)
    unbiased = dim if isinstance(dim, bool) else unbiased  # One overload takes no axes.
    count = math.prod(x.shape[axis] for axis in axes)
    freedom = max(count - (int(unbiased) if correction is None else correction), 0)
    centre = f.mean(x.value, axes)
    offset = centre
    if current.recording.is_for_gradient:
        # The backward pass takes off a stored mean. The variance's slope along the mean is zero.
        offset = f.detached(Symbol(centre, x.dtype).value)
    squares = f.sum(f.square(x.value - offset), axes)
    # Merging two partial variances multiplies a squared difference by both counts.
    spread = f.unless_overflow(squares / float(freedom), squares * float(count))
    return (
        _reduced(f.sqrt(spread) if takes_root else spread, axes, keepdim, x.dtype),
        _reduced(centre, axes, keepdim, x.dtype),
    )


for _name, _takes_root in (("var", False), ("std", True)):
    _both = rule(f"{_name}_mean")(functools.partial(_moments, _takes_root))
    rule(_name)(lambda *args, both=_both, **kwargs: both(*args, **kwargs)[0])


@rule("linalg_vector_norm", "norm")
def vector_norm(
    x: Symbol,
    ord: float | None = 2,
    dim: Axes = None,
    keepdim: bool = False,
    dtype: torch.dtype | None = None,
) -> Symbol:
    x, axes, order = x.to(dtype), axes_of(x, dim), float(2 if ord is None else ord)
    sizes = f.abs(x.value)
    if order == 2:
        y = f.sqrt(f.sum(f.square(x.value), axes))
    elif order == 1:
        y = f.sum(sizes, axes)
    elif order == 0:
        y = f.sum(f.select(sizes, 1.0, 0.0), axes)
    elif math.isinf(order):
        y = (f.max if order > 0 else f.min)(sizes, axes)
    else:
        y = f.pow(f.sum(f.pow(sizes, order), axes), 1 / order)
    return _reduced(y, axes, keepdim, x.dtype)
