"""A declared kernel, made ready for a run."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ._core import Error
from ._declaration import Declaration
from ._gradients import GradientParameters, backward_keys, differentiator, frozen_inputs
from ._manifest import merged
from ._parameters import Parameters, Signature, parameters_of
from ._refusals import Refusals


class Kernel:
    """While it lives, its operator is registered."""

    def __init__(self, declaration: Declaration) -> None:
        self.declaration = declaration
        self.name = declaration.name
        self.function = declaration.function
        operator, labels = declaration.operator, declaration.labels
        implied: dict[str, Any] = {}
        self._constants: Sequence[str] = ()
        if not isinstance(operator, str):
            from .tracing import resolve

            reference, self.function = resolve(operator, self.function, **declaration.tracing)
            implied |= reference.keys
            self._constants = reference.constants
            self._registration = reference.register(labels or implied["dtypes"])
            operator = reference.name
        elif declaration.tracing["example_inputs"] is not None:
            raise Error(f"example_inputs are for a reference in PyTorch, and not for '{operator}'")
        self.signature = Signature.of(operator)
        parameters = parameters_of(self.function)
        if declaration.framework == "jax":
            # Its functions have NumPy's `out`, but its arrays cannot change.
            parameters = [p for p in parameters if p.name != "out" or p.default is p.empty]
        self.parameters = Parameters(parameters, self.signature, declaration.given)

        absent = {s.name: {"present": False} for s in self.parameters.left_out if s.is_optional}
        keys = merged(merged(implied, {"inputs": absent} if absent else {}), declaration.keys)
        keys |= {"op": self.signature.name, "dtypes": labels or implied["dtypes"]}
        self.keys = _within_framework(keys, declaration)

    def backward(self) -> "Kernel":
        """The same function's backward pass, as a kernel of `OP_backward`."""
        keys = dict(self.declaration.grad or {})
        if self.parameters.takes_out:
            raise Error(f"{self.declaration.place}: autograd cannot follow a write to `out`")
        overwrites = keys.pop("overwrites", False)
        keys = merged(frozen_inputs(self.signature, keys.pop("of", None), self._constants), keys)
        kernel = copy.copy(self)
        if "refusals" in keys:
            kernel.declaration = replace(self.declaration, refusals=Refusals(keys.pop("refusals")))
        kernel.name = f"{self.name}_backward"
        kernel.signature = Signature.of(f"{self.signature.name}_backward")
        kernel.function = differentiator(self.declaration.framework)
        options = {"overwrites": bool(overwrites), "in_place": bool(self.keys.get("in_place"))}
        kernel.parameters = GradientParameters(self.parameters, self.function, keys, options)
        own = merged(backward_keys(self.keys, self.signature, self.declaration.framework), keys)
        kernel.keys = _within_framework(own, self.declaration)
        return kernel

    @property
    def remarks(self) -> list[str]:
        """What may account for wrong values."""
        limited = {name.lower() for name in self.keys.get("attributes", {})}
        names = [name for name in self.parameters.unnamed_attributes if name.lower() not in limited]
        advice = "Take each as a keyword, or give the values that it is meant for in `attributes`"
        return [f"The kernel is not given {', '.join(names)}. {advice}."] if names else []


def _within_framework(keys: dict[str, Any], declaration: Declaration) -> dict[str, Any]:
    """Narrows `layouts` to the strides that the framework can state."""
    if declaration.framework == "jax":
        return keys | {"layouts": "dense", "in_place": False}
    if declaration.framework == "torch":
        keys = keys | {"negative_strides": False}
    if declaration.device != "cpu":
        # The gaps go to the device too, so they must not run to gigabytes.
        keys = {"max_offset": 2**30} | keys
    return keys
