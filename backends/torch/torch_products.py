"""Products, convolution, pooling and attention."""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import FLOATS, NUMBERS, Ints, kernel

# PyTorch pads both ends of an axis alike.
PADS = {"pads": [[down, across] * 2 for down in range(4) for across in range(4)]}
POOL_PADS = {"pads": [[0] * 4, [1] * 4, [2] * 4, [3] * 4, [0, 1] * 2, [1, 0] * 2]}
WIDE_POOL_PAD = (RuntimeError, "pad should be (at most|smaller than or equal to) half of")

# These choose among many paths by size and stride.
contraction = functools.partial(kernel, budget=0.25)


@kernel("matmul", dtypes=NUMBERS, max_offset=2**31 - 1, budget=0.5)
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


# Strides past 2^31 have a bug, which would end the search of the kernel above.
@kernel("matmul", dtypes=FLOATS)
def far_matmul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


# With k = 0, beta is first rounded to the tensors' type, which no key of a profile states.
@contraction("gemm", dtypes=FLOATS, inputs={"c": {"present": True}}, dims={"k": {"min": 1}})
def gemm(
    a: Tensor, b: Tensor, c: Tensor, alpha: float, beta: float, transA: bool, transB: bool
) -> Tensor:
    return torch.addmm(c, a.T if transA else a, b.T if transB else b, alpha=alpha, beta=beta)


@contraction(
    "conv2d",
    dtypes=[*FLOATS, "i32", "i8", "u8"],
    attributes=PADS,
    dims={"c": {"min": 1}, "m": {"min": 1}},
    refusals=[(NotImplementedError, "slow_conv_dilated.* not implemented for '(Int|Char|Byte)'")],
)
def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    group: int,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
) -> Tensor:
    return F.conv2d(x, weight, bias, strides, pads[:2], dilations, group)


@kernel(
    "max_pool2d",
    dtypes=[*FLOATS, "i8", "u8"],
    attributes=POOL_PADS,
    refusals=[WIDE_POOL_PAD],
    dims={"c": {"min": 1}},
)
def max_pool2d(
    x: Tensor, kernel_shape: Ints, strides: Ints, dilations: Ints, pads: Ints, ceil_mode: bool
) -> Tensor:
    return torch.max_pool2d(x, kernel_shape, strides, pads[:2], dilations, ceil_mode)


@kernel(
    "avg_pool2d",
    dtypes=FLOATS,
    attributes=POOL_PADS,
    refusals=[WIDE_POOL_PAD],
    dims={"c": {"min": 1}},
)
def avg_pool2d(
    x: Tensor,
    kernel_shape: Ints,
    strides: Ints,
    pads: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
) -> Tensor:
    return F.avg_pool2d(x, kernel_shape, strides, pads[:2], ceil_mode, count_include_pad)


# The bugs of strides of 0, and of scores that are not finite, are left to the forward passes.
TAME_BACKWARD = {"layouts": "padded", "values": "finite"}
sdpa = functools.partial(contraction, "attention", dtypes=FLOATS, grad=TAME_BACKWARD)


@sdpa(attributes={"causal": ["none", "top_left"], "masked_rows": ["zero"]})
def attention(q: Tensor, k: Tensor, v: Tensor, *, scale: float, causal: str) -> Tensor:
    return F.scaled_dot_product_attention(
        q, k, v, is_causal=causal == "top_left", scale=scale, enable_gqa=True
    )


# PyTorch fuses the steps only where depth and width are equal, which chance seldom brings about.
@sdpa(
    layouts="rows",
    dims={"depth": [24], "width": [24]},
    values=[-8, 8],
    attributes={"causal": ["none", "top_left"], "masked_rows": ["zero"]},
    # Larger scores leave few gradients bounded in bf16.
    grad=TAME_BACKWARD | {"values": [-1, 1]},
)
def flash_attention(q: Tensor, k: Tensor, v: Tensor, *, scale: float, causal: str) -> Tensor:
    return F.scaled_dot_product_attention(
        q, k, v, is_causal=causal == "top_left", scale=scale, enable_gqa=True
    )


# The bug of masks with fewer than two axes is left to low_rank_mask_attention.
NOT_CAUSAL = {"causal": ["none"], "masked_rows": ["zero"]}


@sdpa(attributes=NOT_CAUSAL, inputs={"mask": {"present": True}})
def masked_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, scale: float) -> Tensor:
    mask = torch.atleast_2d(mask)  # type: ignore[no-untyped-call]
    return F.scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True)


@sdpa(attributes=NOT_CAUSAL, inputs={"bias": {"present": True}})
def biased_attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor, scale: float) -> Tensor:
    bias = torch.atleast_2d(bias)  # type: ignore[no-untyped-call]
    return F.scaled_dot_product_attention(q, k, v, bias, scale=scale, enable_gqa=True)


@kernel(
    "attention",
    dtypes=["f32"],
    attributes=NOT_CAUSAL,
    inputs={"mask": {"present": True}},
    grad=False,
)
def low_rank_mask_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, scale: float) -> Tensor:
    return F.scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True)
