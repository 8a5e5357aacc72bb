"""What all of NumPy's kernels declare."""

import functools
from typing import Any

from numpy.typing import NDArray

import opfuzz

Array = NDArray[Any]
Ints = tuple[int, ...]

FLOATS = ["f64", "f32", "f16"]
SIGNED = [*FLOATS, "i64", "i32", "i8"]
NUMBERS = [*SIGNED, "u8"]
ALL = [*NUMBERS, "bool"]

kernel = functools.partial(
    opfuzz.test, framework="numpy", profile="numpy", layouts="any", budget=0.2
)
