"""Convolutions along one and three axes, resizing, adaptive pools and the norms of images."""

import itertools
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import FLOATS, Ints, kernel

SOME_CHANNELS = {"c": {"min": 1}}
SOME_FILTERS = {**SOME_CHANNELS, "m": {"min": 1}}
ONE_VALUE = (ValueError, "Expected more than 1 (value per channel|spatial element) when training")


def even_pads(axes: int) -> dict[str, Any]:
    """PyTorch pads both ends of an axis alike."""
    return {"pads": [[*ends, *ends] for ends in itertools.product(range(4), repeat=axes)]}


@kernel("conv1d", dtypes=FLOATS, attributes=even_pads(1), dims=SOME_FILTERS, budget=0.25)
def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    group: int,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
) -> Tensor:
    return F.conv1d(x, weight, bias, strides, pads[:1], dilations, group)


@kernel("conv3d", dtypes=FLOATS, attributes=even_pads(3), dims=SOME_FILTERS, budget=0.25)
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    group: int,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
) -> Tensor:
    return F.conv3d(x, weight, bias, strides, pads[:3], dilations, group)


@kernel("conv_transpose2d", dtypes=FLOATS, attributes=even_pads(2), dims=SOME_FILTERS, budget=0.25)
def conv_transpose2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    group: int,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
    output_padding: Ints,
) -> Tensor:
    return F.conv_transpose2d(x, weight, bias, strides, pads[:2], output_padding, group, dilations)


@kernel("adaptive_avg_pool2d", dtypes=FLOATS, dims=SOME_CHANNELS)
def adaptive_avg_pool2d(x: Tensor, output_size: tuple[int, int]) -> Tensor:
    return F.adaptive_avg_pool2d(x, output_size)


@kernel("adaptive_max_pool2d", dtypes=FLOATS, dims=SOME_CHANNELS, grad={"dtypes": ["f64", "f32"]})
def adaptive_max_pool2d(x: Tensor, output_size: tuple[int, int]) -> Any:
    return F.adaptive_max_pool2d(x, output_size)


# In 16 bits it rounds its indices. On a longer plane, the backward pass may write past its result.
@kernel(
    "adaptive_max_pool2d",
    dtypes=["f16", "bf16"],
    dims={**SOME_CHANNELS, "h": [1], "w": {"max": 258}},
)
def adaptive_max_of_row(x: Tensor, output_size: tuple[int, int]) -> Any:
    return F.adaptive_max_pool2d(x, output_size)


def nearest_by(coordinates: str, rounding: str) -> dict[str, Any]:
    return {
        "mode": ["nearest"],
        "coordinate_transformation_mode": [coordinates],
        "nearest_mode": [rounding],
    }


@kernel("resize", dtypes=FLOATS, dims=SOME_CHANNELS, attributes=nearest_by("asymmetric", "floor"))
def nearest(x: Tensor, sizes: Ints) -> Any:
    return F.interpolate(x, sizes, mode="nearest")


@kernel(
    "resize",
    dtypes=FLOATS,
    dims=SOME_CHANNELS,
    attributes=nearest_by("half_pixel", "round_prefer_ceil"),
)
def nearest_exact(x: Tensor, sizes: Ints) -> Any:
    return F.interpolate(x, sizes, mode="nearest-exact")


@kernel(
    "resize",
    dtypes=FLOATS,
    dims=SOME_CHANNELS,
    attributes={
        "mode": ["linear", "cubic"],
        "coordinate_transformation_mode": ["half_pixel", "align_corners"],
        "cubic_coeff_a": [-0.75],
    },
)
def interpolate(x: Tensor, sizes: Ints, mode: str, coordinate_transformation_mode: str) -> Any:
    aligns = coordinate_transformation_mode == "align_corners"
    return F.interpolate(x, sizes, mode="bi" + mode, align_corners=aligns)


@kernel("group_norm", dtypes=FLOATS, dims=SOME_CHANNELS)
def group_norm(x: Tensor, scale: Tensor, bias: Tensor, num_groups: int, epsilon: float) -> Tensor:
    return torch.group_norm(x, num_groups, scale, bias, epsilon)


@kernel("instance_norm", dtypes=FLOATS, empty=False, refusals=[ONE_VALUE])
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, epsilon: float) -> Tensor:
    return F.instance_norm(x, weight=scale, bias=bias, eps=epsilon)


# Autograd takes the running statistics as constants.
@kernel("batch_norm", dtypes=FLOATS, dims=SOME_CHANNELS, grad=["x", "scale", "bias"])
def batch_norm(
    x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, epsilon: float
) -> Tensor:
    return F.batch_norm(x, mean, variance, scale, bias, eps=epsilon)


@kernel("batch_norm_training", dtypes=FLOATS, dims=SOME_CHANNELS, refusals=[ONE_VALUE])
def batch_norm_training(x: Tensor, scale: Tensor, bias: Tensor, epsilon: float) -> Tensor:
    return F.batch_norm(x, None, None, scale, bias, training=True, eps=epsilon)
