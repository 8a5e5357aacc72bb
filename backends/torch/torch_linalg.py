"""Linear algebra. PyTorch states no types for `torch.linalg`, so results are `Any`."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch_common import kernel

linalg = functools.partial(kernel, dtypes=["f64", "f32"], budget=0.2)


@linalg("solve")
def solve(a: Tensor, b: Tensor) -> Any:
    return torch.linalg.solve(a, b)


@linalg("inverse")
def inverse(a: Tensor) -> Any:
    return torch.linalg.inv(a)


@linalg("det")
def det(a: Tensor) -> Any:
    return torch.linalg.det(a)


@linalg("cholesky")
def cholesky(a: Tensor, upper: bool) -> Any:
    return torch.linalg.cholesky(a, upper=upper)


@linalg("qr")
def qr(a: Tensor, full_matrices: bool) -> Any:
    return torch.linalg.qr(a, "complete" if full_matrices else "reduced")


@linalg("eigh")
def eigh(a: Tensor, upper: bool) -> Any:
    return torch.linalg.eigh(a, "U" if upper else "L")


@linalg("eig", refusals=[(RuntimeError, "The algorithm failed to converge")])
def eig(a: Tensor) -> Any:
    w, v = torch.linalg.eig(a)
    return w.real, w.imag, v.real, v.imag


@linalg("svd")
def svd(a: Tensor, full_matrices: bool) -> Any:
    return torch.linalg.svd(a, full_matrices)


@linalg("svd_lowrank", attributes={"randomized": [True]})
def svd_lowrank(a: Tensor, rank: int, center: bool) -> Any:
    torch.default_generator.manual_seed(0)
    u, s, v = torch.pca_lowrank(a, rank, center)
    return u, s, v.mT


@linalg("matrix_power")
def matrix_power(a: Tensor, exponent: int) -> Any:
    return torch.linalg.matrix_power(a, exponent)


@linalg("matrix_norm")
def matrix_norm(a: Tensor, ord: str) -> Any:
    return torch.linalg.matrix_norm(a, ord if ord in ("fro", "nuc") else float(ord))
