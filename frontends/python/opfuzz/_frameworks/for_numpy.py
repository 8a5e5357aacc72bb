import functools
from typing import Any

import numpy as np

from .._dtypes import FRAMEWORK_NAMES, OWN_NAMES
from .base import Framework, Operand, Result, not_a_tensor


@functools.cache
def _dtype(label: str) -> np.dtype[Any]:
    name = FRAMEWORK_NAMES[label]
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


@functools.cache
def _label(dtype: np.dtype[Any]) -> str:
    return OWN_NAMES.get(dtype.name, dtype.name) if dtype.isnative else str(dtype)


class NumPy(Framework):
    def wrap(self, operand: Operand) -> Any:
        memory, label, shape, strides, start = operand[:5]
        dtype = _dtype(label)
        size = dtype.itemsize
        return np.ndarray(shape, dtype, memory, start * size, [size * each for each in strides])

    def result(self, value: object) -> Result:
        if not isinstance(value, np.ndarray | np.generic):
            raise not_a_tensor(value, "an array")
        array = np.asarray(value)
        size = array.itemsize or 1
        if any(stride % size for stride in array.strides):
            array = array.copy()
        address = array.ctypes.data
        strides = [stride // size for stride in array.strides]
        return Result(array, _label(array.dtype), array.shape, strides, address, address)


def load(device: str) -> Framework:
    return NumPy()
