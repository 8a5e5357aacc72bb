"""Puts a script together: the kernel, the operands with their exact bits, and one check."""

import re
import textwrap
from typing import Any

from .._kernel import Kernel
from . import parts
from .checks import memory_checks, result_checks
from .draft import Draft, Variable
from .namespace import NoScript
from .operands import add_operand
from .records import Failed, Operand


def write_script(kernel: Kernel, failed: Failed) -> str:
    if failed["kind"] in ("inaccurate", "not_invariant", "unbalanced"):
        raise NoScript("it is judged over many results, and not by one")
    if failed["kind"] in ("mismatch", "unwritten") and failed["accepted"] is None:
        raise NoScript("its operator is judged by properties, and has no one right result")
    draft = Draft(kernel, failed)
    calls = _Calls(draft)
    if draft.kind == "crash":
        draft.values.substitute(parts.new_memory, parts.guarded_memory)
    elif len(failed["calls"]) > 1:
        draft.values.substitute(parts.new_memory, parts.reused_memory)
    if draft.kind == "aliasing":
        draft.lines.append("earlier = []")
    for number, call in enumerate(failed["calls"], 1):
        calls.add(*call, is_last=number == len(failed["calls"]))

    body = "\n".join(draft.lines)
    if failed["runs"] > 1:
        body = f"for run in range({failed['runs']}):\n{textwrap.indent(body, '    ')}"
    title = " ".join(f"# The kernel {kernel.name}: {failed['headline']}".split())
    head = [title, *draft.names.import_lines()]
    if re.search(r"\b(inf|nan)\b", body):
        head.append("from math import inf, nan")
    if draft.framework == "jax" and re.search("float64|int64", body):
        head.append('jax.config.update("jax_enable_x64", True)')
    return "\n\n".join(["\n".join(head), *draft.names.definitions, body]) + "\n"


class _Calls:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        names = draft.names
        self._function = draft.values.expression(draft.kernel.function)
        # Most scripts are shorter without the poison. An imported kernel's source is not here.
        source = self._function + "".join(names.definitions)
        may_allocate = names.folders or re.search("empty|zeros|ones|full|clone", source)
        is_hint = draft.kind in ("unwritten", "out_of_bounds")
        self._is_poisoned = draft.framework == "torch" and bool(may_allocate or is_hint)
        if not re.fullmatch(r"[\w.]+", self._function):
            name = names.new_name("kernel")
            names.definitions.append(f"{name} = {self._function}")
            self._function = name

    def add(
        self, operands: list[Operand | None], inputs: int, attributes: list[Any], is_last: bool
    ) -> None:
        draft, takes_out = self._draft, self._draft.kernel.parameters.takes_out
        tensors: list[Any] = []
        for each in operands if takes_out else operands[:inputs]:
            is_alias = each is not None and each["alias"] >= 0
            tensors.append(
                each and (tensors[each["alias"]] if is_alias else add_operand(draft, each))
            )
        call = self._call(tensors[:inputs], attributes, tensors[inputs:])
        listing = "results = results if isinstance(results, (list, tuple)) else [results]"
        if takes_out:
            listing = f"results = [{', '.join(tensors[inputs:])}]"
        if not is_last:
            draft.lines += (
                [call, listing, "earlier += results"] if draft.kind == "aliasing" else [call]
            )
            return
        written = {*tensors[inputs:], *(tensors[:1] if draft.kernel.keys.get("in_place") else [])}
        named = {name: each for name, each in zip(tensors, operands, strict=False) if each}
        before, after = memory_checks(draft, named, written)
        if draft.kind == "out_of_bounds" and self._is_poisoned:
            after.append("poisoned.check()")
        outputs = [each for each in operands[inputs:] if each]
        checks = result_checks(draft, [each for each in tensors[:inputs] if each], outputs)
        draft.lines += [*before, call, *after, *([listing, *checks] if checks else [])]

    def _call(self, inputs: list[Any], attributes: list[Any], outputs: list[Any]) -> str:
        draft = self._draft
        args, kwargs = draft.kernel.parameters.arrange(inputs, attributes, outputs)
        named = [f"{name}={self._argument(value)}" for name, value in kwargs.items()]
        line = f"results = {self._function}({', '.join([*map(self._argument, args), *named])})"
        if not self._is_poisoned:
            return line
        # All ones is a NaN in every float type, and 0x77 is a large number.
        byte = "0xff" if draft.failed["is_poison_nan"] else "0x77"
        return f"with {draft.part('Poisoned')}({byte}) as poisoned:\n    {line}"

    def _argument(self, value: Any) -> str:
        if isinstance(value, list | tuple) and any(isinstance(each, Variable) for each in value):
            return f"[{', '.join(map(self._argument, value))}]"
        return value if isinstance(value, Variable) else self._draft.values.expression(value)
