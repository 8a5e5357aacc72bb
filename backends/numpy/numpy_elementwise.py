"""Unary and binary operators, and casts. A result may be an array or a scalar."""

from typing import Any

import numpy as np
from numpy_common import ALL, FLOATS, NUMBERS, SIGNED, Array, kernel


@kernel("abs", dtypes=NUMBERS)
def abs(x: Array) -> Any:
    return np.abs(x)


@kernel("neg", dtypes=SIGNED)
def neg(x: Array) -> Any:
    return np.negative(x)


@kernel("floor", dtypes=FLOATS)
def floor(x: Array) -> Any:
    return np.floor(x)


@kernel("ceil", dtypes=FLOATS)
def ceil(x: Array) -> Any:
    return np.ceil(x)


@kernel("round", dtypes=FLOATS)
def round(x: Array) -> Any:
    return np.round(x)


@kernel("sqrt", dtypes=FLOATS)
def sqrt(x: Array) -> Any:
    return np.sqrt(x)


@kernel("reciprocal", dtypes=FLOATS)
def reciprocal(x: Array) -> Any:
    return np.reciprocal(x)


@kernel("exp", dtypes=FLOATS)
def exp(x: Array) -> Any:
    return np.exp(x)


@kernel("expm1", dtypes=FLOATS)
def expm1(x: Array) -> Any:
    return np.expm1(x)


@kernel("log", dtypes=FLOATS)
def log(x: Array) -> Any:
    return np.log(x)


@kernel("log1p", dtypes=FLOATS)
def log1p(x: Array) -> Any:
    return np.log1p(x)


@kernel("sin", dtypes=FLOATS)
def sin(x: Array) -> Any:
    return np.sin(x)


@kernel("cos", dtypes=FLOATS)
def cos(x: Array) -> Any:
    return np.cos(x)


@kernel("tanh", dtypes=FLOATS)
def tanh(x: Array) -> Any:
    return np.tanh(x)


@kernel("softplus", dtypes=FLOATS)
def softplus(x: Array) -> Any:
    return np.logaddexp(x, 0)


@kernel("clip", dtypes=NUMBERS)
def clip(x: Array, min: float, max: float) -> Any:
    if x.dtype.kind == "f":
        return np.clip(x, min, max)
    return np.clip(x, int(min), int(max))


@kernel("add", dtypes=NUMBERS)
def add(a: Array, b: Array) -> Any:
    return np.add(a, b)


@kernel("sub", dtypes=NUMBERS)
def sub(a: Array, b: Array) -> Any:
    return np.subtract(a, b)


@kernel("mul", dtypes=NUMBERS)
def mul(a: Array, b: Array) -> Any:
    return np.multiply(a, b)


@kernel("maximum", dtypes=NUMBERS)
def maximum(a: Array, b: Array) -> Any:
    return np.maximum(a, b)


@kernel("minimum", dtypes=NUMBERS)
def minimum(a: Array, b: Array) -> Any:
    return np.minimum(a, b)


# NumPy's division of integers rounds down, and not toward zero.
@kernel("div", dtypes=FLOATS)
def div(a: Array, b: Array) -> Any:
    return np.divide(a, b)


@kernel("pow", dtypes=[*FLOATS, "i64", "i32"])
def pow(a: Array, b: Array) -> Any:
    return np.power(a, b)


@kernel("cast", dtypes=[f"{source}-{to}" for source in ALL for to in ALL if source != to])
def cast(x: Array, out: Array) -> None:
    np.copyto(out, x, casting="unsafe")
