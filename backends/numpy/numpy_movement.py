"""Operators that move elements."""

import itertools
from typing import Any

import numpy as np
from numpy_common import ALL, Array, Ints, kernel


@kernel("slice", dtypes=ALL, name="slice")
def sliced(x: Array, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> Any:
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(start, end, step)
    return x[tuple(index)].copy()


@kernel("transpose", dtypes=ALL)
def transpose(x: Array, perm: Ints) -> Any:
    return np.transpose(x, perm).copy()


@kernel("pad", dtypes=ALL, min_rank=1, attributes={"pads": {"min": 0}})
def pad(x: Array, pads: Ints, mode: Any, value: float) -> Any:
    widths = list(zip(pads[: x.ndim], pads[x.ndim :], strict=True))
    if mode == "constant":
        return np.pad(x, widths, constant_values=value)
    return np.pad(x, widths, mode)


@kernel("concat", dtypes=ALL)
def concat(parts: list[Array], axis: int) -> Any:
    return np.concatenate(parts, axis)


@kernel("split", dtypes=ALL)
def split(x: Array, axis: int, split: Ints) -> list[Array]:
    return np.split(x, list(itertools.accumulate(split[:-1])), axis)


@kernel("gather", dtypes=ALL)
def gather(x: Array, indices: Array, axis: int) -> Any:
    return np.take(x, indices, axis)


@kernel("expand", dtypes=ALL)
def expand(x: Array, shape: Ints) -> Any:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, shape)).copy()


@kernel("tile", dtypes=ALL)
def tile(x: Array, repeats: Ints) -> Any:
    return np.tile(x, repeats)


@kernel("where", dtypes=ALL)
def where(condition: Array, a: Array, b: Array) -> Any:
    return np.where(condition, a, b)
