"""Losses, fused layers, sorting, experts and state-space models."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import FLOATS, NUMBERS, kernel

Pair = tuple[Tensor, Tensor]


# PyTorch refuses a gradient for the weights of the classes.
@kernel("nll_loss", dtypes=FLOATS, grad=["x"])
def nll_loss(
    x: Tensor, target: Tensor, weight: Tensor | None, reduction: str, ignore_index: int
) -> Tensor:
    return F.nll_loss(x, target, weight, ignore_index=ignore_index, reduction=reduction)


@kernel("cross_entropy", dtypes=FLOATS, grad=["x"])
def cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None,
    reduction: str,
    ignore_index: int,
    label_smoothing: float,
) -> Tensor:
    return F.cross_entropy(x, target, weight, None, ignore_index, None, reduction, label_smoothing)


@kernel("kl_div", dtypes=FLOATS)
def kl_div(x: Tensor, target: Tensor, reduction: str, log_target: bool) -> Tensor:
    if reduction == "mean":  # Asked for by name, it warns that batchmean is the divergence.
        return torch.kl_div(x, target, 1, log_target=log_target)
    return F.kl_div(x, target, reduction=reduction, log_target=log_target)


@kernel("add_rms_norm", dtypes=FLOATS)
def add_rms_norm(x: Tensor, residual: Tensor, scale: Tensor, epsilon: float) -> Pair:
    total = x + residual
    return F.rms_norm(total, list(scale.shape), scale, epsilon), total


@kernel("silu_and_mul", dtypes=FLOATS)
def silu_and_mul(x: Tensor) -> Tensor:
    gate, up = x.tensor_split(2, -1)
    return F.silu(gate) * up


# The bugs of rank 6 and of infinity are left to the kernel of gelu.
@kernel("gelu_and_mul", dtypes=FLOATS, max_rank=5, values="finite")
def gelu_and_mul(x: Tensor, approximate: str) -> Tensor:
    gate, up = x.tensor_split(2, -1)
    return F.gelu(gate, approximate=approximate) * up


# PyTorch has no such operator. Each of these steps rounds to the tensors' type.
@kernel(
    "rope",
    dtypes=FLOATS,
    attributes={"interleaved": [False]},
    numerics={"f16": {"compute": "f16"}, "bf16": {"compute": "bf16"}},
)
def rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    pairs = cos.shape[-1]
    a, b, rest = x.tensor_split([pairs, 2 * pairs], -1)
    cos, sin = cos.unsqueeze(-3), sin.unsqueeze(-3)
    return torch.cat([a * cos - b * sin, b * cos + a * sin, rest], -1)


@kernel("topk", dtypes=NUMBERS)
def topk(x: Tensor, k: int, largest: bool, sorted: bool) -> Pair:
    values, indices = x.topk(k, largest=largest, sorted=sorted)
    return values, indices


@kernel("sort", dtypes=NUMBERS)
def sort(x: Tensor, descending: bool, stable: bool) -> Pair:
    values, indices = x.sort(descending=descending, stable=stable)
    return values, indices


@kernel("argsort", dtypes=NUMBERS)
def argsort(x: Tensor, descending: bool, stable: bool) -> Tensor:
    return x.argsort(descending=descending, stable=stable)


def widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


@kernel("moe_route", dtypes=FLOATS)
def moe_route(logits: Tensor, k: int, scoring: str, renormalize: bool) -> Pair:
    wide = widened(logits)
    weights, indices = (wide.softmax(-1) if scoring == "softmax" else wide.sigmoid()).topk(k)
    if renormalize:
        weights = weights / weights.sum(-1, keepdim=True)
    return weights.float(), indices.int()


# The fused operator wants rows that are multiples of 16 bytes.
@kernel(
    "grouped_matmul",
    dtypes=["f32", "f16", "bf16"],
    layouts="dense",
    alignment=16,
    empty=False,
    dims={"k": {"multiple_of": 8}, "n": {"multiple_of": 8}},
    grad={"max_offset": 2**31 - 1},
)
def grouped_mm(x: Tensor, weight: Tensor, offsets: Tensor) -> Tensor:
    return F.grouped_mm(x, weight, offs=offsets)


# The bugs of strides are left to the kernels of matmul.
@kernel("grouped_matmul", dtypes=FLOATS, layouts="dense", grad={"max_offset": 2**31 - 1})
def grouped_matmul(x: Tensor, weight: Tensor, offsets: Tensor) -> Tensor:
    groups = x.tensor_split(offsets[:-1].tolist())
    return torch.cat([rows @ each for rows, each in zip(groups, weight, strict=True)])


@kernel("causal_conv1d", dtypes=FLOATS, dims={"channels": {"min": 1}, "length": {"min": 1}})
def causal_conv1d(
    x: Tensor, weight: Tensor, bias: Tensor | None, initial_state: Tensor | None, activation: str
) -> Tensor:
    channels, width = weight.shape
    whole = F.pad(x, (width - 1, 0)) if initial_state is None else torch.cat([initial_state, x], 2)
    y = F.conv1d(whole, weight[:, None], bias, groups=channels)
    return F.silu(y) if activation == "silu" else y


def scan_in_chunks(exponent: Tensor, inputs: Tensor, state: Tensor, chunk: int) -> Tensor:
    """Every state of h = exp(exponent) h + inputs, with decays taken from running sums."""
    states = []
    chunks = torch.split(exponent, chunk, -1), torch.split(inputs, chunk, -1)
    for exponents, terms in zip(*chunks, strict=True):
        sums = exponents.cumsum(-1)
        is_past = torch.ones(sums.shape[-1], sums.shape[-1], dtype=torch.bool).tril()
        decays = (sums[..., None] - sums[..., None, :]).where(is_past, -math.inf).exp()
        within = (decays * terms[..., None, :].where(is_past, 0)).sum(-1)
        states.append(within + sums.exp() * state[..., None])
        state = states[-1][..., -1]
    return torch.cat(states, -1)


# PyTorch has no such operator. This is Mamba-2's way, in its primitives.
@kernel("selective_scan", dtypes=FLOATS)
def selective_scan(
    x: Tensor,
    delta: Tensor,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    d: Tensor | None,
    z: Tensor | None,
    delta_bias: Tensor | None,
    initial_state: Tensor | None,
    delta_softplus: bool,
) -> Pair:
    wide = widened(x)
    step = widened(delta) if delta_bias is None else widened(delta) + delta_bias[:, None]
    step = F.softplus(step, threshold=40) if delta_softplus else step
    b, c = (widened(each).repeat_interleave(x.shape[1] // b.shape[1], 1) for each in (b, c))
    state = wide.new_zeros(b.shape[:3]) if initial_state is None else initial_state
    h = scan_in_chunks(step[:, :, None] * a[..., None], (step * wide)[:, :, None] * b, state, 32)
    y = (h * c).sum(2)
    y = y if d is None else y + d[:, None] * wide
    y = y if z is None else y * F.silu(widened(z))
    return y.to(x.dtype), h[..., -1].float()
