"""Reductions and normalisation."""

import jax
import jax.numpy as jnp
from jax import Array
from jax_common import FLOATS, NUMBERS, Ints, kernel

NO_IDENTITY = (ValueError, "zero-size array to reduction operation")


@kernel("reduce_sum", dtypes=NUMBERS)
def reduce_sum(x: Array, axes: Ints, keepdims: bool) -> Array:
    return jnp.sum(x, axes, keepdims=keepdims, promote_integers=False)


@kernel("reduce_mean", dtypes=FLOATS)
def reduce_mean(x: Array, axes: Ints, keepdims: bool) -> Array:
    return jnp.mean(x, axes, keepdims=keepdims)


@kernel("reduce_max", dtypes=NUMBERS, refusals=[NO_IDENTITY])
def reduce_max(x: Array, axes: Ints, keepdims: bool) -> Array:
    return jnp.max(x, axes, keepdims=keepdims)


@kernel("reduce_min", dtypes=NUMBERS, refusals=[NO_IDENTITY])
def reduce_min(x: Array, axes: Ints, keepdims: bool) -> Array:
    return jnp.min(x, axes, keepdims=keepdims)


@kernel("logsumexp", dtypes=FLOATS)
def logsumexp(x: Array, axes: Ints, keepdims: bool) -> Array:
    return jax.nn.logsumexp(x, axes, keepdims=keepdims)


@kernel("argmax", dtypes=NUMBERS)
def argmax(x: Array, axis: int, keepdims: bool) -> Array:
    return jnp.argmax(x, axis, keepdims=keepdims)


@kernel("cumsum", dtypes=NUMBERS, attributes={"exclusive": [False]})
def cumsum(x: Array, axis: int, reverse: bool) -> Array:
    return jax.lax.cumsum(x, axis % x.ndim, reverse)


@kernel("softmax", dtypes=FLOATS)
def softmax(x: Array, axis: int) -> Array:
    return jax.nn.softmax(x, axis)


@kernel("log_softmax", dtypes=FLOATS)
def log_softmax(x: Array, axis: int) -> Array:
    return jax.nn.log_softmax(x, axis)
