"""Linear algebra."""

import functools
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax_common import kernel

linalg = functools.partial(kernel, dtypes=["f64", "f32"])


@linalg("solve")
def solve(a: Array, b: Array) -> Any:
    return jnp.linalg.solve(a, b)


@linalg("inverse")
def inverse(a: Array) -> Any:
    return jnp.linalg.inv(a)


@linalg("det")
def det(a: Array) -> Any:
    return jnp.linalg.det(a)


# It reads the lower triangle, whichever factor is asked for.
@linalg("cholesky", attributes={"mirrored": [True]})
def cholesky(a: Array, upper: bool) -> Any:
    return jnp.linalg.cholesky(a, upper=upper, symmetrize_input=False)


@linalg("qr")
def qr(a: Array, full_matrices: bool) -> Any:
    return jnp.linalg.qr(a, "complete" if full_matrices else "reduced")


@linalg("eigh")
def eigh(a: Array, upper: bool) -> Any:
    return jnp.linalg.eigh(a, "U" if upper else "L", symmetrize_input=False)


@linalg("eig")
def eig(a: Array) -> Any:
    w, v = jnp.linalg.eig(a)
    return w.real, w.imag, v.real, v.imag


@linalg("svd")
def svd(a: Array, full_matrices: bool) -> Any:
    return jnp.linalg.svd(a, full_matrices)


@linalg("matrix_power")
def matrix_power(a: Array, exponent: int) -> Any:
    return jnp.linalg.matrix_power(a, exponent)


@linalg("matrix_norm")
def matrix_norm(a: Array, ord: str) -> Any:
    order: Any = ord if ord in ("fro", "nuc") else float(ord)
    return jnp.linalg.matrix_norm(a, ord=order)
