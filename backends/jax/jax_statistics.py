"""Variances, lengths and products, and what indices, a diagonal or labels steer."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax_common import ALL, FLOATS, NUMBERS, Ints, kernel


@kernel("reduce_var", dtypes=FLOATS)
def reduce_var(x: Array, axes: Ints, keepdims: bool, correction: int) -> Array:
    return jnp.var(x, axes, ddof=correction, keepdims=keepdims)


@kernel("reduce_std", dtypes=FLOATS)
def reduce_std(x: Array, axes: Ints, keepdims: bool, correction: int) -> Array:
    return jnp.std(x, axes, ddof=correction, keepdims=keepdims)


@kernel("reduce_l1", dtypes=FLOATS)
def reduce_l1(x: Array, axes: Ints, keepdims: bool) -> Any:
    return jnp.linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=1)


@kernel("reduce_l2", dtypes=FLOATS)
def reduce_l2(x: Array, axes: Ints, keepdims: bool) -> Any:
    return jnp.linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2)


@kernel("reduce_prod", dtypes=NUMBERS)
def reduce_prod(x: Array, axes: Ints, keepdims: bool) -> Array:
    return jnp.prod(x, axes, keepdims=keepdims, promote_integers=False)


@kernel("cumprod", dtypes=NUMBERS, attributes={"exclusive": [False]})
def cumprod(x: Array, axis: int, reverse: bool) -> Array:
    return jax.lax.cumprod(x, axis % x.ndim, reverse)


@kernel("argmin", dtypes=NUMBERS)
def argmin(x: Array, axis: int, keepdims: bool) -> Array:
    return jnp.argmin(x, axis, keepdims=keepdims)


@kernel("gather_elements", dtypes=ALL)
def gather_elements(x: Array, indices: Array, axis: int) -> Array:
    return jnp.take_along_axis(x, indices, axis)


@kernel("scatter", dtypes=NUMBERS, refusals=[(NotImplementedError, "scatter_mul gradients")])
def scatter(x: Array, indices: Array, updates: Array, axis: int, reduction: str) -> Any:
    places = list(jnp.indices(indices.shape, sparse=True))
    places[axis] = indices
    method = {"none": "set", "mul": "multiply"}.get(reduction, reduction)
    return getattr(x.at[tuple(places)], method)(updates)


@kernel("trilu", dtypes=ALL)
def trilu(x: Array, k: int, upper: bool) -> Array:
    return jnp.triu(x, k) if upper else jnp.tril(x, k)


@kernel("einsum", dtypes=NUMBERS)
def einsum(a: Array, b: Array | None, equation: str) -> Array:
    return jnp.einsum(equation, a) if b is None else jnp.einsum(equation, a, b)
