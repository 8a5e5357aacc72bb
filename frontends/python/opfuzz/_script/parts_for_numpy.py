"""Parts of scripts for NumPy and JAX."""

from typing import Any

import numpy as np

from .parts import Numbers, lay_out, offsets


def tensor(
    dtype: Any,
    shape: Numbers,
    strides: Numbers,
    start: int,
    length: int,
    filler: int,
    bits: Numbers = (),
) -> Any:
    size = np.dtype(dtype).itemsize
    words = lay_out(size, offsets(shape, strides, start), length, filler, bits)
    memory = np.frombuffer(words, dtype)
    return np.ndarray(shape, dtype, memory, start * size, [size * each for each in strides])


def contents(x: Any) -> list[bytes]:
    """Each element of the memory that x lies in."""
    data, size = x.base.tobytes(), x.itemsize
    return [data[i : i + size] for i in range(0, len(data), size)]


def address(x: Any) -> int:
    return id(x.base if isinstance(x.base, np.ndarray) else x)
