"""Further elementary functions and activations, and remainders."""

import jax
import jax.numpy as jnp
from jax import Array
from jax_common import FLOATS, NUMBERS, kernel

# An attribute is an f32, and these constants are not.
ROUNDED_ATTRIBUTES = {"f64": {"compute": "f32"}}

SELU = {"alpha": [1.6732632423543772], "gamma": [1.0507009873554805]}


@kernel("tan", dtypes=FLOATS)
def tan(x: Array) -> Array:
    return jnp.tan(x)


@kernel("asin", dtypes=FLOATS)
def asin(x: Array) -> Array:
    return jnp.asin(x)


@kernel("acos", dtypes=FLOATS)
def acos(x: Array) -> Array:
    return jnp.acos(x)


# Most larger shapes have a bug, which would spoil nearly every case.
@kernel("atan", dtypes=FLOATS, max_rank=1, dims={"dims": {"max": 8}})
def atan(x: Array) -> Array:
    return jnp.atan(x)


@kernel("atan", dtypes=["f32"], max_rank=1, dims={"dims": [1, 8, 16, 32, 50]})
def longer_atan(x: Array) -> Array:
    return jnp.atan(x)


@kernel("sinh", dtypes=FLOATS)
def sinh(x: Array) -> Array:
    return jnp.sinh(x)


@kernel("cosh", dtypes=FLOATS)
def cosh(x: Array) -> Array:
    return jnp.cosh(x)


@kernel("asinh", dtypes=FLOATS)
def asinh(x: Array) -> Array:
    return jnp.asinh(x)


@kernel("acosh", dtypes=FLOATS)
def acosh(x: Array) -> Array:
    return jnp.acosh(x)


@kernel("atanh", dtypes=FLOATS)
def atanh(x: Array) -> Array:
    return jnp.atanh(x)


@kernel("log2", dtypes=FLOATS)
def log2(x: Array) -> Array:
    return jnp.log2(x)


@kernel("log10", dtypes=FLOATS)
def log10(x: Array) -> Array:
    return jnp.log10(x)


@kernel("exp2", dtypes=FLOATS)
def exp2(x: Array) -> Array:
    return jnp.exp2(x)


@kernel("trunc", dtypes=FLOATS)
def trunc(x: Array) -> Array:
    return jnp.trunc(x)


@kernel("atan2", dtypes=FLOATS)
def atan2(a: Array, b: Array) -> Array:
    return jnp.atan2(a, b)


@kernel("sign", dtypes=NUMBERS)
def sign(x: Array) -> Array:
    return jnp.sign(x)


@kernel("mod", dtypes=NUMBERS)
def mod(a: Array, b: Array, fmod: bool) -> Array:
    return jnp.fmod(a, b) if fmod else jnp.remainder(a, b)


@kernel("erfc", dtypes=FLOATS)
def erfc(x: Array) -> Array:
    return jax.lax.erfc(x)


@kernel("mish", dtypes=FLOATS)
def mish(x: Array) -> Array:
    return jax.nn.mish(x)


@kernel("softsign", dtypes=FLOATS)
def softsign(x: Array) -> Array:
    return jax.nn.soft_sign(x)


@kernel("log_sigmoid", dtypes=FLOATS)
def log_sigmoid(x: Array) -> Array:
    return jax.nn.log_sigmoid(x)


@kernel(
    "hardsigmoid",
    dtypes=FLOATS,
    attributes={"alpha": [1 / 6], "beta": [0.5]},
    numerics=ROUNDED_ATTRIBUTES,
)
def hardsigmoid(x: Array) -> Array:
    return jax.nn.hard_sigmoid(x)


@kernel("selu", dtypes=FLOATS, attributes=SELU, numerics=ROUNDED_ATTRIBUTES)
def selu(x: Array) -> Array:
    return jax.nn.selu(x)
