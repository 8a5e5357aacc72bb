"""A kernel's backward pass, by `jax.vjp`. Standalone scripts hold a copy of this code."""

from collections.abc import Callable
from typing import Any

import jax

from .planned_call import call_as_planned


def gradients(
    kernel: Callable[..., Any], inputs: list[Any], incoming: list[Any], plan: dict[str, Any]
) -> list[Any]:
    def forward(varied: dict[int, Any]) -> list[Any]:
        outputs = call_as_planned(kernel, [varied.get(i, x) for i, x in enumerate(inputs)], plan)
        return [outputs[i] for i in plan["followed"]]

    _, backward = jax.vjp(forward, {i: inputs[i] for i in plan["wanted"]})
    (found,) = backward(list(incoming))
    return [found.get(i) for i in plan["returned"]]
