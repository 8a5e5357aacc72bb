"""Unary, binary and gated operators, and conversions."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import ALL, FLOATS, NUMBERS, SIGNED, kernel


@kernel("abs", dtypes=NUMBERS)
def abs(x: Tensor) -> Tensor:
    return torch.abs(x)


@kernel("neg", dtypes=SIGNED)
def neg(x: Tensor) -> Tensor:
    return torch.neg(x)


@kernel("floor", dtypes=FLOATS)
def floor(x: Tensor) -> Tensor:
    return torch.floor(x)


@kernel("ceil", dtypes=FLOATS)
def ceil(x: Tensor) -> Tensor:
    return torch.ceil(x)


@kernel("round", dtypes=FLOATS)
def round(x: Tensor) -> Tensor:
    return torch.round(x)


@kernel("sqrt", dtypes=FLOATS)
def sqrt(x: Tensor) -> Tensor:
    return torch.sqrt(x)


@kernel("rsqrt", dtypes=FLOATS)
def rsqrt(x: Tensor) -> Tensor:
    return torch.rsqrt(x)


@kernel("reciprocal", dtypes=FLOATS)
def reciprocal(x: Tensor) -> Tensor:
    return torch.reciprocal(x)


@kernel("exp", dtypes=FLOATS)
def exp(x: Tensor) -> Tensor:
    return torch.exp(x)


@kernel("expm1", dtypes=FLOATS)
def expm1(x: Tensor) -> Tensor:
    return torch.expm1(x)


@kernel("log", dtypes=FLOATS)
def log(x: Tensor) -> Tensor:
    return torch.log(x)


@kernel("log1p", dtypes=FLOATS)
def log1p(x: Tensor) -> Tensor:
    return torch.log1p(x)


@kernel("sin", dtypes=FLOATS)
def sin(x: Tensor) -> Tensor:
    return torch.sin(x)


@kernel("cos", dtypes=FLOATS)
def cos(x: Tensor) -> Tensor:
    return torch.cos(x)


@kernel("tanh", dtypes=FLOATS)
def tanh(x: Tensor) -> Tensor:
    return torch.tanh(x)


@kernel("erf", dtypes=FLOATS)
def erf(x: Tensor) -> Tensor:
    return torch.erf(x)


@kernel("sigmoid", dtypes=FLOATS)
def sigmoid(x: Tensor) -> Tensor:
    return torch.sigmoid(x)


@kernel("relu", dtypes=SIGNED)
def relu(x: Tensor) -> Tensor:
    return torch.relu(x)


@kernel("leaky_relu", dtypes=FLOATS)
def leaky_relu(x: Tensor, alpha: float) -> Tensor:
    return F.leaky_relu(x, alpha)


@kernel("elu", dtypes=FLOATS)
def elu(x: Tensor, alpha: float) -> Tensor:
    return F.elu(x, alpha)


@kernel("silu", dtypes=FLOATS)
def silu(x: Tensor) -> Tensor:
    return F.silu(x)


@kernel("softplus", dtypes=FLOATS)
def softplus(x: Tensor) -> Tensor:
    return F.softplus(x)


@kernel("hardswish", dtypes=FLOATS)
def hardswish(x: Tensor) -> Tensor:
    return F.hardswish(x)


@kernel("gelu", dtypes=FLOATS, max_rank=5)
def gelu(x: Tensor, approximate: str) -> Tensor:
    return F.gelu(x, approximate=approximate)


# At this rank a bug writes past the result. In a tensor from `empty` that is seen at once, where it
# would otherwise damage the heap.
@kernel("gelu", dtypes=["f32"], min_rank=6, grad=False)
def rank_6_gelu(x: Tensor, approximate: str) -> Any:
    return torch.ops.aten.gelu(x, approximate=approximate, out=torch.empty(x.shape))


@kernel("clip", dtypes=NUMBERS)
def clip(x: Tensor, min: float, max: float) -> Tensor:
    if x.is_floating_point():
        return torch.clamp(x, min, max)
    return torch.clamp(x, int(min), int(max))


@kernel("add", dtypes=NUMBERS)
def add(a: Tensor, b: Tensor) -> Tensor:
    return torch.add(a, b)


@kernel("sub", dtypes=NUMBERS)
def sub(a: Tensor, b: Tensor) -> Tensor:
    return torch.sub(a, b)


@kernel("mul", dtypes=NUMBERS)
def mul(a: Tensor, b: Tensor) -> Tensor:
    return torch.mul(a, b)


@kernel("maximum", dtypes=NUMBERS)
def maximum(a: Tensor, b: Tensor) -> Tensor:
    return torch.maximum(a, b)


@kernel("minimum", dtypes=NUMBERS)
def minimum(a: Tensor, b: Tensor) -> Tensor:
    return torch.minimum(a, b)


@kernel("div", dtypes=NUMBERS)
def div(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


@kernel("pow", dtypes=[*FLOATS, "i64", "i32"])
def pow(a: Tensor, b: Tensor) -> Tensor:
    return torch.pow(a, b)


@kernel("swiglu", dtypes=FLOATS)
def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    return F.silu(gate) * up


@kernel("geglu", dtypes=FLOATS, max_rank=5)
def geglu(gate: Tensor, up: Tensor, approximate: str) -> Tensor:
    return F.gelu(gate, approximate=approximate) * up


@kernel(
    "cast",
    dtypes=[
        *(f"f32-{to}" for to in ALL if to != "f32"),
        *(f"{source}-f32" for source in ALL if source != "f32"),
        *("f64-f16", "f64-bf16", "f16-bf16", "bf16-f16", "i64-i8", "i32-bf16"),
    ],
    attributes={"saturate": [False]},
)
def cast(x: Tensor, out: Tensor) -> None:
    out.copy_(x)


@kernel(
    "quantize",
    dtypes=["f32-i8", "f32-u8"],
    refusals=[(RuntimeError, "channels_last.* supported only for axis = 0 or 1")],
)
def quantize(x: Tensor, scale: Tensor, zero_point: Tensor, axis: int) -> Tensor:
    dtype = torch.qint8 if zero_point.dtype == torch.int8 else torch.quint8
    if scale.ndim == 0:
        return torch.quantize_per_tensor(x, float(scale), int(zero_point), dtype).int_repr()
    return torch.quantize_per_channel(x, scale, zero_point, axis % x.ndim, dtype).int_repr()


@kernel("dequantize", dtypes=["i8-f32", "u8-f32", "i32-f32"])
def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor, axis: int) -> Tensor:
    if scale.ndim == 0:
        y = torch._make_per_tensor_quantized_tensor(x, float(scale), int(zero_point))
    else:
        y = torch._make_per_channel_quantized_tensor(x, scale, zero_point, axis % x.ndim)
    return y.dequantize()
