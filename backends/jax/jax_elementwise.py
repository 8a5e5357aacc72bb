"""Unary and binary operators, and casts."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike
from jax_common import ALL, FLOATS, NUMBERS, SIGNED, kernel


@kernel("abs", dtypes=NUMBERS)
def abs(x: Array) -> Array:
    return jnp.abs(x)


@kernel("neg", dtypes=SIGNED)
def neg(x: Array) -> Array:
    return jnp.negative(x)


@kernel("floor", dtypes=FLOATS)
def floor(x: Array) -> Array:
    return jnp.floor(x)


@kernel("ceil", dtypes=FLOATS)
def ceil(x: Array) -> Array:
    return jnp.ceil(x)


@kernel("round", dtypes=FLOATS)
def round(x: Array) -> Array:
    return jnp.round(x)


@kernel("sqrt", dtypes=FLOATS)
def sqrt(x: Array) -> Array:
    return jnp.sqrt(x)


@kernel("reciprocal", dtypes=FLOATS)
def reciprocal(x: Array) -> Array:
    return jnp.reciprocal(x)


@kernel("exp", dtypes=FLOATS)
def exp(x: Array) -> Array:
    return jnp.exp(x)


@kernel("expm1", dtypes=FLOATS)
def expm1(x: Array) -> Array:
    return jnp.expm1(x)


@kernel("log", dtypes=FLOATS)
def log(x: Array) -> Array:
    return jnp.log(x)


@kernel("log1p", dtypes=FLOATS)
def log1p(x: Array) -> Array:
    return jnp.log1p(x)


@kernel("sin", dtypes=FLOATS)
def sin(x: Array) -> Array:
    return jnp.sin(x)


@kernel("cos", dtypes=FLOATS)
def cos(x: Array) -> Array:
    return jnp.cos(x)


@kernel("tanh", dtypes=FLOATS)
def tanh(x: Array) -> Array:
    return jnp.tanh(x)


@kernel("rsqrt", dtypes=FLOATS)
def rsqrt(x: Array) -> Array:
    return jax.lax.rsqrt(x)


@kernel("erf", dtypes=FLOATS)
def erf(x: Array) -> Array:
    return jax.lax.erf(x)


@kernel("relu", dtypes=SIGNED)
def relu(x: Array) -> Array:
    return jax.nn.relu(x)


@kernel("leaky_relu", dtypes=FLOATS)
def leaky_relu(x: Array, alpha: float) -> Array:
    return jax.nn.leaky_relu(x, alpha)


@kernel("elu", dtypes=FLOATS)
def elu(x: Array, alpha: float) -> Array:
    return jax.nn.elu(x, alpha)


@kernel("sigmoid", dtypes=FLOATS)
def sigmoid(x: Array) -> Array:
    return jax.nn.sigmoid(x)


@kernel("silu", dtypes=FLOATS)
def silu(x: Array) -> Array:
    return jax.nn.silu(x)


@kernel("softplus", dtypes=FLOATS)
def softplus(x: Array) -> Array:
    return jax.nn.softplus(x)


@kernel("hardswish", dtypes=FLOATS)
def hardswish(x: Array) -> Array:
    return jax.nn.hard_swish(x)


@kernel("gelu", dtypes=FLOATS)
def gelu(x: Array, approximate: str) -> Array:
    return jax.nn.gelu(x, approximate == "tanh")


@kernel("clip", dtypes=NUMBERS)
def clip(x: Array, min: float, max: float) -> Array:
    return jnp.clip(x, x.dtype.type(min), x.dtype.type(max))


@kernel("add", dtypes=NUMBERS)
def add(a: Array, b: Array) -> Array:
    return jnp.add(a, b)


@kernel("sub", dtypes=NUMBERS)
def sub(a: Array, b: Array) -> Array:
    return jnp.subtract(a, b)


@kernel("mul", dtypes=NUMBERS)
def mul(a: Array, b: Array) -> Array:
    return jnp.multiply(a, b)


@kernel("maximum", dtypes=NUMBERS)
def maximum(a: Array, b: Array) -> Array:
    return jnp.maximum(a, b)


@kernel("minimum", dtypes=NUMBERS)
def minimum(a: Array, b: Array) -> Array:
    return jnp.minimum(a, b)


@kernel("div", dtypes=NUMBERS)
def div(a: Array, b: Array) -> Array:
    return jax.lax.div(*jnp.broadcast_arrays(a, b))


@kernel("pow", dtypes=[*FLOATS, "i64", "i32"])
def pow(a: Array, b: Array) -> Array:
    return jnp.power(a, b)


def declare_cast(to: str, dtype: DTypeLike, sources: list[str]) -> None:
    @kernel(
        "cast",
        name=f"cast_to_{to}",
        dtypes=[f"{source}-{to}" for source in sources if source != to],
        attributes={"saturate": [False]},
    )
    def cast(x: Array) -> Array:
        return x.astype(dtype)


declare_cast("f32", jnp.float32, ALL)
declare_cast("f16", jnp.float16, FLOATS)
declare_cast("bf16", jnp.bfloat16, FLOATS)
declare_cast("f8e4m3", jnp.float8_e4m3fn, ["f32"])
declare_cast("f8e5m2", jnp.float8_e5m2, ["f32"])
declare_cast("i32", jnp.int32, ["f32", "i64"])
