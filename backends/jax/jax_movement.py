"""Operators that move elements."""

import itertools
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax_common import ALL, Ints, kernel


@kernel("slice", dtypes=ALL, name="slice")
def sliced(x: Array, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> Array:
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(start, end, step)
    return x[tuple(index)]


@kernel("transpose", dtypes=ALL)
def transpose(x: Array, perm: Ints) -> Array:
    return jnp.transpose(x, perm)


@kernel("pad", dtypes=ALL, min_rank=1, attributes={"pads": {"min": 0}})
def pad(x: Array, pads: Ints, mode: Any, value: float) -> Array:
    widths = list(zip(pads[: x.ndim], pads[x.ndim :], strict=True))
    if mode == "constant":
        return jnp.pad(x, widths, constant_values=value)
    return jnp.pad(x, widths, mode)


@kernel("concat", dtypes=ALL)
def concat(parts: list[Array], axis: int) -> Array:
    return jnp.concatenate(parts, axis)


@kernel("split", dtypes=ALL)
def split(x: Array, axis: int, split: Ints) -> list[Array]:
    return jnp.split(x, list(itertools.accumulate(split[:-1])), axis)


@kernel("gather", dtypes=ALL)
def gather(x: Array, indices: Array, axis: int) -> Array:
    return jnp.take(x, indices, axis)


@kernel("expand", dtypes=ALL)
def expand(x: Array, shape: Ints) -> Array:
    return jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, shape))


@kernel("tile", dtypes=ALL)
def tile(x: Array, repeats: Ints) -> Array:
    return jnp.tile(x, repeats)


@kernel("where", dtypes=ALL)
def where(condition: Array, a: Array, b: Array) -> Array:
    return jnp.where(condition, a, b)
