"""Turns plain PyTorch into operators. PyTorch is imported only once a reference is traced."""

from collections.abc import Callable, Sequence
from typing import Any

from opfuzz._core import Error
from opfuzz.tracing.reference import Function, Reference

__all__ = ["Reference", "operator", "resolve"]


def operator(signature: str) -> Callable[[Function], Reference]:
    """Makes a PyTorch function the reference of a new operator with this signature."""
    if not isinstance(signature, str):
        raise Error('opfuzz.operator takes a signature, as in @opfuzz.operator("x[n] -> y")')
    return lambda function: Reference(function, signature)


def resolve(
    reference: Function,
    kernel: Function,
    example_inputs: Sequence[Any] | None = None,
    shapes: str = "varied",
    parameters: str | None = None,
) -> tuple[Reference, Function]:
    """The operator for a function or a module, and the kernel as a function of its inputs."""
    if shapes not in ("varied", "fixed"):
        raise Error(f'shapes is "varied" or "fixed", not {shapes!r}')
    if parameters not in (None, "drawn", "fixed"):
        raise Error(f'parameters is "drawn" or "fixed", not {parameters!r}')
    if not callable(reference):
        raise Error(f"a reference is a function or an nn.Module, not {type(reference).__name__}")
    if example_inputs is None:
        if not isinstance(reference, Reference):
            raise Error("a reference needs example_inputs, or a signature from @opfuzz.operator")
        if shapes == "fixed":
            raise Error('shapes="fixed" needs example_inputs')
        return reference, kernel
    from opfuzz.tracing.examples import from_examples

    return from_examples(reference, kernel, example_inputs, shapes == "varied", parameters)
