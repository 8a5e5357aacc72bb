"""The compiled module, whose source is in frontends/python."""

from collections.abc import Callable, Sequence
from typing import NoReturn

from .._plugin import Plugin
from .._session import Session

class Error(Exception):
    """Bad input, or a run that cannot be made."""

_Operands = list[tuple[str, bool, bool, bool]]

def signature(operator: str, /) -> tuple[str, _Operands, _Operands, list[str]]:
    """The operator's name, inputs, outputs and attributes.

    An operand is its name, and whether it is optional, is variadic and has a gradient.
    """

def run(arguments: Sequence[str], session: Session, /) -> tuple[int, str, bytes, int]:
    """Runs the command. Gives its status, JSON and text, and the signal that stopped it, or 0."""

def serve(socket: int, load: Callable[[], Plugin], /) -> NoReturn:
    """Forks a worker for each request. The worker calls `load`."""

def allocate(dtype: str, elements: int, /) -> tuple[memoryview, int] | None:
    """Poisoned and guarded memory for the running kernel, and its first element's index."""

def set_compiling(is_compiling: bool, /) -> None:
    """Tells the supervisor whether the running kernel is in a compiler."""

def show_progress() -> None:
    """Starts the running kernel's timeout again."""

def dlpack(slot: int, /) -> object:
    """A capsule for an operand of the running call."""
