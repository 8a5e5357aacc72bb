"""What all of PyTorch's kernels declare."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import opfuzz

P = ParamSpec("P")
R = TypeVar("R")
Ints = tuple[int, ...]

FLOATS = ["f64", "f32", "f16", "bf16"]
SIGNED = [*FLOATS, "i64", "i32", "i8"]
NUMBERS = [*SIGNED, "u8"]
ALL = [*NUMBERS, "f8e4m3", "f8e5m2", "bool"]

# There are hundreds of kernels and types, and this budget lets them all run in a few minutes.
_SHARED: dict[str, Any] = {"profile": "torch-cpu", "layouts": "any", "budget": 0.1}


def kernel(operator: str, **keys: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declares a kernel, and its backward pass if it has one."""
    has_gradient = opfuzz.has_gradient(operator) and any(each in FLOATS for each in keys["dtypes"])
    return opfuzz.test(operator, **(_SHARED | {"grad": has_gradient} | keys))
