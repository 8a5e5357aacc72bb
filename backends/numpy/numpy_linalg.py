"""Linear algebra."""

import functools
from typing import Any

import numpy as np
from numpy_common import Array, kernel

# All of these share a bug with strides past 2^31, which is left to svd to show.
linalg = functools.partial(kernel, dtypes=["f64", "f32"], max_offset=2**31 - 1)


@linalg("solve")
def solve(a: Array, b: Array) -> Any:
    return np.linalg.solve(a, b)


@linalg("inverse")
def inverse(a: Array) -> Any:
    return np.linalg.inv(a)


@linalg("det")
def det(a: Array) -> Any:
    return np.linalg.det(a)


@linalg("cholesky")
def cholesky(a: Array, upper: bool) -> Any:
    return np.linalg.cholesky(a, upper=upper)


@linalg("qr")
def qr(a: Array, full_matrices: bool) -> Any:
    return np.linalg.qr(a, "complete" if full_matrices else "reduced")


@linalg("eigh")
def eigh(a: Array, upper: bool) -> Any:
    return np.linalg.eigh(a, "U" if upper else "L")


@linalg("eig", refusals=[(np.linalg.LinAlgError, "Eigenvalues did not converge")])
def eig(a: Array) -> Any:
    w, v = np.linalg.eig(a)
    return w.real, w.imag, v.real, v.imag


@kernel("svd", dtypes=["f64", "f32"])
def svd(a: Array, full_matrices: bool) -> Any:
    return np.linalg.svd(a, full_matrices)


@linalg("matrix_power")
def matrix_power(a: Array, exponent: int) -> Any:
    # The first power is the input itself.
    return np.linalg.matrix_power(a, exponent).copy()


@linalg("matrix_norm")
def matrix_norm(a: Array, ord: Any) -> Any:
    return np.linalg.matrix_norm(a, ord=ord if ord in ("fro", "nuc") else float(ord))
