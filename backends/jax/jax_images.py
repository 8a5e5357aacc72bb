"""Convolutions along one and three axes, and resizing."""

from typing import Any

import jax
from jax import Array
from jax_common import FLOATS, Ints, kernel

HALF_PIXEL = {"coordinate_transformation_mode": ["half_pixel"]}


@kernel("conv1d", dtypes=FLOATS)
def conv1d(
    x: Array, weight: Array, *, group: int, strides: Ints, dilations: Ints, pads: Ints
) -> Array:
    padding = [(pads[0], pads[1])]
    return jax.lax.conv_general_dilated(
        x, weight, strides, padding, rhs_dilation=dilations, feature_group_count=group
    )


@kernel("conv3d", dtypes=FLOATS)
def conv3d(
    x: Array, weight: Array, *, group: int, strides: Ints, dilations: Ints, pads: Ints
) -> Array:
    padding = list(zip(pads[:3], pads[3:], strict=True))
    return jax.lax.conv_general_dilated(
        x, weight, strides, padding, rhs_dilation=dilations, feature_group_count=group
    )


@kernel("conv_transpose2d", dtypes=FLOATS, dims={"group": [1]})
def conv_transpose2d(
    x: Array, weight: Array, *, strides: Ints, dilations: Ints, pads: Ints, output_padding: Ints
) -> Array:
    # Its padding is that of the convolution over the spread input.
    overlaps = [(taps - 1) * gap for taps, gap in zip(weight.shape[2:], dilations, strict=True)]
    padding = [
        (overlap - pads[axis], overlap - pads[2 + axis] + output_padding[axis])
        for axis, overlap in enumerate(overlaps)
    ]
    return jax.lax.conv_transpose(
        x, weight, strides, padding, dilations, ("NCHW", "OIHW", "NCHW"), transpose_kernel=True
    )


@kernel(
    "resize",
    dtypes=FLOATS,
    attributes={**HALF_PIXEL, "mode": ["nearest"], "nearest_mode": ["round_prefer_ceil"]},
)
def nearest(x: Array, sizes: Ints) -> Any:
    return jax.image.resize(x, (*x.shape[:2], *sizes), "nearest")


# It multiplies by whole matrices, so one infinity would spoil its plane. Its cubic leaves out the
# taps beyond the edge, which is another operator.
@kernel("resize", dtypes=FLOATS, values=[-1e4, 1e4], attributes={**HALF_PIXEL, "mode": ["linear"]})
def linear(x: Array, sizes: Ints) -> Any:
    return jax.image.resize(x, (*x.shape[:2], *sizes), "linear", antialias=False)
