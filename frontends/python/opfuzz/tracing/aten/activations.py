"""Activations and the softmax family."""

import math

import torch

from opfuzz._core import formulas as f
from opfuzz.tracing.aten.arithmetic import mul, times, with_erf_error
from opfuzz.tracing.aten.logic import at_most, clamp, maximum
from opfuzz.tracing.aten.rules import (
    as_symbol,
    axis_of,
    catalogue,
    read,
    real_dtype,
    rule,
    scaled_as,
)
from opfuzz.tracing.symbols import Symbol, require


def unstored(x: Symbol) -> Symbol:
    """The same values, for the steps of one call, which all run in the compute type."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


@rule("relu")
def relu(x: Symbol) -> Symbol:
    return maximum(x, 0)


@rule("hardtanh")
def hardtanh(x: Symbol, min_val: float = -1, max_val: float = 1) -> Symbol:
    return clamp(x, as_symbol(min_val, x.dtype), as_symbol(max_val, x.dtype))


@rule("leaky_relu")
def leaky_relu(x: Symbol, negative_slope: float = 0.01) -> Symbol:
    y = catalogue("leaky_relu", x, alpha=negative_slope)
    return Symbol(scaled_as(y.raw, x.raw), x.dtype)


@rule("_prelu_kernel")
def prelu(x: Symbol, weight: Symbol) -> Symbol:
    return Symbol(f.select(x.value > 0, x.value, x.value * weight.value), x.dtype)


@rule("sigmoid")
def sigmoid(x: Symbol) -> Symbol:
    return catalogue("sigmoid", x.to(real_dtype(x)))


@rule("silu")
def silu(x: Symbol) -> Symbol:
    return catalogue("silu", x)


@rule("gelu")
def gelu(x: Symbol, approximate: str = "none") -> Symbol:
    y = catalogue("gelu", x, approximate=approximate)
    if approximate == "tanh":
        return y
    return with_erf_error(y.raw, x, f.select(f.abs(x.value) < math.inf, x.value * 0.5, 0.0))


@rule("hardswish")
def hardswish(x: Symbol) -> Symbol:
    return catalogue("hardswish", x)


@rule("hardsigmoid")
def hardsigmoid(x: Symbol) -> Symbol:
    sixth_last = f.minimum(f.maximum(x.value + 3.0, 0.0), 6.0) / 6.0
    sixth_first = f.minimum(f.maximum(x.value / 6.0 + 0.5, 0.0), 1.0)
    return Symbol(f.with_scale(f.any_of(sixth_last, sixth_first), 0.5), x.dtype)


@rule("elu")
def elu(x: Symbol, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Symbol:
    wide = unstored(x)
    if input_scale != 1:
        wide = Symbol(f.select(wide.value < 0, wide.value * input_scale, wide.value), wide.dtype)
    y = catalogue("elu", wide, alpha=alpha)
    return Symbol((y if scale == 1 else mul(y, scale)).raw, x.dtype)


@rule("celu")
def celu(x: Symbol, alpha: float = 1) -> Symbol:
    require(alpha > 0, "alpha must be positive")
    return elu(x, alpha, 1, 1 / alpha)


@rule("softplus")
def softplus(x: Symbol, beta: float = 1, threshold: float = 20) -> Symbol:
    scaled = unstored(x) if beta == 1 else mul(unstored(x), beta)
    smooth = catalogue("softplus", scaled).raw
    y = smooth if beta == 1 else smooth / float(beta)
    return Symbol(f.select(scaled.value > float(threshold), x.value, y), x.dtype)


@rule("mish")
def mish(x: Symbol) -> Symbol:
    return Symbol(times(f.limit(x.value), f.tanh(catalogue("softplus", x).raw)), x.dtype)


@rule("log_sigmoid")
def log_sigmoid(x: Symbol) -> Symbol:
    return Symbol(-catalogue("softplus", Symbol(-x.raw, x.dtype)).raw, x.dtype)


@rule("softshrink")
def softshrink(x: Symbol, lambd: float = 0.5) -> Symbol:
    margin = as_symbol(lambd, x.dtype).value
    shrunk = x.value - f.minimum(f.maximum(x.value, -margin), margin)
    return Symbol(f.with_scale(shrunk, x.value), x.dtype)


@rule("hardshrink")
def hardshrink(x: Symbol, lambd: float = 0.5) -> Symbol:
    is_small = at_most(f.abs(x.value), as_symbol(lambd, x.dtype).value)
    return Symbol(f.select(is_small, read(0, x.dtype), x.raw), x.dtype)


@rule("glu")
def glu(x: Symbol, dim: int = -1) -> Symbol:
    axis = axis_of(x, dim)
    half, odd = divmod(x.shape[axis], 2)
    require(not odd, "glu needs an even extent")
    first, gate = (x.moved(f.pad(x.raw, axis, *crop, 0)) for crop in ((0, -half), (-half, 0)))
    return Symbol(times(first.value, sigmoid(gate).raw), x.dtype)


def _along(name: str, x: Symbol, dim: int, unfused: bool) -> Symbol:
    rows = x.reshaped(*(x.shape or (1,)))
    return catalogue(name, rows, unfused=unfused, axis=axis_of(x, dim)).reshaped(*x.shape)


@rule("softmax")
def softmax(x: Symbol, dim: int, dtype: torch.dtype | None = None) -> Symbol:
    # Along any axis but the last, PyTorch keeps the exponentials in its output.
    return _along("softmax", x.to(dtype), dim, unfused=axis_of(x, dim) < x.rank - 1)


@rule("log_softmax")
def log_softmax(x: Symbol, dim: int, dtype: torch.dtype | None = None) -> Symbol:
    # PyTorch stores the sum and its logarithm.
    return _along("log_softmax", x.to(dtype), dim, unfused=True)


@rule("_softmax")
def softmax_kernel(x: Symbol, dim: int, half_to_float: bool) -> Symbol:
    return softmax(x, dim, torch.float32 if half_to_float else None)


@rule("_log_softmax")
def log_softmax_kernel(x: Symbol, dim: int, half_to_float: bool) -> Symbol:
    return log_softmax(x, dim, torch.float32 if half_to_float else None)
