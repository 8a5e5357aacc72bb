"""Comparisons and logic."""

import jax.numpy as jnp
from jax import Array
from jax_common import FLOATS, NUMBERS, kernel


@kernel("equal", dtypes=NUMBERS)
def equal(a: Array, b: Array) -> Array:
    return jnp.equal(a, b)


@kernel("not_equal", dtypes=NUMBERS)
def not_equal(a: Array, b: Array) -> Array:
    return jnp.not_equal(a, b)


@kernel("less", dtypes=NUMBERS)
def less(a: Array, b: Array) -> Array:
    return jnp.less(a, b)


@kernel("less_equal", dtypes=NUMBERS)
def less_equal(a: Array, b: Array) -> Array:
    return jnp.less_equal(a, b)


@kernel("greater", dtypes=NUMBERS)
def greater(a: Array, b: Array) -> Array:
    return jnp.greater(a, b)


@kernel("greater_equal", dtypes=NUMBERS)
def greater_equal(a: Array, b: Array) -> Array:
    return jnp.greater_equal(a, b)


@kernel("isnan", dtypes=FLOATS)
def isnan(x: Array) -> Array:
    return jnp.isnan(x)


@kernel("isinf", dtypes=FLOATS)
def isinf(x: Array, detect_negative: bool, detect_positive: bool) -> Array:
    if detect_negative == detect_positive:
        return jnp.isinf(x) & detect_negative
    return jnp.isneginf(x) if detect_negative else jnp.isposinf(x)


@kernel("logical_and", dtypes=["bool"])
def logical_and(a: Array, b: Array) -> Array:
    return jnp.logical_and(a, b)


@kernel("logical_or", dtypes=["bool"])
def logical_or(a: Array, b: Array) -> Array:
    return jnp.logical_or(a, b)


@kernel("logical_xor", dtypes=["bool"])
def logical_xor(a: Array, b: Array) -> Array:
    return jnp.logical_xor(a, b)


@kernel("logical_not", dtypes=["bool"])
def logical_not(x: Array) -> Array:
    return jnp.logical_not(x)
