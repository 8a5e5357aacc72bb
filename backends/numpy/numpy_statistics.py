"""Variances, lengths and products, and what indices, a diagonal or labels steer."""

from typing import Any

import numpy as np
from numpy_common import ALL, FLOATS, NUMBERS, Array, Ints, kernel


@kernel("reduce_var", dtypes=FLOATS)
def reduce_var(x: Array, axes: Ints, keepdims: bool, correction: int) -> Any:
    return np.var(x, axes, ddof=correction, keepdims=keepdims)


@kernel("reduce_std", dtypes=FLOATS)
def reduce_std(x: Array, axes: Ints, keepdims: bool, correction: int) -> Any:
    return np.std(x, axes, ddof=correction, keepdims=keepdims)


@kernel("reduce_l1", dtypes=FLOATS)
def reduce_l1(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=1)


@kernel("reduce_l2", dtypes=FLOATS)
def reduce_l2(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2)


@kernel("reduce_prod", dtypes=NUMBERS)
def reduce_prod(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.prod(x, axes, x.dtype, keepdims=keepdims)


@kernel("cumprod", dtypes=NUMBERS, attributes={"exclusive": [False], "reverse": [False]})
def cumprod(x: Array, axis: int) -> Any:
    return np.cumprod(x, axis, x.dtype)


@kernel("argmin", dtypes=NUMBERS)
def argmin(x: Array, axis: int, keepdims: bool) -> Any:
    return np.argmin(x, axis, keepdims=keepdims)


@kernel("gather_elements", dtypes=ALL)
def gather_elements(x: Array, indices: Array, axis: int) -> Array:
    return np.take_along_axis(x, indices, axis)


@kernel("scatter", dtypes=NUMBERS)
def scatter(x: Array, indices: Array, updates: Array, axis: int, reduction: str) -> Array:
    y = x.copy()
    if reduction == "none":
        np.put_along_axis(y, indices, updates, axis)
        return y
    places: list[Any] = list(np.indices(indices.shape, sparse=True))
    places[axis] = indices
    name = {"add": "add", "mul": "multiply", "max": "maximum", "min": "minimum"}[reduction]
    getattr(np, name).at(y, tuple(places), updates)
    return y


@kernel("trilu", dtypes=ALL)
def trilu(x: Array, k: int, upper: bool) -> Array:
    return np.triu(x, k) if upper else np.tril(x, k)


# A diagonal comes back as a view.
@kernel("einsum", dtypes=NUMBERS)
def einsum(a: Array, b: Array | None, equation: str) -> Any:
    return np.einsum(equation, a).copy() if b is None else np.einsum(equation, a, b)
