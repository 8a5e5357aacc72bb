"""Reductions and products. A result may be an array or a scalar."""

from typing import Any

import numpy as np
from numpy_common import FLOATS, NUMBERS, Array, Ints, kernel

NO_IDENTITY = (ValueError, "zero-size array to reduction operation")


@kernel("reduce_sum", dtypes=NUMBERS)
def reduce_sum(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.sum(x, axes, x.dtype, keepdims=keepdims)


@kernel("reduce_mean", dtypes=FLOATS)
def reduce_mean(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.mean(x, axes, keepdims=keepdims)


@kernel("reduce_max", dtypes=NUMBERS, refusals=[NO_IDENTITY])
def reduce_max(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.max(x, axes, keepdims=keepdims)


@kernel("reduce_min", dtypes=NUMBERS, refusals=[NO_IDENTITY])
def reduce_min(x: Array, axes: Ints, keepdims: bool) -> Any:
    return np.min(x, axes, keepdims=keepdims)


@kernel("argmax", dtypes=NUMBERS)
def argmax(x: Array, axis: int, keepdims: bool) -> Any:
    return np.argmax(x, axis, keepdims=keepdims)


@kernel("cumsum", dtypes=NUMBERS, attributes={"exclusive": [False], "reverse": [False]})
def cumsum(x: Array, axis: int) -> Any:
    return np.cumsum(x, axis, x.dtype)


@kernel("matmul", dtypes=NUMBERS)
def matmul(a: Array, b: Array) -> Any:
    return a @ b
