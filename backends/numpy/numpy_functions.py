"""Further elementary functions, remainders, comparisons and logic."""

from typing import Any

import numpy as np
from numpy_common import FLOATS, NUMBERS, Array, kernel


@kernel("tan", dtypes=FLOATS)
def tan(x: Array) -> Any:
    return np.tan(x)


@kernel("asin", dtypes=FLOATS)
def asin(x: Array) -> Any:
    return np.asin(x)


@kernel("acos", dtypes=FLOATS)
def acos(x: Array) -> Any:
    return np.acos(x)


@kernel("atan", dtypes=FLOATS)
def atan(x: Array) -> Any:
    return np.atan(x)


@kernel("sinh", dtypes=FLOATS)
def sinh(x: Array) -> Any:
    return np.sinh(x)


@kernel("cosh", dtypes=FLOATS)
def cosh(x: Array) -> Any:
    return np.cosh(x)


@kernel("asinh", dtypes=FLOATS)
def asinh(x: Array) -> Any:
    return np.asinh(x)


@kernel("acosh", dtypes=FLOATS)
def acosh(x: Array) -> Any:
    return np.acosh(x)


@kernel("atanh", dtypes=FLOATS)
def atanh(x: Array) -> Any:
    return np.atanh(x)


@kernel("log2", dtypes=FLOATS)
def log2(x: Array) -> Any:
    return np.log2(x)


@kernel("log10", dtypes=FLOATS)
def log10(x: Array) -> Any:
    return np.log10(x)


@kernel("exp2", dtypes=FLOATS)
def exp2(x: Array) -> Any:
    return np.exp2(x)


@kernel("trunc", dtypes=FLOATS)
def trunc(x: Array) -> Any:
    return np.trunc(x)


@kernel("atan2", dtypes=FLOATS)
def atan2(a: Array, b: Array) -> Any:
    return np.atan2(a, b)


@kernel("sign", dtypes=NUMBERS)
def sign(x: Array) -> Any:
    return np.sign(x)


@kernel("mod", dtypes=NUMBERS)
def mod(a: Array, b: Array, fmod: bool) -> Any:
    return np.fmod(a, b) if fmod else np.remainder(a, b)


@kernel("equal", dtypes=NUMBERS)
def equal(a: Array, b: Array) -> Any:
    return np.equal(a, b)


@kernel("not_equal", dtypes=NUMBERS)
def not_equal(a: Array, b: Array) -> Any:
    return np.not_equal(a, b)


@kernel("less", dtypes=NUMBERS)
def less(a: Array, b: Array) -> Any:
    return np.less(a, b)


@kernel("less_equal", dtypes=NUMBERS)
def less_equal(a: Array, b: Array) -> Any:
    return np.less_equal(a, b)


@kernel("greater", dtypes=NUMBERS)
def greater(a: Array, b: Array) -> Any:
    return np.greater(a, b)


@kernel("greater_equal", dtypes=NUMBERS)
def greater_equal(a: Array, b: Array) -> Any:
    return np.greater_equal(a, b)


@kernel("isnan", dtypes=FLOATS)
def isnan(x: Array) -> Any:
    return np.isnan(x)


@kernel("isinf", dtypes=FLOATS)
def isinf(x: Array, detect_negative: bool, detect_positive: bool) -> Any:
    if detect_negative == detect_positive:
        return np.isinf(x) & detect_negative
    return np.isneginf(x) if detect_negative else np.isposinf(x)


@kernel("logical_and", dtypes=["bool"])
def logical_and(a: Array, b: Array) -> Any:
    return np.logical_and(a, b)


@kernel("logical_or", dtypes=["bool"])
def logical_or(a: Array, b: Array) -> Any:
    return np.logical_or(a, b)


@kernel("logical_xor", dtypes=["bool"])
def logical_xor(a: Array, b: Array) -> Any:
    return np.logical_xor(a, b)


@kernel("logical_not", dtypes=["bool"])
def logical_not(x: Array) -> Any:
    return np.logical_not(x)
