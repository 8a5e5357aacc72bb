"""An operator's signature, worked out from example inputs."""

import hashlib
import inspect
import re
import warnings
from collections.abc import Sequence
from typing import Any

import torch

from opfuzz._core import Error, formulas
from opfuzz._torch_dtypes import LABELS
from opfuzz.tracing import modules
from opfuzz.tracing.extents import Extents
from opfuzz.tracing.recorder import trace
from opfuzz.tracing.reference import Function, Reference, Shape, name_of
from opfuzz.tracing.symbols import Notes


def _input_names(reference: Function, positions: Sequence[int], drawn: Sequence[str]) -> list[str]:
    try:
        listed = inspect.signature(getattr(reference, "forward", reference)).parameters.values()
    except ValueError:  # One of PyTorch's built-in functions.
        listed = {}.values()
    own = [each.name for each in listed if each.kind <= each.POSITIONAL_OR_KEYWORD]
    names: list[str] = []
    for wanted in [*(own[i] if i < len(own) else f"x{i}" for i in positions), *drawn]:
        name = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        while name.lower() in map(str.lower, names):
            name += "_"
        names.append(name)
    return names


class _Probe:
    """Traces a function for other shapes and types than the examples'."""

    def __init__(self, function: Function, dtypes: Sequence[str], primary: str) -> None:
        self._function, self._dtypes, self._primary = function, dtypes, primary
        self._usual_warnings = 0

    def result_dtypes(self, shapes: Sequence[Shape], primary: str | None = None) -> list[str]:
        primary = primary or self._primary
        dtypes = [primary if dtype == self._primary else dtype for dtype in self._dtypes]
        found: list[str] = []

        def record(recording: formulas.Recording) -> None:
            found.extend(LABELS[y.dtype] for y in trace(self._function, recording, Notes()))

        formulas.rehearse(record, list(zip(dtypes, shapes, strict=True)), primary)
        return found

    def takes(self, shapes: Sequence[Shape]) -> bool:
        """Some layers only warn of an extent that they were not made for."""
        try:
            return self._count_warnings(shapes) <= self._usual_warnings
        except Error:
            return False

    def _count_warnings(self, shapes: Sequence[Shape]) -> int:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.result_dtypes(shapes)
        return len(caught)

    def outputs(self, shapes: Sequence[Shape]) -> list[str]:
        """As a signature writes them. A second type shows which of them follow the inputs'."""
        dtypes = self.result_dtypes(shapes)
        self._usual_warnings = self._count_warnings(shapes)
        other = {"bf16": "f16", "i64": "i32"}.get(
            self._primary, "bf16" if "f" in self._primary else "i64"
        )
        try:
            changed = self.result_dtypes(shapes, other)
        except Error:
            changed = [other] * len(dtypes)
        return [
            (f"output{i}" if len(dtypes) > 1 else "output")
            + ("" if (dtype, then) == (self._primary, other) else f": {dtype}")
            for i, (dtype, then) in enumerate(zip(dtypes, changed, strict=True))
        ]


def from_examples(
    reference: Function,
    kernel: Function,
    example_inputs: Sequence[Any],
    varies: bool,
    parameters: str | None,
) -> tuple[Reference, Function]:
    if isinstance(example_inputs, torch.Tensor):
        example_inputs = [example_inputs]
    examples = {i: x for i, x in enumerate(example_inputs) if isinstance(x, torch.Tensor)}
    fixed = {i: x for i, x in enumerate(example_inputs) if i not in examples}
    if not examples:
        raise Error("example_inputs must hold a PyTorch tensor")
    reference = getattr(reference, "_orig_mod", reference)
    drawn = modules.drawn_parameters(reference, kernel, len(example_inputs), parameters)
    tensors = [*examples.values(), *drawn.values()]
    if unknown := [x.dtype for x in tensors if x.dtype not in LABELS]:
        raise Error(f"example_inputs: opfuzz has no type for {unknown[0]}")
    dtypes, shapes = [LABELS[x.dtype] for x in tensors], [tuple(x.shape) for x in tensors]
    # The first input of this type has the kernel's type, and so do the others of that type.
    leader = next((i for i, x in enumerate(tensors) if x.is_floating_point()), 0)
    arguments = modules.Arguments(fixed, list(drawn), leader, tensors[leader].dtype)
    function = modules.reference_function(reference, arguments)

    probe = _Probe(function, dtypes, dtypes[leader])
    try:
        outputs = probe.outputs(shapes)
    except formulas.InvalidCase as error:
        raise Error(f"reference '{name_of(reference)}' fails on example_inputs: {error}") from None
    extents = Extents(shapes, len(examples) if varies else 0, probe.takes)
    names = _input_names(reference, list(examples), list(drawn))
    inputs = [
        f"{name}[{pattern}]" + ("" if dtype == dtypes[leader] else f": {dtype}")
        for name, pattern, dtype in zip(names, extents.patterns, dtypes, strict=True)
    ]
    signature = f"{', '.join(inputs)} -> {', '.join(outputs)}"
    keys: dict[str, Any] = {"dtypes": [dtypes[leader]], "dims": extents.limits}
    keys["inputs"] = {
        name: {"values": {"min": 0}}
        for name, path in zip(names[len(examples) :], drawn, strict=True)
        if path.endswith("running_var")
    }
    name = f"{name_of(reference)}_{hashlib.sha256(signature.encode()).hexdigest()[:6]}"
    traced = Reference(function, signature, name, keys, shapes)
    traced.constants = [
        name
        for name, x in zip(names[len(examples) :], drawn.values(), strict=True)
        if not x.requires_grad
    ]
    return traced, modules.kernel_function(kernel, reference, arguments)
