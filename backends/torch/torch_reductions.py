"""Reductions and normalisation."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import FLOATS, NUMBERS, Ints, kernel

# PyTorch takes an empty list for all axes, and opfuzz for none. So the kernels test for it.

NO_IDENTITY = (IndexError, "Expected reduction dim .* to have non-zero size")


@kernel("reduce_sum", dtypes=NUMBERS)
def reduce_sum(x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return torch.sum(x, axes, keepdims, dtype=x.dtype) if axes else x.clone()


@kernel("reduce_mean", dtypes=FLOATS)
def reduce_mean(x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return torch.mean(x, axes, keepdims) if axes else x.clone()


@kernel("reduce_max", dtypes=NUMBERS, refusals=[NO_IDENTITY])
def reduce_max(x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return torch.amax(x, axes, keepdims) if axes else x.clone()


@kernel("reduce_min", dtypes=NUMBERS, refusals=[NO_IDENTITY])
def reduce_min(x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return torch.amin(x, axes, keepdims) if axes else x.clone()


@kernel("logsumexp", dtypes=FLOATS)
def logsumexp(x: Tensor, axes: Ints, keepdims: bool) -> Tensor:
    return torch.logsumexp(x, axes, keepdims) if axes else x.clone()


@kernel("argmax", dtypes=NUMBERS)
def argmax(x: Tensor, axis: int, keepdims: bool) -> Tensor:
    return torch.argmax(x, axis, keepdims)


@kernel("cumsum", dtypes=NUMBERS, attributes={"exclusive": [False], "reverse": [False]})
def cumsum(x: Tensor, axis: int) -> Tensor:
    return torch.cumsum(x, axis, dtype=x.dtype)


@kernel("softmax", dtypes=FLOATS)
def softmax(x: Tensor, axis: int) -> Tensor:
    return torch.softmax(x, axis)


@kernel("log_softmax", dtypes=FLOATS)
def log_softmax(x: Tensor, axis: int) -> Tensor:
    return torch.log_softmax(x, axis)


@kernel("layer_norm", dtypes=FLOATS)
def layer_norm(x: Tensor, scale: Tensor, bias: Tensor, axis: int, epsilon: float) -> Tensor:
    return F.layer_norm(x, x.shape[axis:], scale, bias, epsilon)


@kernel("rms_norm", dtypes=FLOATS)
def rms_norm(x: Tensor, scale: Tensor, axis: int, epsilon: float) -> Tensor:
    return F.rms_norm(x, list(x.shape[axis:]), scale, epsilon)
