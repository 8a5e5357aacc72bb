from collections.abc import Callable
from typing import Any


def call_as_planned(
    kernel: Callable[..., Any], inputs: list[Any], plan: dict[str, Any]
) -> list[Any]:
    """The kernel's outputs. The plan of `GradientParameters` says which input goes where."""

    def picked(number: Any) -> Any:
        if isinstance(number, list):
            return [inputs[each] for each in number]
        return None if number is None else inputs[number]

    named = {key: picked(number) for key, number in plan["named"].items()}
    outputs = kernel(*map(picked, plan["args"]), **named, **plan["others"])
    return list(outputs) if isinstance(outputs, (list, tuple)) else [outputs]
