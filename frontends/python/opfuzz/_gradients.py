"""`grad=True`: a kernel's backward pass, as a kernel of its own."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._core import Error
from ._manifest import merged
from ._parameters import Parameters, Signature

# They are about the forward pass's outputs.
_FORWARD_KEYS = ("in_place", "accumulates", "outputs", "versus")


def has_gradient(operator: str) -> bool:
    """Whether a built-in operator has an `OP_backward`."""
    name = Signature.of(operator).name
    try:
        Signature.of(f"{name}_backward")
    except Error:
        return False
    return True


def differentiator(framework: str) -> Callable[..., Any]:
    module = importlib.import_module(f"._frameworks.{framework}_gradients", __package__)
    function: Callable[..., Any] = module.gradients
    return function


def backward_keys(
    forward: Mapping[str, Any], signature: Signature, framework: str
) -> dict[str, Any]:
    keys = {key: value for key, value in forward.items() if key not in _FORWARD_KEYS}
    labels = [label for label in forward["dtypes"] if label in ("f64", "f32", "f16", "bf16")]
    keys |= {"op": f"{signature.name}_backward", "dtypes": labels or forward["dtypes"]}
    operands = (*signature.inputs, *signature.outputs)
    if framework != "torch" or any(each.is_variadic for each in operands):
        return keys
    # Whatever layouts a kernel asks of its callers, autograd hands its backward pass any.
    incoming = [f"grad_{each.name}" for each in signature.outputs if each.has_gradient]
    return merged({"inputs": {name: {"layouts": "any"} for name in incoming}}, keys)


def frozen_inputs(
    signature: Signature, wanted: Sequence[str] | None, constants: Sequence[str]
) -> dict[str, Any]:
    """The keys that leave out the gradients of the inputs that are not `wanted`."""
    names = [each.name for each in signature.inputs if each.has_gradient]
    if wanted is None:
        wanted = [name for name in names if name not in constants]
    elif not wanted or not set(wanted) <= set(names):
        raise Error(f"grad lists {list(wanted)}, but the inputs with one are {', '.join(names)}")
    return {"inputs": {name: {"gradient": False} for name in names if name not in wanted}}


class GradientParameters(Parameters):
    """Arranges a call of `OP_backward` for a framework's `gradients`."""

    def __init__(
        self,
        forward: Parameters,
        kernel: Callable[..., Any],
        keys: Mapping[str, Any],
        options: Mapping[str, bool],
    ) -> None:
        vars(self).update(vars(forward))
        self._kernel = kernel
        self._options = dict(options)
        inputs = keys.get("inputs", {})
        self._frozen = {name for name, limit in inputs.items() if not limit.get("gradient", True)}

    def arrange(
        self, inputs: list[Any], attributes: Sequence[Any], outputs: Sequence[Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        own_specs, results = list(self.signature.inputs), list(self.signature.outputs)
        if results[-1].is_variadic:
            results += results[-1:] * ((len(inputs) - len(own_specs)) // 2 - len(results))
        followed = [i for i, each in enumerate(results) if each.has_gradient]
        own = len(inputs) - len(results) - len(followed)
        own_specs += own_specs[-1:] * (own - len(own_specs))
        # The framework makes its own tensors of the inputs, so the call is planned by their numbers.
        numbers = [None if each is None else _Number(i) for i, each in enumerate(inputs[:own])]
        args, named = super().arrange(numbers, attributes, [])
        returned = [i for i, each in enumerate(own_specs) if each.has_gradient]
        plan = {
            "args": [_plain(each) for each in args],
            "named": {key: _plain(each) for key, each in named.items() if _is_input(each)},
            "others": {key: each for key, each in named.items() if not _is_input(each)},
            "returned": returned,
            "wanted": [
                i
                for i in returned
                if inputs[i] is not None and own_specs[i].name not in self._frozen
            ],
            "followed": followed,
        }
        return [self._kernel, inputs[:own], inputs[own + len(results) :], plan | self._options], {}


class _Number(int):
    """An input's position, among arguments that may be numbers too."""


def _is_input(argument: object) -> bool:
    first = argument[0] if isinstance(argument, list) and argument else argument
    return isinstance(first, _Number)


def _plain(argument: Any) -> Any:
    if isinstance(argument, list):
        return [int(each) for each in argument]
    return None if argument is None else int(argument)
