"""Modules, and functions with fixed arguments, as functions of an operator's inputs alone."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from opfuzz._core import Error
from opfuzz.tracing.reference import Function, name_of

_MOST_INPUTS = 28  # A signature has 32 operands.
_STATISTICS = ("running_mean", "running_var")


@dataclass(frozen=True)
class Arguments:
    """How an operator's inputs make a call. The drawn parameters come last among them."""

    fixed: dict[int, Any]  #: The arguments that are no tensors, by position.
    drawn: list[str]
    leader: int  #: The position of an input that has the kernel's type.
    example_dtype: torch.dtype  #: A module's tensors of this type take the kernel's type.


def _state_of(module: nn.Module) -> dict[str, torch.Tensor]:
    return {**dict(module.named_parameters()), **dict(module.named_buffers())}


def _plain(path: str) -> str:
    """torch.compile puts a module one level down."""
    return path.replace("_orig_mod.", "")


def _spare_parameters(function: Function, arguments: int) -> range:
    """How many further arguments it can take. Those with defaults count only beside others."""
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:
        return range(0)
    positional = [e for e in listed if e.kind <= e.POSITIONAL_OR_KEYWORD and e.name != "out"]
    least = sum(each.default is each.empty for each in positional[arguments:])
    return range(least, len(positional) - arguments + 1 if least else 0)


def drawn_parameters(
    reference: Function, kernel: Function, arguments: int, wish: str | None
) -> dict[str, torch.Tensor]:
    """Those of the reference's tensors that become inputs."""
    if not isinstance(reference, nn.Module) or wish == "fixed":
        return {}
    weights: dict[str, torch.Tensor] = dict(reference.named_parameters())
    with_statistics = weights | {
        path: x for path, x in reference.named_buffers() if path.endswith(_STATISTICS)
    }
    if isinstance(kernel, nn.Module):
        shapes = {_plain(path): x.shape for path, x in _state_of(kernel).items()}
        has_all = all(shapes.get(_plain(path)) == x.shape for path, x in with_statistics.items())
        options = [with_statistics] if has_all else []
    else:
        spare = _spare_parameters(kernel, arguments)
        options = [each for each in (with_statistics, weights) if len(each) in spare]
    if options and arguments + len(options[0]) <= _MOST_INPUTS:
        return options[0]
    if options and (wish == "drawn" or not isinstance(kernel, nn.Module)):
        raise Error('the module has too many parameters to draw: use parameters="fixed"')
    if wish == "drawn" and with_statistics:
        raise Error(
            f"to be given the parameters {', '.join(with_statistics)}, the kernel must be a module "
            "that has them too, or a function that takes them after its inputs"
        )
    return {}


class _ReferenceModule:
    """Runs a copy of a module, whose parameters a trace may replace."""

    def __init__(self, module: nn.Module, arguments: Arguments) -> None:
        self.__name__ = name_of(module)
        self._arguments = arguments
        self._original = copy.deepcopy(module).cpu()
        self._copies: dict[torch.dtype, tuple[nn.Module, list[Any]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copies": {}}

    def _copy_in(self, dtype: torch.dtype) -> tuple[nn.Module, list[Any]]:
        """Also gives the table, the key and the input of each drawn parameter, tied ones too."""
        module = copy.deepcopy(self._original)
        state = _state_of(module)
        for tensor in state.values():
            if tensor.dtype == self._arguments.example_dtype and tensor.is_floating_point():
                tensor.data = tensor.data.to(dtype)
        inputs = {id(state[path]): i for i, path in enumerate(self._arguments.drawn)}
        tables = [table for part in module.modules() for table in (part._parameters, part._buffers)]
        slots = [(t, key, inputs[id(x)]) for t in tables for key, x in t.items() if id(x) in inputs]
        return module, slots

    def __call__(self, *inputs: torch.Tensor) -> Any:
        dtype = inputs[self._arguments.leader].dtype
        if dtype not in self._copies:
            # These casts are the user's `module.to(dtype)`, and no part of the formula.
            with torch._C._DisableTorchDispatch(), torch.inference_mode(False):
                self._copies[dtype] = self._copy_in(dtype)
        module, slots = self._copies[dtype]
        first = len(inputs) - len(self._arguments.drawn)
        for table, key, position in slots:
            table[key] = inputs[first + position]
        return _with_fixed(module, self._arguments.fixed)(*inputs[:first])


# A finding's script copies the next two closures, so they use nothing of opfuzz.


def _with_fixed(function: Function, fixed: dict[int, Any]) -> Function:
    if not fixed:
        return function

    def call(*inputs):  # type: ignore[no-untyped-def]
        arguments = list(inputs)
        for position, value in fixed.items():
            arguments.insert(position, value)
        return function(*arguments)

    call.__name__ = name_of(function)
    return call


def _with_state(
    module: nn.Module, state: dict[str, torch.Tensor], arguments: Arguments
) -> Function:
    drawn, leader, example_dtype = arguments.drawn, arguments.leader, arguments.example_dtype
    count = len(drawn)

    def call(*values):  # type: ignore[no-untyped-def]
        inputs, like = values[: len(values) - count], values[leader]
        tensors = {}
        for path, x in state.items():
            follows = x.dtype == example_dtype and x.is_floating_point()
            tensors[path] = x.to(like.device, like.dtype if follows else x.dtype, copy=True)
        for path, x in zip(drawn, values[len(inputs) :], strict=True):
            # Training updates the running statistics in place.
            tensors[path] = x.clone() if "running_" in path else x
        return torch.func.functional_call(module, tensors, inputs)

    call.__name__ = name_of(module)
    return call


def reference_function(reference: Function, arguments: Arguments) -> Function:
    if isinstance(reference, nn.Module):
        return _ReferenceModule(reference, arguments)
    return _with_fixed(reference, arguments.fixed)


def kernel_function(kernel: Function, reference: Function, arguments: Arguments) -> Function:
    if not isinstance(kernel, nn.Module):
        return _with_fixed(kernel, arguments.fixed)
    own = _state_of(kernel)
    paths = {_plain(path): path for path in own}
    drawn = [paths[_plain(path)] for path in arguments.drawn]
    if isinstance(reference, nn.Module):
        # Two modules that were initialised apart must still compute with the same weights.
        for path, x in _state_of(reference).items():
            twin = paths.get(_plain(path))
            is_weight = isinstance(x, nn.Parameter) or path.endswith(_STATISTICS)
            if twin and is_weight and own[twin].shape == x.shape:
                own[twin] = x
    state = {path: x.detach() for path, x in own.items() if path not in drawn}
    # Fixed arguments are in place by then, and move the leader along.
    leader = arguments.leader
    for position in arguments.fixed:
        leader += position <= leader
    placed = Arguments({}, drawn, leader, arguments.example_dtype)
    return _with_fixed(_with_state(kernel, state, placed), arguments.fixed)
