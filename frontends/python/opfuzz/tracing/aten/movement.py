"""Copies, casts and joins. Views need no rules, since PyTorch works out their strides."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from opfuzz._core import formulas as f
from opfuzz.tracing.aten.rules import as_symbol, axis_of, rule
from opfuzz.tracing.symbols import Operand, Symbol, bytes_of, constant, full, number_for, require


def dense_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def padded(x: Symbol, axis: int, before: int, after: int, fill: float) -> Symbol:
    """A negative count crops."""
    return Symbol(f.pad(x.raw, axis, before, after, number_for(x.dtype, fill)), x.dtype)


def taken(x: Symbol, axis: int, sources: torch.Tensor) -> Symbol:
    """Reads these coordinates of an axis. A negative one gives zero."""
    zero = f.Value(number_for(x.dtype, 0))
    return x.moved(f.take(x.raw, axis, bytes_of(sources.long()), zero))


@rule("clone")
def clone(x: Symbol, memory_format: object = None) -> Symbol:
    return x


@rule("_to_copy")
def to_copy(x: Symbol, dtype: torch.dtype | None = None, **placement: object) -> Symbol:
    return x.to(dtype)


@rule("copy", "fill")
def copy(target: Symbol, source: Operand, non_blocking: bool = False) -> Symbol:
    return as_symbol(source, target.dtype).expanded(*target.shape)


@rule("zero")
def zero(x: Symbol) -> Symbol:
    return full(x.shape, 0, x.dtype)


@rule("cat")
def cat(tensors: Sequence[Symbol], dim: int = 0) -> Symbol:
    dtype = functools.reduce(torch.promote_types, (x.dtype for x in tensors))
    parts = [x.to(dtype).raw for x in tensors if x.shape != (0,)] or [tensors[0].to(dtype).raw]
    axis = axis_of(Symbol(parts[0], dtype), dim)
    others = {(len(x.shape), x.shape[:axis] + x.shape[axis + 1 :]) for x in parts}
    require(len(others) == 1, "the joined tensors differ in another axis")
    joined = f.concat(parts, axis)
    if any(x.has_scale for x in parts):
        joined = f.with_scale(joined, f.concat([f.scale_of(x) for x in parts], axis))
    return Symbol(joined, dtype)


@rule("stack")
def stack(tensors: Sequence[Symbol], dim: int = 0) -> Symbol:
    rank = tensors[0].rank + 1
    require(-rank <= dim < rank, "an axis is out of range")
    axis = dim % rank
    return cat([x.reshaped(*x.shape[:axis], 1, *x.shape[axis:]) for x in tensors], axis)


@rule("constant_pad_nd")
def constant_pad(x: Symbol, pad: Sequence[int], value: float = 0) -> Symbol:
    for i in range(len(pad) // 2):
        x = padded(x, -1 - i, pad[2 * i], pad[2 * i + 1], value)
    return x


@rule("flip")
def flip(x: Symbol, dims: Iterable[int]) -> Symbol:
    strides, offset = dense_strides(x.shape), 0
    for axis in (axis_of(x, dim) for dim in dims if x.shape):
        offset += strides[axis] * max(x.shape[axis] - 1, 0)
        strides[axis] *= -1
    return x.moved(f.strided(x.raw, x.shape, strides, offset))


@rule("repeat")
def repeat(x: Symbol, repeats: Sequence[int]) -> Symbol:
    require(len(repeats) >= x.rank, "there are fewer repeats than axes")
    x = x.reshaped(*[1] * (len(repeats) - x.rank), *x.shape)
    for axis, count in enumerate(repeats):
        head, extent, tail = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        if count != 1:
            copies = x.reshaped(*head, 1, extent, *tail).expanded(*head, count, extent, *tail)
            x = copies.reshaped(*head, count * extent, *tail)
    return x


def _triangle(name: str, x: Symbol, diagonal: int = 0) -> Symbol:
    require(x.rank >= 2, "a triangle needs a matrix")
    rows, columns = (torch.arange(extent) for extent in x.shape[-2:])
    edge, column = constant(rows[:, None] + diagonal).raw, constant(columns).raw
    kept = column < edge + 1 if name == "tril" else column > edge - 1
    return Symbol(f.select(kept, x.raw, number_for(x.dtype, 0)), x.dtype)


def rearranged(x: Symbol, move: Any, *args: Any, **kwargs: Any) -> Symbol:
    """Learns where a call that only moves elements, or adds zeros, puts each of them."""
    numbers = torch.arange(1, x.size + 1, dtype=torch.float64).view(x.shape)
    sources = move(numbers, *args, **kwargs) - 1
    return taken(x.reshaped(x.size), 0, sources).reshaped(*sources.shape)


def _rearranging(name: str, x: Symbol, *args: Any, **kwargs: Any) -> Symbol:
    return rearranged(x, getattr(torch.ops.aten, name), *args, **kwargs)


for _name in ("tril", "triu"):
    rule(_name)(functools.partial(_triangle, _name))
for _name in (
    *("roll", "diag_embed", "diagonal_copy", "im2col"),
    *("pixel_shuffle", "pixel_unshuffle", "channel_shuffle"),
    *(
        f"{kind}{axes}d"
        for kind in ("reflection_pad", "replication_pad", "upsample_nearest")
        for axes in (1, 2, 3)
    ),
):
    rule(_name)(functools.partial(_rearranging, _name))
