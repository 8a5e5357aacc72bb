"""Which of a kernel's parameters get the inputs, the attributes and the outputs."""

import difflib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter
from typing import Any, NamedTuple

from . import _core

OUT = "out"
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMED = (*_POSITIONAL, Parameter.KEYWORD_ONLY)


class OperandSpec(NamedTuple):
    name: str
    is_optional: bool = False
    is_variadic: bool = False
    has_gradient: bool = True


@dataclass(frozen=True)
class Signature:
    name: str
    inputs: Sequence[OperandSpec]
    outputs: Sequence[OperandSpec] = ()
    attributes: Sequence[str] = ()

    @staticmethod
    def of(operator: str) -> "Signature":
        name, inputs, outputs, attributes = _core.signature(operator)
        specs = [[OperandSpec(*each) for each in operands] for operands in (inputs, outputs)]
        return Signature(name, specs[0], specs[1], attributes)

    @property
    def has_one_output(self) -> bool:
        return len(self.outputs) == 1 and not self.outputs[0].is_variadic


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    try:
        # A Module's __call__ says nothing about what it takes.
        return list(inspect.signature(getattr(function, "forward", function)).parameters.values())
    except ValueError:  # A built-in, such as torch.relu.
        return [Parameter("inputs", Parameter.VAR_POSITIONAL)]


class Parameters:
    """Matches a kernel's parameters with a signature, once, and then arranges each call."""

    def __init__(
        self, parameters: Sequence[Parameter], signature: Signature, given: Mapping[str, Any]
    ) -> None:
        """`given` holds arguments that are the same in every call, such as fixtures."""
        self.signature = signature
        self._given = dict(given)
        names = [each.name for each in parameters if each.kind in _NAMED and each.name not in given]
        input_names = [each.name for each in signature.inputs]
        self.takes_out = OUT in names and OUT not in input_names
        self._attributes = [(n, i) for i, n in enumerate(signature.attributes) if n in names]
        self.unnamed_attributes = [name for name in signature.attributes if name not in names]
        taken = {*given, *signature.attributes, *([OUT] if self.takes_out else [])}
        free = [each for each in parameters if each.kind in _NAMED and each.name not in taken]
        slots = self._match(free)

        # Inputs go by position as far as they can, since a wrapper may not know their names.
        leading = next(
            (i for i, each in enumerate(parameters) if each.name not in slots), len(parameters)
        )
        in_front = [each.name for each in parameters[:leading] if each.kind in _POSITIONAL]
        self._positional = [slots[name] for name in in_front]
        self._named = [(name, slot) for name, slot in slots.items() if name not in in_front]
        rest = [i for i in range(len(input_names)) if i not in slots.values()]
        takes_rest = any(each.kind == Parameter.VAR_POSITIONAL for each in parameters[leading:][:1])
        self._rest = rest[0] if rest and takes_rest else None
        self.left_out = [] if takes_rest else [signature.inputs[i] for i in rest]
        self.unmatched = [e for e in free if e.name not in slots and e.default is Parameter.empty]

    def _match(self, free: Sequence[Parameter]) -> dict[str, int]:
        """By name if the kernel uses all the names that it must, and otherwise in order."""
        inputs = self.signature.inputs
        slots: dict[str, int] = {}
        for is_optional in (False, True):
            group = {s.name: i for i, s in enumerate(inputs) if s.is_optional == is_optional}
            left = [each for each in free if each.name not in slots]
            named = {each.name: group[each.name] for each in left if each.name in group}
            if named and (is_optional or len(named) == len(group)):
                slots |= named
            else:
                # A parameter such as `block=64` is not meant for an optional input.
                left = [
                    e for e in left if not is_optional or e.default is None or e.default is e.empty
                ]
                positional = [each.name for each in left if each.kind in _POSITIONAL]
                slots |= zip(positional, group.values(), strict=False)
        return slots

    def validate(self, kernel: str) -> None:
        signature = self.signature
        names = [each.name for each in signature.inputs]
        for parameter in self.unmatched:
            known = [*names, *signature.attributes, OUT]
            near = difflib.get_close_matches(parameter.name, known, 1)
            hint = f"did you mean '{near[0]}'?" if near else f"it offers {', '.join(known)}"
            raise _core.Error(
                f"{kernel}: {signature.name} has nothing for '{parameter.name}'; {hint}"
            )
        for spec in self.left_out:
            if not spec.is_optional:
                raise _core.Error(
                    f"{kernel} has no parameter for '{spec.name}': "
                    f"the inputs of {signature.name} are {', '.join(names)}"
                )

    def arrange(
        self, inputs: list[Any], attributes: Sequence[Any], outputs: Sequence[Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        rest = [] if self._rest is None else inputs[self._rest :]
        while rest and rest[-1] is None:
            rest.pop()
        if self.signature.inputs[-1].is_variadic:
            last = len(self.signature.inputs) - 1
            inputs = [*inputs[:last], inputs[last:]]
        named = self._given.copy()
        for name, slot in self._named:
            named[name] = inputs[slot]
        for name, position in self._attributes:
            named[name] = attributes[position]
        if self.takes_out:
            named[OUT] = outputs[0] if self.signature.has_one_output else tuple(outputs)
        return [inputs[slot] for slot in self._positional] + rest, named
