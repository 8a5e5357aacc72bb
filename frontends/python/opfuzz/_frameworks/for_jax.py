from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .base import Framework, Operand, Result, not_a_tensor
from .for_numpy import NumPy


class Jax(NumPy):
    """Its arrays are dense copies that cannot change, so only values, shapes and types can fail."""

    def __init__(self) -> None:
        self._is_wide = False

    def begin(self, operands: Sequence[Operand | None]) -> None:
        # Otherwise JAX would cut such operands to 32 bits, without a word.
        has_wide_operand = any(each and each.dtype in ("f64", "i64") for each in operands)
        self._is_wide = has_wide_operand or bool(jax.config.values["jax_enable_x64"])

    def wrap(self, operand: Operand) -> Any:
        with jax.enable_x64(self._is_wide):
            return jax.device_put(super().wrap(operand).copy())

    def call(self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        with jax.enable_x64(self._is_wide):
            return function(*args, **kwargs)

    def result(self, value: object) -> Result:
        if not isinstance(value, jnp.ndarray):
            raise not_a_tensor(value, "a JAX array")
        return super().result(np.asarray(value))._replace(home=0)


def load(device: str) -> Framework:
    return Jax()
