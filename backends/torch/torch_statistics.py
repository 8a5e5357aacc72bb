"""Variances, lengths and products."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import FLOATS, NUMBERS, Ints, kernel


def listed(x: Tensor, axes: Ints, keepdims: bool) -> tuple[Tensor, Ints, bool]:
    """PyTorch takes an empty list for all axes, so an axis of one element stands in for none."""
    return (x, axes, keepdims) if axes else (x[None], (0,), False)


@kernel("reduce_var", dtypes=FLOATS)
def reduce_var(x: Tensor, axes: Ints, keepdims: bool, correction: int) -> Tensor:
    x, axes, keepdims = listed(x, axes, keepdims)
    return torch.var(x, axes, correction=correction, keepdim=keepdims)


@kernel("reduce_std", dtypes=FLOATS)
def reduce_std(x: Tensor, axes: Ints, keepdims: bool, correction: int) -> Tensor:
    x, axes, keepdims = listed(x, axes, keepdims)
    return torch.std(x, axes, correction=correction, keepdim=keepdims)


@kernel("reduce_l1", dtypes=FLOATS)
def reduce_l1(x: Tensor, axes: Ints, keepdims: bool) -> Any:
    x, axes, keepdims = listed(x, axes, keepdims)
    return torch.linalg.vector_norm(x, 1, axes, keepdims)


@kernel("reduce_l2", dtypes=FLOATS)
def reduce_l2(x: Tensor, axes: Ints, keepdims: bool) -> Any:
    x, axes, keepdims = listed(x, axes, keepdims)
    return torch.linalg.vector_norm(x, 2, axes, keepdims)


@kernel("l2_normalize", dtypes=FLOATS)
def l2_normalize(x: Tensor, axis: int, epsilon: float) -> Tensor:
    return F.normalize(x, dim=axis, eps=epsilon)


# It takes one axis.
@kernel("reduce_prod", dtypes=NUMBERS, attributes={"axes": [[0], [1], [2], [-1], [-2]]})
def reduce_prod(x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return torch.prod(x, axes[0], keepdims, dtype=x.dtype)


@kernel("cumprod", dtypes=NUMBERS, attributes={"exclusive": [False], "reverse": [False]})
def cumprod(x: Tensor, axis: int) -> Tensor:
    return torch.cumprod(x, axis, dtype=x.dtype)


@kernel("argmin", dtypes=NUMBERS)
def argmin(x: Tensor, axis: int, keepdims: bool) -> Tensor:
    return torch.argmin(x, axis, keepdims)
