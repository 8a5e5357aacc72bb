"""Sorting and selection."""

import numpy as np
from numpy_common import NUMBERS, Array, kernel


@kernel("argsort", dtypes=NUMBERS, attributes={"descending": [False]})
def argsort(x: Array, stable: bool) -> Array:
    return np.argsort(x, stable=stable)


# The values come from a sort of their own, which is other code than that of the indices.
@kernel("sort", dtypes=NUMBERS, attributes={"descending": [False]})
def sort(x: Array, stable: bool) -> tuple[Array, Array]:
    return np.sort(x, stable=stable), np.argsort(x, stable=stable)


@kernel("topk", dtypes=NUMBERS, attributes={"largest": [False], "sorted": [False]})
def topk(x: Array, k: int) -> tuple[Array, Array]:
    indices = np.argpartition(x, k - 1)[..., :k]
    return np.take_along_axis(x, indices, -1), indices
