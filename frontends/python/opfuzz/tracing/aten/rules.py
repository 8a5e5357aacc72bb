"""What the rules for ATen calls share.

A rule takes the call's arguments under ATen's names, with a Symbol for each tensor. It serves all
overloads of its name, and the in-place and `out=` forms too.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from opfuzz._core import formulas as f
from opfuzz._core.formulas import Value
from opfuzz.tracing.symbols import Operand, Symbol, current, full, label_of, number_for, require

RULES: dict[str, Callable[..., Any]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def rule(*names: str) -> Callable[[_Rule], _Rule]:
    def add(function: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return add


def _kind(dtype: torch.dtype) -> int:
    return 2 if dtype.is_floating_point else int(dtype != torch.bool)


def common_dtype(*operands: Operand | None) -> torch.dtype:
    """PyTorch's promotion: a tensor of rank 0, and then a number, counts only for its kind."""
    tiers: tuple[list[torch.dtype], ...] = ([], [], [])
    for x in operands:
        if isinstance(x, Symbol):
            tiers[0 if x.shape else 1].append(x.dtype)
        elif isinstance(x, float):
            tiers[2].append(torch.get_default_dtype())
        elif x is not None:
            tiers[2].append(torch.bool if isinstance(x, bool) else torch.int64)
    return max((functools.reduce(torch.promote_types, tier) for tier in tiers if tier), key=_kind)


def real_dtype(*operands: Operand | None) -> torch.dtype:
    dtype = common_dtype(*operands)
    return dtype if dtype.is_floating_point else torch.get_default_dtype()


def as_symbol(x: Operand, dtype: torch.dtype) -> Symbol:
    return x.to(dtype) if isinstance(x, Symbol) else full((), x, dtype)


def read(x: Operand, dtype: torch.dtype) -> Value:
    """An operand of a call in `dtype`. PyTorch may round a number to that type too."""
    if isinstance(x, Symbol) or (dtype.itemsize < 4 and x not in (0, 1, -1, 2)):
        return as_symbol(x, dtype).value
    return Value(number_for(dtype, x))


def stored(x: Value, dtype: torch.dtype) -> Value:
    """For a step inside one call, which PyTorch's own kernel rounds to the tensors' type."""
    return Symbol(x, dtype).value


def result(x: Value, dtype: torch.dtype) -> Symbol:
    """A formula's integers have 64 bits, and narrower ones wrap."""
    is_narrow_integer = not dtype.is_floating_point and dtype != torch.int64
    return Symbol(f.cast(label_of(dtype), x) if is_narrow_integer else x, dtype)


def scaled_as(y: Value, x: Value) -> Value:
    """Measures `y` against the scale of `x`, if that is a result that may have cancelled."""
    return f.with_scale(y, f.scale_of(x)) if x.has_scale else y


def catalogue(
    name: str, x: Symbol, *others: Symbol | None, unfused: bool = False, **attributes: object
) -> Symbol:
    """A built-in operator's formula. If `unfused`, PyTorch's kernel stores between steps."""
    inputs = [None if operand is None else operand.value for operand in (x, *others)]
    stores = unfused and x.dtype.itemsize < 4
    return result(f.apply(name, label_of(x.dtype), inputs, attributes, stores), x.dtype)


def require_one_dtype(first: Symbol, *others: Symbol | None) -> None:
    for other in others:
        if other is not None and other.dtype != first.dtype:
            raise f.InvalidCase(f"its operands differ in type: {first.dtype} and {other.dtype}")


def axis_of(x: Symbol, dim: int) -> int:
    rank = max(x.rank, 1)
    require(-rank <= dim < rank, "an axis is out of range")
    return dim % rank


def axes_of(x: Symbol, dim: int | Sequence[int] | None) -> list[int]:
    """No axes stand for all. A tensor of rank 0 takes the axis 0, and has none."""
    listed = [dim] if isinstance(dim, int) else dim or range(x.rank)
    axes = [axis_of(x, axis) for axis in listed]
    return axes if x.shape else []


def expect_positive(x: Operand) -> None:
    """If it is an input, most of its values should lie where a root or a logarithm is a number."""
    if isinstance(x, Symbol) and x.origin is not None:
        current.notes.hints[x.origin] = (0, math.inf)
