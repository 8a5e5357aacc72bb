"""Tensors that a reference makes from numbers."""

import functools
import math
from collections.abc import Sequence

import torch

from opfuzz._core import formulas as f
from opfuzz.tracing.aten.rules import common_dtype, rule
from opfuzz.tracing.symbols import Symbol, constant, full, require

DType = torch.dtype | None


def _filled(number: float | None, size: Sequence[int], dtype: DType = None, **_: object) -> Symbol:
    """With no number, the elements may hold anything."""
    tensor = full(size, number or 0, dtype or torch.get_default_dtype())
    return Symbol(f.unspecified(tensor.raw), tensor.dtype) if number is None else tensor


def _like(number: float | None, x: Symbol, dtype: DType = None, **_: object) -> Symbol:
    return _filled(number, x.shape, dtype or x.dtype)


def _new(
    number: float | None, x: Symbol, size: Sequence[int], dtype: DType = None, **_: object
) -> Symbol:
    return _filled(number, size, dtype or x.dtype)


for _name, _number in (("zeros", 0), ("ones", 1), ("empty", None)):
    rule(_name)(functools.partial(_filled, _number))
    rule(f"{_name}_like")(functools.partial(_like, _number))
    rule(f"new_{_name}")(functools.partial(_new, _number))
rule("full_like")(lambda x, number, **options: _like(number, x, **options))
rule("new_full")(lambda x, size, number, **options: _new(number, x, size, **options))
rule("scalar_tensor")(lambda number, **options: _filled(number, (), **options))


@rule("full")
def filled(size: Sequence[int], number: float, dtype: DType = None, **_: object) -> Symbol:
    return full(size, number, dtype or common_dtype(number))


@rule("eye")
def eye(n: int, m: int | None = None, dtype: DType = None, **_: object) -> Symbol:
    return constant(torch.eye(n, n if m is None else m, dtype=dtype))


def _progression(start: float, step: float, count: int, dtype: torch.dtype) -> Symbol:
    if float(start).is_integer() and float(step).is_integer():
        return constant(torch.arange(count) * int(step) + int(start)).to(dtype)
    steps = constant(torch.arange(count)).to(torch.float64).raw * float(step)
    # A vector loop may round its first element, and step on from there.
    first = f.allow(steps, 1) + float(start)
    return Symbol(f.with_scale(f.allow(first, 1), f.maximum(f.abs(steps), abs(start))), dtype)


@rule("arange")
def arange(*bounds: float, dtype: DType = None, **_: object) -> Symbol:
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    require(step != 0 and (end - start) / step >= 0, "the step leads away from the end")
    return _progression(
        start, step, math.ceil((end - start) / step), dtype or common_dtype(*bounds)
    )
