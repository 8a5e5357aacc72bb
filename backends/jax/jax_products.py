"""Products, convolution, pooling and attention."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax_common import FLOATS, NUMBERS, Ints, kernel

DILATED_GRADIENT = (NotImplementedError, "VJP not implemented .* with window dilation")


@kernel("matmul", dtypes=NUMBERS)
def matmul(a: Array, b: Array) -> Array:
    return a @ b


@kernel("conv2d", dtypes=[*FLOATS, "i32", "i8", "u8"])
def conv2d(
    x: Array, weight: Array, *, group: int, strides: Ints, dilations: Ints, pads: Ints
) -> Array:
    padding = [(pads[0], pads[2]), (pads[1], pads[3])]
    return jax.lax.conv_general_dilated(
        x, weight, strides, padding, rhs_dilation=dilations, feature_group_count=group
    )


@kernel(
    "max_pool2d",
    dtypes=FLOATS,
    attributes={"ceil_mode": [False]},
    refusals=[DILATED_GRADIENT],
)
def max_pool2d(x: Array, kernel_shape: Ints, strides: Ints, dilations: Ints, pads: Ints) -> Any:
    padding = [(0, 0), (0, 0), (pads[0], pads[2]), (pads[1], pads[3])]
    window, steps, gaps = ((1, 1, *each) for each in (kernel_shape, strides, dilations))
    return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, steps, padding, None, gaps)


# A masked score is a large finite number, so no other score may come near it. Scores are stored in
# the tensors' type, so in bf16 only small ones give intervals that are worth judging.
@kernel(
    "attention",
    dtypes=FLOATS,
    empty=False,
    values=[-2, 2],
    dims={"depth": [24], "width": [24]},
    attributes={"causal": ["none", "top_left"], "masked_rows": ["nan"]},
)
def attention(q: Array, k: Array, v: Array, *, scale: float, causal: str) -> Array:
    q, k, v = (each.swapaxes(1, 2) for each in (q, k, v))
    y = jax.nn.dot_product_attention(q, k, v, scale=scale, is_causal=causal == "top_left")
    return y.swapaxes(1, 2)
