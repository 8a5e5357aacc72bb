"""Comparisons and logic."""

import torch
from torch import Tensor
from torch_common import FLOATS, NUMBERS, kernel


@kernel("equal", dtypes=NUMBERS)
def equal(a: Tensor, b: Tensor) -> Tensor:
    return torch.eq(a, b)


@kernel("not_equal", dtypes=NUMBERS)
def not_equal(a: Tensor, b: Tensor) -> Tensor:
    return torch.not_equal(a, b)


@kernel("less", dtypes=NUMBERS)
def less(a: Tensor, b: Tensor) -> Tensor:
    return torch.less(a, b)


@kernel("less_equal", dtypes=NUMBERS)
def less_equal(a: Tensor, b: Tensor) -> Tensor:
    return torch.less_equal(a, b)


@kernel("greater", dtypes=NUMBERS)
def greater(a: Tensor, b: Tensor) -> Tensor:
    return torch.greater(a, b)


@kernel("greater_equal", dtypes=NUMBERS)
def greater_equal(a: Tensor, b: Tensor) -> Tensor:
    return torch.greater_equal(a, b)


@kernel("isnan", dtypes=FLOATS)
def isnan(x: Tensor) -> Tensor:
    return torch.isnan(x)


@kernel("isinf", dtypes=FLOATS)
def isinf(x: Tensor, detect_negative: bool, detect_positive: bool) -> Tensor:
    if detect_negative == detect_positive:
        return torch.isinf(x) & detect_negative
    return torch.isneginf(x) if detect_negative else torch.isposinf(x)


@kernel("logical_and", dtypes=["bool"])
def logical_and(a: Tensor, b: Tensor) -> Tensor:
    return torch.logical_and(a, b)


@kernel("logical_or", dtypes=["bool"])
def logical_or(a: Tensor, b: Tensor) -> Tensor:
    return torch.logical_or(a, b)


@kernel("logical_xor", dtypes=["bool"])
def logical_xor(a: Tensor, b: Tensor) -> Tensor:
    return torch.logical_xor(a, b)


@kernel("logical_not", dtypes=["bool"])
def logical_not(x: Tensor) -> Tensor:
    return torch.logical_not(x)
