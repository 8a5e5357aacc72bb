"""Operators that indices, a diagonal or labels steer."""

import torch
from torch import Tensor
from torch_common import NUMBERS, kernel

REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}


# These two take no negative index.
@kernel("gather_elements", dtypes=[*NUMBERS, "bool"])
def gather_elements(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return torch.gather(x, axis, indices % x.shape[axis])


@kernel("scatter", dtypes=NUMBERS)
def scatter(x: Tensor, indices: Tensor, updates: Tensor, axis: int, reduction: str) -> Tensor:
    if reduction == "none":
        return torch.scatter(x, axis, indices % x.shape[axis], updates)
    return torch.scatter_reduce(x, axis, indices % x.shape[axis], updates, REDUCTIONS[reduction])


@kernel("trilu", dtypes=[*NUMBERS, "bool"])
def trilu(x: Tensor, k: int, upper: bool) -> Tensor:
    return torch.triu(x, k) if upper else torch.tril(x, k)


# A sum of integers comes back as i64, and a diagonal as a view.
@kernel("einsum", dtypes=NUMBERS, max_offset=2**31 - 1, budget=0.25)
def einsum(a: Tensor, b: Tensor | None, equation: str) -> Tensor:
    return torch.einsum(equation, *([a] if b is None else [a, b])).to(a.dtype, copy=True)
