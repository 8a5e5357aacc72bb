"""What a user says about a kernel: `opfuzz.test`, and the keywords of `opfuzz.check`."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, ParamSpec, TypedDict, TypeVar

from ._core import Error
from ._dtypes import type_label
from ._frameworks import FRAMEWORKS
from ._parameters import OperandSpec, Parameters, Signature, parameters_of
from ._refusals import Refusal, Refusals

Function = Callable[..., Any]
_P = ParamSpec("_P")
_R = TypeVar("_R")

# The command's options. Any other keyword is a key of the manifest, whose reader knows those.
_OPTIONS = {
    *("seed", "cases", "time", "elements", "shard", "timeout", "shrink_time", "jobs", "corpus"),
    *("expected", "accuracy_baseline", "json", "junit", "html", "coverage", "in_process"),
    *("replay", "start", "quiet"),
}


class Tracing(TypedDict):
    example_inputs: Sequence[Any] | None
    shapes: str
    parameters: str | None


@dataclass(frozen=True)
class Declaration:
    name: str
    function: Function
    operator: Any
    # Each may be a `pytest.param`. Empty if they are left to the example inputs.
    dtypes: Sequence[Any]
    framework: str
    device: str
    refusals: Refusals
    tracing: Tracing
    keys: Mapping[str, Any]
    options: Mapping[str, Any]
    # Arguments that are the same in every call.
    given: Mapping[str, Any] = field(default_factory=dict)
    # The keys that hold for the backward pass alone, or None if that is not tested.
    grad: Mapping[str, Any] | None = None

    @property
    def labels(self) -> list[str]:
        values = [each.values[0] if hasattr(each, "marks") else each for each in self.dtypes]
        return [type_label(each) for each in values]

    @property
    def place(self) -> str:
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        return f"{self.name} ({code.co_filename}:{code.co_firstlineno})" if code else self.name


def declare(
    function: Function,
    operator: Any,
    *,
    dtypes: Any = None,
    framework: Literal["torch", "numpy", "jax"] = "torch",
    device: Any = "cpu",
    refusals: Refusal | Sequence[Refusal] = (),
    name: str | None = None,
    example_inputs: Sequence[Any] | None = None,
    shapes: Literal["varied", "fixed"] = "varied",
    parameters: Literal["drawn", "fixed"] | None = None,
    grad: bool | Sequence[str] | Mapping[str, Any] = False,
    **keywords: Any,
) -> Declaration:
    if not callable(function):
        raise Error(
            f"the kernel comes first and the operator second, but {function!r} is no kernel"
        )
    if (word := str(framework).strip().lower()) not in FRAMEWORKS:
        raise Error(f"framework is {framework!r}, and not one of {', '.join(FRAMEWORKS)}")
    if word != "torch" and device != "cpu":
        raise Error(f"device is for PyTorch kernels, and {word} puts operands on its default one")
    if isinstance(grad, list | tuple):
        grad = {"of": grad}
    if not isinstance(grad, bool | Mapping):
        raise Error(f"grad is {grad!r}, and not True, False, a list of inputs or a dict of keys")
    if grad is not False and word == "numpy":
        raise Error("NumPy has no gradients: test a backward kernel as the operator OP_backward")
    if dtypes is None:
        dtypes = ["f32"] if example_inputs is None else []
    is_list = isinstance(dtypes, list | tuple | set) and not hasattr(dtypes, "marks")
    if is_list and not dtypes and example_inputs is None:
        raise Error("dtypes is empty")
    inner = function.func if isinstance(function, functools.partial) else function
    return Declaration(
        name=name or str(getattr(inner, "__name__", type(inner).__name__)).strip("<>"),
        function=function,
        operator=operator,
        dtypes=sorted(dtypes, key=str)
        if isinstance(dtypes, set)
        else dtypes
        if is_list
        else [dtypes],
        framework=word,
        device=str(device),
        refusals=Refusals(refusals),
        tracing={"example_inputs": example_inputs, "shapes": shapes, "parameters": parameters},
        keys={key: value for key, value in keywords.items() if key not in _OPTIONS},
        options={key: value for key, value in keywords.items() if key in _OPTIONS},
        grad=None if grad is False else {} if grad is True else grad,
    )


_collections: list[list[Declaration]] = []


@contextlib.contextmanager
def collecting() -> Iterator[list[Declaration]]:
    """Gathers the tests that are declared meanwhile."""
    _collections.append([])
    try:
        yield _collections[-1]
    finally:
        _collections.pop()


def declaration_of(function: object) -> Declaration | None:
    return getattr(function, "_opfuzz_declaration", None)


def _fixtures_of(declaration: Declaration) -> list[inspect.Parameter]:
    """The parameters that the operator has nothing for, which are then pytest's to fill."""
    parameters = parameters_of(declaration.function)
    own = [each for each in parameters[:1] if each.name == "self"]
    parameters = parameters[len(own) :]
    if isinstance(declaration.operator, str):
        signature = Signature.of(declaration.operator)
    else:
        # A module's own parameters may follow its examples, so only keywords are left for sure.
        has_examples = declaration.tracing["example_inputs"] is not None
        names = parameters if has_examples else parameters_of(declaration.operator)
        inputs = [e.name for e in names if e.kind != e.KEYWORD_ONLY and e.name != "out"]
        signature = Signature("", [OperandSpec(name) for name in inputs])
    return own + Parameters(parameters, signature, {}).unmatched


def test(operator: Any, **keywords: Any) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Declares a kernel of an operator, for pytest and for the `opfuzz` command.

    The operator is a built-in one's name, or a reference in PyTorch. The keywords are `dtypes`,
    `framework`, `device`, `refusals`, `name`, `example_inputs`, `grad`, the keys of a kernel's
    manifest and the command's options: see docs/python.md.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        if declaration_of(function) is not None:
            raise Error(f"{function.__name__} is a test already: give each operator its own")
        declaration = declare(function, operator, **keywords)
        for collection in _collections:
            collection.append(declaration)

        # Not a Module's __dict__, which is all of its state.
        @functools.wraps(function, updated=["__dict__"] if inspect.isfunction(function) else [])
        def kernel(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            return function(*args, **kwargs)

        vars(kernel).update(
            _opfuzz_declaration=declaration,
            __signature__=inspect.Signature(_fixtures_of(declaration)),
            __test__=True,
        )
        return kernel

    return decorate


# For those who write `from opfuzz import test`.
vars(test)["__test__"] = False
