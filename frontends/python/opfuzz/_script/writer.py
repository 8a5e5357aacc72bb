"""Puts a script together: the kernel, the operands with their exact bits, and one check."""

import builtins
import importlib
import itertools
import keyword
import math
import re
import textwrap
from typing import Any, TypedDict

from .._dtypes import FRAMEWORK_NAMES
from .._kernel import Kernel
from . import parts
from .arrays import numpy_type
from .namespace import Namespace, NoScript
from .values import Values


class Operand(TypedDict):
    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    alias: int
    bits: list[int]
    values: list[float]
    # A dense input at the start of a page, as a new tensor is.
    is_plain: bool
    filler: int
    # In elements, of a memory that is whole pages.
    start: int
    length: int


class Failed(TypedDict):
    kind: str
    headline: str
    # Each is the operands, how many of them are inputs, and the attributes. The last one fails.
    calls: list[tuple[list[Operand | None], int, list[Any]]]
    runs: int
    is_poison_nan: bool
    has_remarks: bool
    output: int
    position: int
    # The ranges of the wrong element, in Python.
    accepted: str | None


class _Code(str):
    """A variable, among arguments that are otherwise values."""


def write_script(kernel: Kernel, failed: Failed) -> str:
    kind = failed["kind"]
    if kind in ("inaccurate", "not_invariant"):
        raise NoScript("it is judged over many results, and not by one")
    if kind in ("mismatch", "unwritten") and failed["accepted"] is None:
        raise NoScript("its operator is judged by properties, and has no one right result")
    return _Writer(kernel, failed).text()


def _list(items: list[str]) -> str:
    runs = [(item, len(list(group))) for item, group in itertools.groupby(items)]
    pieces = []
    for is_long, group in itertools.groupby(runs, lambda run: run[1] > 4):
        if is_long:
            pieces += [f"[{item}]*{count}" for item, count in group]
        else:
            pieces.append(f"[{', '.join(item for item, count in group for _ in range(count))}]")
    return " + ".join(pieces) or "[]"


class _Writer:
    def __init__(self, kernel: Kernel, failed: Failed) -> None:
        self._kernel = kernel
        self._failed = failed
        self._framework = kernel.declaration.framework
        adapter = "torch" if self._framework == "torch" else "numpy"
        self._parts = importlib.import_module(f".parts_for_{adapter}", __package__)
        self._names = Namespace({"results", "earlier", "before", "poisoned", "inf", "nan", "run"})
        self._values = Values(self._names)
        self._lines: list[str] = []
        self._is_poisoned = False

    def text(self) -> str:
        names, failed = self._names, self._failed
        if self._framework == "jax":
            names.module("jax")
        function = self._values.expression(self._kernel.function)
        source = function + "".join(names.definitions)
        may_allocate = bool(names.folders or re.search("empty|zeros|ones|full|clone", source))
        self._is_poisoned = self._framework == "torch" and may_allocate
        if failed["kind"] == "crash":
            self._values.substitute(parts.new_memory, parts.guarded_memory)
        if not re.fullmatch(r"[\w.]+", function):
            names.definitions.append(f"{(name := names.new_name('kernel'))} = {function}")
            function = name
        if failed["kind"] == "aliasing":
            self._lines.append("earlier = []")
        for number, call in enumerate(failed["calls"], 1):
            self._call(function, *call, is_last=number == len(failed["calls"]))
        body = "\n".join(self._lines)
        if failed["runs"] > 1:
            body = f"for run in range({failed['runs']}):\n{textwrap.indent(body, '    ')}"
        declaration = self._kernel.declaration
        title = " ".join(f"{declaration.name}: {failed['headline']}".split())
        setup = ["from math import inf, nan"] if re.search(r"\b(inf|nan)\b", body) else []
        if self._framework == "jax" and re.search("float64|int64", body):
            setup.append('jax.config.update("jax_enable_x64", True)')
        head = "\n".join([f"# The kernel {title}", *names.import_lines(), *setup])
        return "\n\n".join([head, *names.definitions, body]) + "\n"

    def _dtype(self, label: str) -> str:
        name = FRAMEWORK_NAMES[label]
        if self._framework == "torch":
            return f"{self._names.module('torch')}.{name}"
        return numpy_type(name, self._names)

    def _part(self, name: str) -> str:
        return self._values.expression(getattr(self._parts, name, None) or getattr(parts, name))

    def _plain_tensor(self, operand: Operand) -> str | None:
        """From its values, where those and its shape say all that matters."""
        is_about_memory = self._failed["kind"] in ("crash", "out_of_bounds", "input_modified")
        values, label = operand["values"], operand["dtype"]
        if is_about_memory or self._failed["has_remarks"] or not operand["is_plain"]:
            return None
        if any(map(math.isnan, values)) or (
            label == "i64" and max(map(abs, [0, *values])) >= 2**53
        ):
            return None
        numbers = _list([repr(each if "f" in label else int(each)) for each in values])
        dtype, device = self._dtype(label), self._device()
        if self._framework == "torch":
            return f"torch.tensor({numbers}, dtype={dtype}{device}).reshape({operand['shape']})"
        numpy = self._names.module("numpy", "np")
        return f"{numpy}.array({numbers}, {dtype}).reshape({operand['shape']})"

    def _laid_out_tensor(self, operand: Operand) -> str:
        bits = f", bits={_list([hex(each) for each in operand['bits']])}" if operand["bits"] else ""
        return (
            f"{self._part('tensor')}({self._dtype(operand['dtype'])}, shape={operand['shape']}, "
            f"strides={operand['strides']}, start={operand['start']}, length={operand['length']}, "
            f"filler={operand['filler']:#x}{bits}{self._device()})"
        )

    def _device(self) -> str:
        device = self._kernel.declaration.device
        return "" if device == "cpu" else f", device={device!r}"

    def _tensor(self, operand: Operand) -> _Code:
        name = re.sub(r"\W", "", operand["name"])
        name = self._names.new_name(
            name + "_" * (keyword.iskeyword(name) or hasattr(builtins, name))
        )
        text = self._plain_tensor(operand) or self._laid_out_tensor(operand)
        line = (
            f"{name} = jax.device_put({text})" if self._framework == "jax" else f"{name} = {text}"
        )
        self._lines += textwrap.wrap(
            line, 100, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
        )
        return _Code(name)

    def _argument(self, value: Any) -> str:
        if isinstance(value, list | tuple) and any(isinstance(each, _Code) for each in value):
            return f"[{', '.join(value)}]"
        return value if isinstance(value, _Code) else self._values.expression(value)

    def _call(
        self,
        function: str,
        operands: list[Operand | None],
        inputs: int,
        attributes: list[Any],
        is_last: bool,
    ) -> None:
        parameters, kind = self._kernel.parameters, self._failed["kind"]
        tensors: list[Any] = []
        for operand in operands if parameters.takes_out else operands[:inputs]:
            is_alias = operand is not None and operand["alias"] >= 0
            tensors.append(
                operand and (tensors[operand["alias"]] if is_alias else self._tensor(operand))
            )
        watched = {
            t: o for t, o in zip(tensors, operands, strict=False) if o and o["length"] < 1 << 26
        }
        is_watching = is_last and kind in ("input_modified", "out_of_bounds")
        if is_watching:
            listed = ", ".join(f"{self._part('contents')}({each})" for each in watched)
            self._lines.append(f"before = [{listed}]")
        args, kwargs = parameters.arrange(tensors[:inputs], attributes, tensors[inputs:])
        arguments = [
            *map(self._argument, args),
            *(f"{k}={self._argument(v)}" for k, v in kwargs.items()),
        ]
        line = f"results = {function}({', '.join(arguments)})"
        if self._is_poisoned:
            # All ones is a NaN in every float type, and 0x77 is a large number.
            byte = "0xff" if self._failed["is_poison_nan"] else "0x77"
            line = f"with {self._part('Poisoned')}({byte}) as poisoned:\n    {line}"
        self._lines.append(line)
        outputs = [each for each in operands[inputs:] if each]
        if parameters.takes_out:
            self._lines.append(f"results = [{', '.join(tensors[inputs:])}]")
        elif kind not in ("crash", "hang", "error", "input_modified", "out_of_bounds"):
            self._lines.append(
                "results = results if isinstance(results, (list, tuple)) else [results]"
            )
        if is_last:
            written = set(tensors[inputs:]) | (
                {tensors[0]} if self._kernel.keys.get("in_place") else set()
            )
            self._check(
                outputs, watched if is_watching else {}, written, [t for t in tensors[:inputs] if t]
            )
        elif kind == "aliasing":
            self._lines.append("earlier += results")

    def _check(
        self,
        outputs: list[Operand],
        watched: dict[str, Operand],
        written: set[str],
        inputs: list[str],
    ) -> None:
        failed, add = self._failed, self._lines.append
        for number, (name, operand) in enumerate(watched.items()):
            geometry = f"{operand['shape']}, {operand['strides']}, {operand['start']}"
            own = f"{self._part('offsets')}({geometry})" if name in written else "[]"
            after = f"{self._part('contents')}({name})"
            add(f"{self._part('check_memory')}(before[{number}], {after}, {own})")
            add(f"assert {name}.shape == {operand['shape']}")
        if failed["kind"] == "out_of_bounds" and self._is_poisoned:
            add("poisoned.check()")
        if failed["kind"] == "wrong_shape":
            add(
                f"assert [tuple(each.shape) for each in results] == {[o['shape'] for o in outputs]}"
            )
        if failed["kind"] == "wrong_type":
            types = ", ".join(self._dtype(each["dtype"]) for each in outputs)
            add(f"assert [each.dtype for each in results] == [{types}]")
            if self._framework == "torch":
                add("assert all(type(each) is torch.Tensor for each in results)")
                add(f"assert all(each.device == {inputs[0]}.device for each in results)")
        if failed["kind"] == "aliasing":
            address = self._part("address")
            add(f"earlier += [{', '.join(inputs)}]")
            add("for each in results:")
            add(f"    assert {address}(each) not in map({address}, earlier), 'it shares memory'")
            add("    earlier.append(each)")
        if failed["accepted"] is not None:
            element = f"results[{failed['output']}].reshape(-1)[{failed['position']}].item()"
            add(f"{self._part('check_element')}({element}, {failed['accepted']})")
