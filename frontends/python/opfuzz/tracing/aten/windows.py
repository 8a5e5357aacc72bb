"""Convolution and pooling, along one to three axes. The catalogue's formulas have two."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from opfuzz._core import formulas as f
from opfuzz.tracing.aten.movement import cat, dense_strides, flip, padded, taken
from opfuzz.tracing.aten.rules import catalogue, require_one_dtype, rule
from opfuzz.tracing.symbols import Symbol, Untraceable, require

Ints = Sequence[int]


def _each(given: Ints, axes: int) -> list[int]:
    return list(given) * axes if len(given) == 1 else list(given)


def _unfolded(x: Symbol, axis: int, kernel: int, stride: int, dilation: int = 1) -> Symbol:
    """Splits an axis in two: the windows, and the places of each."""
    steps = (x.shape[axis] - (kernel - 1) * dilation - 1) // stride + 1
    require(steps > 0, "the window is larger than the padded input")
    shape, strides = list(x.shape), dense_strides(x.shape)
    shape[axis : axis + 1] = steps, kernel
    strides[axis : axis + 1] = strides[axis] * stride, strides[axis] * dilation
    return x.moved(f.strided(x.raw, shape, strides, 0))


def _skippable(weight: Symbol) -> Symbol:
    """For weights that meet zeros which a kernel need not read."""
    return Symbol(f.may_be_skipped(weight.value), weight.dtype, is_stored=True)


def _correlate(
    x: Symbol,
    weight: Symbol,
    bias: Symbol | None,
    stride: Ints,
    pads: Ints,
    dilation: Ints,
    groups: int,
) -> Symbol:
    if x.rank == 3:
        image, taps = (t.reshaped(*t.shape[:2], 1, t.shape[2]) for t in (x, weight))
        y = _correlate(image, taps, bias, [1, *stride], [0, *pads], [1, *dilation], groups)
        return y.reshaped(*y.shape[:2], y.shape[3])
    if x.rank == 5:
        # Each window of depths becomes an image, with those depths as further channels.
        if pads[0]:
            x, weight = padded(x, 2, pads[0], pads[0], 0), _skippable(weight)
        slabs = _unfolded(x, 2, weight.shape[2], stride[0], dilation[0]).permuted(0, 2, 1, 3, 4, 5)
        batch, depth, channels, reach, *plane = slabs.shape
        images = slabs.reshaped(batch * depth, channels * reach, *plane)
        taps = weight.reshaped(weight.shape[0], weight.shape[1] * reach, *weight.shape[3:])
        y = _correlate(images, taps, bias, stride[1:], pads[1:], dilation[1:], groups)
        return y.reshaped(batch, depth, *y.shape[1:]).permuted(0, 2, 1, 3, 4)
    # Some of PyTorch's kernels add the bias to the stored sums.
    return catalogue(
        "conv2d",
        *(x, weight, bias),
        unfused=True,
        group=groups,
        strides=stride,
        dilations=dilation,
        pads=[*pads, *pads],
    )


@rule("convolution")
def convolution(
    x: Symbol,
    weight: Symbol,
    bias: Symbol | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
) -> Symbol:
    require_one_dtype(x, weight, bias)
    require(x.rank == weight.rank and 3 <= x.rank <= 5, "the input and the weights differ in rank")
    axes = x.rank - 2
    stride, padding, dilation = (_each(given, axes) for given in (stride, padding, dilation))
    if not transposed:
        return _correlate(x, weight, bias, stride, padding, dilation, groups)
    # It is a plain convolution, with mirrored weights, of the input with zeros between.
    for i, extra in enumerate(_each(output_padding, axes)):
        extent, step = x.shape[2 + i], stride[i]
        before = (weight.shape[2 + i] - 1) * dilation[i] - padding[i]
        places = torch.arange(-before, max((extent - 1) * step + 1 + before + extra, -before))
        is_real = (places % step == 0) & (places >= 0) & (places < extent * step)
        x = taken(x, 2 + i, torch.where(is_real, places // step, -1))
    sources, filters, *kernel = weight.shape
    require(sources % groups == 0, "the groups do not divide the channels")
    by_group = flip(weight, range(2, x.rank)).reshaped(groups, sources // groups, filters, *kernel)
    swapped = by_group.permuted(0, 2, 1, *range(3, 3 + axes))
    taps = _skippable(swapped.reshaped(groups * filters, sources // groups, *kernel))
    return _correlate(x, taps, bias, [1] * axes, [0] * axes, dilation, groups)


def _geometry(x: Symbol, axes: int, kernel: Ints, stride: Ints, padding: Ints) -> list[list[int]]:
    require(x.rank in (axes + 1, axes + 2), "the input's rank does not fit the pooling")
    geometry = [_each(given, axes) for given in (kernel, stride or kernel, padding)]
    for size, pad in zip(geometry[0], geometry[2], strict=True):
        require(2 * pad <= size, "the padding is more than half the window")
    return geometry


def _pool(name: str, x: Symbol, kernel: Ints, stride: Ints, pads: Ints, **others: Any) -> Symbol:
    """Over the last one or two axes."""
    lead, missing = x.shape[: -len(kernel)], 2 - len(kernel)
    images = x.reshaped(1, math.prod(lead), *[1] * missing, *x.shape[len(lead) :])
    y = catalogue(
        name,
        images,
        kernel_shape=[1] * missing + list(kernel),
        strides=[1] * missing + list(stride),
        pads=([0] * missing + list(pads)) * 2,
        **others,
    )
    return y.reshaped(*lead, *y.shape[2 + missing :])


def _max_pool(
    axes: int,
    x: Symbol,
    kernel: Ints,
    stride: Ints = (),
    padding: Ints = (0,),
    dilation: Ints = (1,),
    ceil_mode: bool = False,
) -> Symbol:
    geometry = [*_geometry(x, axes, kernel, stride, padding), _each(dilation, axes)]

    def pool(x: Symbol, part: slice) -> Symbol:
        *sliding, gaps = (entries[part] for entries in geometry)
        unrounded = Symbol(x.raw, x.dtype, is_stored=True)  # Rounding keeps order.
        return _pool(
            "max_pool2d", unrounded, *sliding, dilations=[1, *gaps][-2:], ceil_mode=ceil_mode
        )

    planes = pool(x, slice(-2, None))
    if axes < 3:
        return planes
    lead = range(x.rank - 3)
    depth_last = pool(planes.permuted(*lead, x.rank - 2, x.rank - 1, x.rank - 3), slice(1))
    return depth_last.permuted(*lead, x.rank - 1, x.rank - 3, x.rank - 2)


def _mean_of_windows(x: Symbol, kernel: Ints, stride: Ints) -> Symbol:
    first = x.rank - len(kernel)
    for i, (size, step) in enumerate(zip(kernel, stride, strict=True)):
        x = _unfolded(x, first + 2 * i, size, step)
    places = list(range(first + 1, x.rank, 2))
    return Symbol(f.squeeze(f.mean(x.value, places), places), x.dtype)


def _avg_pool(
    axes: int,
    x: Symbol,
    kernel: Ints,
    stride: Ints = (),
    padding: Ints = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Symbol:
    kernel, stride, pads = _geometry(x, axes, kernel, stride, padding)
    if divisor_override is not None:
        raise Untraceable("divisor_override has no formula")
    if axes < 3:
        return _pool(
            "avg_pool2d",
            x,
            kernel,
            stride,
            pads,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
        )
    if ceil_mode or (any(pads) and not count_include_pad):
        raise Untraceable("along three axes, only windows of one size have a formula")
    for axis, size, pad in zip((-3, -2, -1), kernel, pads, strict=True):
        require(x.shape[axis] >= size, "the window is larger than the input")
        x = padded(x, axis, pad, pad, 0)
    return _mean_of_windows(x, kernel, stride)


def _adaptive_avg_pool(axes: int, x: Symbol, output_size: Ints) -> Symbol:
    require(x.rank in (axes + 1, axes + 2), "the input's rank does not fit the pooling")
    sizes, first = _each(output_size, axes), x.rank - axes
    require(all(sizes) and all(x.shape[first:]), "a window is empty")
    for axis, size in enumerate(sizes, first):
        if (extent := x.shape[axis]) % size:
            # Windows that differ in size are pooled one at a time.
            crops = [
                (-(i * extent // size), -((size - 1 - i) * extent // size)) for i in range(size)
            ]
            single = [1 if i == axis else count for i, count in enumerate(sizes, first)]
            parts = [_adaptive_avg_pool(axes, padded(x, axis, *crop, 0), single) for crop in crops]
            return cat(parts, axis)
    kernel = [extent // size for extent, size in zip(x.shape[first:], sizes, strict=True)]
    return _mean_of_windows(x, kernel, kernel)


for _axes in (1, 2, 3):
    rule(f"max_pool{_axes}d")(functools.partial(_max_pool, _axes))
    rule(f"avg_pool{_axes}d")(functools.partial(_avg_pool, _axes))
    rule(f"adaptive_avg_pool{_axes}d")(functools.partial(_adaptive_avg_pool, _axes))
