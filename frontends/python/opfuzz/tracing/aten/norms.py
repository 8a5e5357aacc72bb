"""Normalization layers."""

import math
from collections.abc import Sequence

import torch

from opfuzz._core import formulas as f
from opfuzz._core.formulas import Value
from opfuzz.tracing.aten.rules import catalogue, expect_positive, rule, scaled_as, stored
from opfuzz.tracing.symbols import Symbol, current, full, require


def _parameter(given: Symbol | None, absent: float, x: Symbol, shape: Sequence[int]) -> Symbol:
    return full(shape, absent, x.dtype) if given is None else given.reshaped(*shape)


def _standardized(
    x: Symbol,
    weight: Symbol | None,
    bias: Symbol | None,
    parameter_shape: Sequence[int],
    axes: Sequence[int],
    eps: float,
) -> Symbol:
    current.notes.has_running_means = True  # PyTorch's kernels follow Welford.
    scale = _parameter(weight, 1, x, parameter_shape).value
    shift = _parameter(bias, 0, x, parameter_shape).value
    return Symbol(f.standardized(x.value, scale, shift, axes, eps), x.dtype)


def _last_axes(x: Symbol, shape: Sequence[int], *parameters: Symbol | None) -> list[int]:
    shapes = [x.shape[-len(shape) :], *(given.shape for given in parameters if given)]
    require(all(each == tuple(shape) for each in shapes), "a shape is not normalized_shape")
    return list(range(-len(shape), 0))


@rule("layer_norm")
def layer_norm(
    x: Symbol,
    shape: Sequence[int],
    weight: Symbol | None = None,
    bias: Symbol | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Symbol:
    return _standardized(x, weight, bias, shape, _last_axes(x, shape, weight, bias), eps)


@rule("rms_norm")
def rms_norm(
    x: Symbol, shape: Sequence[int], weight: Symbol | None = None, eps: float | None = None
) -> Symbol:
    if eps is None:
        eps = torch.finfo(torch.promote_types(x.dtype, torch.float32)).eps
    axis = _last_axes(x, shape, weight)[0]
    return catalogue("rms_norm", x, _parameter(weight, 1, x, shape), axis=axis, epsilon=eps)


def _by_channel(x: Symbol) -> Symbol:
    require(x.rank >= 2, "a norm over channels needs two axes")
    return x.reshaped(*x.shape[:2], math.prod(x.shape[2:]))


@rule("group_norm")
def group_norm(
    x: Symbol,
    groups: int,
    weight: Symbol | None = None,
    bias: Symbol | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Symbol:
    batch, channels, places = _by_channel(x).shape
    require(channels % groups == 0, "the groups do not divide the channels")
    shape = (groups, channels // groups)
    grouped = x.reshaped(batch, *shape, places)
    return _standardized(grouped, weight, bias, (*shape, 1), (2, 3), eps).reshaped(*x.shape)


def _inverse_deviation(variance: Value, eps: float) -> Value:
    spread = variance + eps
    return f.any_of(f.rsqrt(spread), 1.0 / f.sqrt(spread))


def _with_statistics(
    x: Symbol, weight: Symbol | None, bias: Symbol | None, centre: Value, inverse: Value
) -> Value:
    shape = (x.shape[1], 1)
    scale, shift = _parameter(weight, 1, x, shape).value, _parameter(bias, 0, x, shape).value
    plain = f.product(x.value - centre, inverse, scale) + shift
    # Kernels fold each channel into x * a + b.
    factor = inverse * scale
    folded = x.value * factor + (shift - centre * factor)
    return f.with_scale(f.any_of(plain, folded), f.maximum(f.abs(scale), f.abs(shift)))


def _stored_statistics(x: Symbol, axes: Sequence[int], eps: float) -> tuple[Value, Value]:
    """They are results of ATen's batch norm too, which it stores before it uses them."""
    centre = stored(f.mean(x.value, axes), x.dtype)
    squares = stored(f.sum(f.square(x.value - centre), axes), x.dtype)
    count = math.prod(x.shape[axis] for axis in axes)
    return centre, stored(_inverse_deviation(squares / float(count), eps), x.dtype)


def _channel_norm(
    axes: Sequence[int],
    x: Symbol,
    weight: Symbol | None,
    bias: Symbol | None,
    mean: Symbol | None,
    var: Symbol | None,
    uses_own_statistics: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Symbol:
    """Training also updates the running statistics, which is no part of the result."""
    rows = _by_channel(x)
    shape = (x.shape[1], 1)
    if not (uses_own_statistics or mean is None or var is None):
        expect_positive(var)
        centre, variance = mean.reshaped(*shape).value, var.reshaped(*shape).value
        y = _with_statistics(rows, weight, bias, centre, _inverse_deviation(variance, eps))
    else:
        y = _standardized(rows, weight, bias, shape, axes, eps).raw
        if x.dtype.itemsize < 4 and (weight or mean or x).dtype == x.dtype:
            unfused = _with_statistics(rows, weight, bias, *_stored_statistics(rows, axes, eps))
            y = scaled_as(f.any_of(y, unfused), y)
    return Symbol(y, x.dtype).reshaped(*x.shape)


rule("batch_norm")(lambda *args: _channel_norm((0, 2), *args))
rule("instance_norm")(lambda *args: _channel_norm((2,), *args))
