"""Losses, fused layers, attention, sorting, experts and state-space models."""

import jax
import jax.numpy as jnp
from jax import Array
from jax_common import FLOATS, NUMBERS, Ints, kernel

Pair = tuple[Array, Array]


def widened(x: Array) -> Array:
    return x.astype(jnp.promote_types(x.dtype, jnp.float32))


# As a logsumexp less the target's logit.
@kernel(
    "cross_entropy", dtypes=FLOATS, attributes={"label_smoothing": [0.0], "reduction": ["none"]}
)
def cross_entropy(x: Array, target: Array, *, ignore_index: int) -> Array:
    counts = target != ignore_index
    picked = jnp.take_along_axis(widened(x), jnp.where(counts, target, 0)[:, None], 1)[:, 0]
    return jnp.where(counts, jax.nn.logsumexp(widened(x), 1) - picked, 0).astype(x.dtype)


@kernel("silu_and_mul", dtypes=FLOATS)
def silu_and_mul(x: Array) -> Array:
    gate, up = jnp.split(x, 2, -1)
    return jax.nn.silu(gate) * up


@kernel("gelu_and_mul", dtypes=FLOATS)
def gelu_and_mul(x: Array, approximate: str) -> Array:
    gate, up = jnp.split(x, 2, -1)
    return jax.nn.gelu(gate, approximate == "tanh") * up


compiled_attention = jax.jit(
    jax.nn.dot_product_attention,
    static_argnames=["scale", "is_causal", "local_window_size", "return_residual"],
)


# A masked score is a large finite number, so each query must see a key. The logsumexp is rounded
# to the tensors' type.
@kernel(
    "flash_attention",
    dtypes=["f32"],
    empty=False,
    values=[-2, 2],
    dims={"width": {"equals": "depth"}, "keys": {"equals": "queries"}},
    attributes={"softcap": [0.0]},
)
def flash_attention(
    q: Array, k: Array, v: Array, *, scale: float, causal: str, window: Ints
) -> Pair:
    left, right = (reach if reach >= 0 else k.shape[2] for reach in window)
    q, k, v = (each.swapaxes(1, 2) for each in (q, k, v))
    y, lse = compiled_attention(
        q,
        k,
        v,
        scale=scale,
        is_causal=causal != "none",
        local_window_size=(left, right),
        return_residual=True,
    )
    return y.swapaxes(1, 2), lse.swapaxes(1, 2)


# It orders by bits, so a NaN whose sign is set is the smallest.
@kernel("topk", dtypes=NUMBERS, attributes={"largest": [True]}, numerics={"nan": "unspecified"})
def topk(x: Array, k: int) -> Pair:
    values, indices = jax.lax.top_k(x, k)
    return values, indices.astype(jnp.int64)


@kernel("argsort", dtypes=NUMBERS)
def argsort(x: Array, descending: bool, stable: bool) -> Array:
    return jnp.argsort(x, descending=descending, stable=stable)


@kernel("grouped_matmul", dtypes=FLOATS, inputs={"weight": {"values": "finite"}})
def grouped_matmul(x: Array, weight: Array, offsets: Array) -> Array:
    return jax.lax.ragged_dot(x, weight, jnp.diff(offsets, prepend=0).astype(jnp.int32))


# Outside jax.jit, each level of the scan would be compiled apart.
@jax.jit
def scan(x: Array, delta: Array, a: Array, b: Array, c: Array) -> Pair:
    def join(early: Pair, late: Pair) -> Pair:
        return early[0] * late[0], early[1] * late[0] + late[1]

    step = widened(delta)[:, :, None]
    b, c = (jnp.repeat(widened(each), x.shape[1] // b.shape[1], 1) for each in (b, c))
    steps = jnp.exp(step * a[..., None]), step * x[:, :, None] * b
    _, h = jax.lax.associative_scan(join, steps, axis=3)
    return (h * c).sum(2).astype(x.dtype), h[..., -1].astype(jnp.float32)


@kernel("selective_scan", dtypes=FLOATS, attributes={"delta_softplus": [False]})
def selective_scan(x: Array, delta: Array, a: Array, b: Array, c: Array) -> Pair:
    y, last_state = scan(x, delta, a, b, c)
    return y, last_state
