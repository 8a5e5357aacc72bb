"""One call of a kernel, from operands in memory to what it gave or raised."""

import os
import traceback
from typing import Any

from ._compilers import find_set_up_fault, restrain_compilers
from ._frameworks import Fault, Framework, Operand, Result, load_framework
from ._kernel import Kernel
from ._refusals import Declined, Skipped, TooSlow

# Why a call gave no result: a kind of failure, or "declined", "too_slow", "skipped" or "set_up";
# a message; and a traceback.
Stop = tuple[str, str, str]

_MOST_FRAMES = 12
_MOST_LETTERS = 300


class Runner:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._framework: Framework | None = None

    def run(
        self, operands: list[Operand | None], inputs: int, attributes: list[Any]
    ) -> list[Result] | Stop | None:
        """Gives None if the kernel has written to its outputs."""
        kernel = self._kernel
        parameters = kernel.parameters
        try:
            framework = self._framework or self._set_up()
            restrain_compilers()
            tensors = self._tensors(framework, operands, inputs)
            args, kwargs = parameters.arrange(tensors[:inputs], attributes, tensors[inputs:])
        except Skipped as reason:
            return "skipped", str(reason), ""
        except Exception as error:
            return "set_up", f"it could not be set up: {_headline(error)}", ""
        try:
            value = framework.call(kernel.function, args, kwargs)
            results = (
                None if parameters.takes_out else self._results(framework, value, operands[inputs:])
            )
            framework.finish()
            self._check_geometry(framework, tensors, operands, inputs)
        except BaseException as error:
            framework.recover()
            return self._stop(error)
        return results

    def _set_up(self) -> Framework:
        declaration = self._kernel.declaration
        self._kernel.parameters.validate(declaration.place)
        self._framework = load_framework(declaration.framework, declaration.device)
        return self._framework

    def _tensors(
        self, framework: Framework, operands: list[Operand | None], inputs: int
    ) -> list[Any]:
        framework.begin(operands)
        tensors: list[Any] = []
        takes_out = self._kernel.parameters.takes_out
        for operand in operands if takes_out else operands[:inputs]:
            alias = operand.alias if operand else -1
            tensors.append(tensors[alias] if alias >= 0 else operand and framework.wrap(operand))
        if takes_out or not self._kernel.keys.get("in_place"):
            return tensors
        # Such a kernel always works in place. Where the case keeps the first input apart from the
        # first output, the kernel gets that output with the input's values in it.
        first, output = operands[0], operands[inputs]
        if (
            first
            and output
            and output.alias < 0
            and (first.dtype, first.shape) == (output.dtype, output.shape)
        ):
            operands[0] = output
            copy = framework.wrap(output)
            copy[...] = tensors[0]
            tensors[0] = copy
        return tensors

    def _results(
        self, framework: Framework, value: Any, outputs: list[Operand | None]
    ) -> list[Result]:
        if not isinstance(value, tuple | list):
            return [framework.result(value)]
        # As in autograd, None stands for the gradient of an input that has none.
        empty = {i: each.dtype for i, each in enumerate(outputs) if each and each.shape == (0,)}
        return [
            Result(None, empty[i], (0,), (1,), 0, 0)
            if each is None and i in empty
            else framework.result(each)
            for i, each in enumerate(value)
        ]

    def _check_geometry(
        self, framework: Framework, tensors: list[Any], operands: list[Operand | None], inputs: int
    ) -> None:
        for slot, tensor in enumerate(tensors):
            operand = operands[slot]
            if operand is not None and not framework.has_geometry(tensor, operand):
                kind, role = (
                    ("input_modified", "an input") if slot < inputs else ("wrong_shape", "out")
                )
                raise Fault(kind, f"changed the shape or the strides of {role}")

    def _stop(self, error: BaseException) -> Stop:
        if isinstance(error, Fault):
            return error.kind, error.message, ""
        if isinstance(error, Declined | TooSlow):
            return "declined" if isinstance(error, Declined) else "too_slow", str(error), ""
        # pytest's own is known by name, since pytest need not be installed.
        if isinstance(error, Skipped) or type(error).__name__ == "Skipped":
            return "skipped", str(error), ""
        if reason := find_set_up_fault(error):
            return "set_up", reason, ""
        if isinstance(error, ImportError):
            return "set_up", f"it could not be set up: {_headline(error)}", ""
        if self._kernel.declaration.refusals.cover(error):
            return "declined", _headline(error), ""
        return "error", f"raised {_headline(error)}", _traceback(error)


def _text(words: str) -> str:
    return words.encode(errors="backslashreplace").decode()


def _headline(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0][:_MOST_LETTERS]
    return _text(f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__)


def _traceback(error: BaseException) -> str:
    package = os.path.dirname(__file__)
    summary = traceback.TracebackException.from_exception(error)
    ours = (os.path.join(package, "_"), os.path.join(package, "tracing"))
    summary.stack[:] = [f for f in summary.stack if not f.filename.startswith(ours)][-_MOST_FRAMES:]
    return _text("".join(summary.format()).rstrip()[-6000:])
